import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectSkill } from '../../../src/simulator/routing.ts';

const createEntry = (name, text) => ({ name, text, line: `- ${name}: ${text}` });
const LISTING = [
  createEntry('sql', 'Write database migrations and schema changes. Not for slow reports or dashboards.'),
  createEntry('pdf', 'Merge and split scans'),
  createEntry('jp', '請求書を作成して送信する'),
];

test.each([
  ['migrate the database schema', 'sql'],
  ['merging a scan', 'pdf'],
  ['請求書を作成して', 'jp'],
  ['the database schema behind these slow dashboards', undefined],
  ['please help me with this', undefined],
])('"%s" selects %s', (query, name) => {
  expect(selectSkill(query, LISTING, () => 0.5)).toBe(name);
});

test('noise alone never selects a skill', async () => {
  const noise = fc.double({ min: 0, max: 1, noNaN: true });
  await fc.assert(
    fc.property(noise, (value) => selectSkill('tell a joke', LISTING, () => value) === undefined),
    { seed: 1 },
  );
});
