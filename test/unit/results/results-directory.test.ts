import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { appendEvent, createResultsDirectory } from '../../../src/results/results-directory.ts';
import { listSavedEvaluations } from '../../../src/results/saved-evaluations.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { readFixtureJson } from '../../support/v1-fixtures.ts';

test('each results directory has a unique name with the time and sanitized names', async () => {
  const { cwd, readFile } = await setUpSandbox();
  const directories = [1, 2].map(() => createResultsDirectory(join(cwd, 'reports'), '../a:b', 'run-eval'));
  expect(basename(directories[0])).toMatch(/^\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d_-a-b_run-eval$/);
  expect(directories[1]).not.toBe(directories[0]);
  expect(readFile('reports/.gitignore')).toBe('*\n');
});

test('an existing parent directory gets no .gitignore, and events are appended to the log', async () => {
  const { cwd, readFile } = await setUpSandbox();
  const directory = createResultsDirectory(cwd, 'check');
  appendEvent(directory, { type: 'note' });
  expect(existsSync(join(cwd, '.gitignore'))).toBe(false);
  expect(JSON.parse(readFile(join(directory, 'events.jsonl')))).toEqual({
    version: 1,
    at: expect.any(String),
    type: 'note',
  });
});

test('a parent that cannot be created is reported with the error code and the flag', async () => {
  const { cwd } = await setUpSandbox({ file: '' });
  expect(() => createResultsDirectory(join(cwd, 'file/reports'), 'check')).toThrow(/\(ENOTDIR\)\..*--results-dir/);
});

test('saved evaluations are listed newest first, without invalid files and other results', async () => {
  const [evaluation, comparison, check] = ['eval', 'comparison', 'check-update'].map((name) =>
    readFixtureJson(`results/${name}.json`),
  );
  const { cwd } = await setUpSandbox({
    'a/results.json': evaluation,
    'b/c/results.json': comparison,
    'd/results.json': check,
    'e/results.json': '{',
    'empty/.keep': '',
  });
  expect(listSavedEvaluations(cwd)).toEqual([...comparison.models.toReversed(), evaluation]);
  for (const name of ['empty', 'missing']) expect(listSavedEvaluations(join(cwd, name))).toEqual([]);
});
