// Access to the files that version 0.1.0 wrote. `test/fixtures/v1/README.md` lists the commands that produced them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { ROOT } from './sandbox.ts';

export const getFixturePath = (path = '') => join(ROOT, 'test/fixtures/v1', path);
export const readFixtureText = (path) => readFileSync(getFixturePath(path), 'utf8');
export const readFixtureJson = (path) => JSON.parse(readFixtureText(path));

export function parseJsonLines(text) {
  return text
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));
}

export const HASHES = readFixtureJson('hashes.json');

/** Sets `Date` to shortly after the fixtures were written, because cache records expire after 7 days. */
export function useFixtureClock() {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2027-01-07T18:00:00Z'), shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}
