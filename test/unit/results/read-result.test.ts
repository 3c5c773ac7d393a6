import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { renderHtml } from '../../../src/reporters/html/render-html.ts';
import { readResult } from '../../../src/results/read-result.ts';
import { UserError } from '../../../src/util/errors.ts';
import {
  createCheckResult,
  createCollectionResult,
  createComparison,
  createCreatorEval,
  createCreatorLoop,
  createLoopResult,
  createRunningLoop,
} from '../../support/sample-results.ts';
import { createSandbox } from '../../support/sandbox.ts';

function setUpResultFile() {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const file = join(sandbox.cwd, 'results.json');
  const writeAndRead = (content) => {
    sandbox.writeFiles({ 'results.json': content });
    return readResult(file);
  };
  return { directory: sandbox.cwd, file, writeAndRead };
}

const OWN_RESULTS = [
  createCollectionResult(2),
  createComparison(createCollectionResult(2)),
  createLoopResult({ train: 2, test: 2 }),
  createRunningLoop(0),
  createCheckResult(),
];

test('each result is read unchanged, from its file or its directory', () => {
  const { directory, writeAndRead } = setUpResultFile();
  for (const result of OWN_RESULTS) {
    expect(writeAndRead(result)).toEqual(result);
    expect(readResult(directory)).toEqual(result);
  }
});

test('unknown fields are preserved, at any depth', () => {
  const result = { ...createCollectionResult(2), owners: ['docs'] };
  result.results[0].tags = ['terse'];
  expect(setUpResultFile().writeAndRead(result)).toEqual(result);
});

test('a byte order mark and CRLF change nothing', () => {
  const text = `\ufeff${JSON.stringify(createCollectionResult(2), null, 2).replaceAll('\n', '\r\n')}`;
  expect(setUpResultFile().writeAndRead(text)).toEqual(createCollectionResult(2));
});

test("skill-creator's results gain a format and nothing else, and can be saved and read again", () => {
  const { writeAndRead } = setUpResultFile();
  expect(writeAndRead(writeAndRead(createCreatorEval()))).toEqual({
    format: 'skill-creator/eval',
    ...createCreatorEval(),
  });
  expect(writeAndRead(writeAndRead(createCreatorLoop()))).toEqual({
    format: 'skill-creator/loop',
    ...createCreatorLoop(),
  });
});

test("skill-creator's loop with no holdout is scored on its training queries", () => {
  const result = createCreatorLoop();
  for (const iteration of result.history) iteration.test_results = null;
  expect(renderHtml(setUpResultFile().writeAndRead(result))).toContain('6 of 6 training queries passed');
});

function cloneAndMutate(result, mutate) {
  const copy = structuredClone(result);
  mutate(copy);
  return copy;
}

test.for([
  ['an empty file', '', ': the file is empty.'],
  ['a truncated file', '{\n  "format": "skill-trigger/eval",\n  "results": [', ', line 3, column 15: not valid JSON'],
  ['a log before the JSON', 'Evaluating pdf\n{}', ', line 1, column 1: not valid JSON'],
  ['very deep nesting', '['.repeat(200_000), ': not valid JSON'],
  ['null', 'null', ': this is not a result.'],
  ['an eval set', [{ query: 'q', should_trigger: true }], ': this is not a result.'],
  ['a baseline', { format: 'skill-trigger/baseline' }, ': this is a "skill-trigger/baseline" file, not a result.'],
  ['a newer version', { format: 'skill-trigger/loop', version: 2 }, ': this is version 2 of its format'],
  [
    'a missing field',
    cloneAndMutate(createCollectionResult(2), (result) => delete result.stamp.date),
    ', stamp.date: this is missing.',
  ],
  [
    'a wrong type',
    cloneAndMutate(createLoopResult(), (result) => Object.assign(result.history[1].test_results[3], { pass: 'yes' })),
    ', history[1].test_results[3].pass: expected boolean, received string.',
  ],
  [
    "an invalid field in skill-creator's file",
    cloneAndMutate(createCreatorEval(), (result) => delete result.results[2].query),
    ', results[2].query: this is missing.',
  ],
])('%s is rejected with the file, location and cause', ([, content, message]) => {
  const { file, writeAndRead } = setUpResultFile();
  expect(() => writeAndRead(content)).toThrow(UserError);
  expect(() => writeAndRead(content)).toThrow(file + message);
});

test('a directory without results and a file over the size limit are rejected', () => {
  const { directory, file, writeAndRead } = setUpResultFile();
  expect(() => readResult(directory)).toThrow(`${file}: no such file.`);
  writeAndRead(createCollectionResult(2));
  truncateSync(file, 257 * 1024 * 1024);
  expect(() => readResult(directory)).toThrow(`${file}: larger than the limit of 256 MB.`);
});

test('a result with any one value replaced is either rejected or rendered completely', async () => {
  const { writeAndRead } = setUpResultFile();
  const samples = [...OWN_RESULTS, createCreatorEval(), createCreatorLoop()];
  const unexpectedValue = fc.constantFrom(undefined, null, [], {}, '', 'constructor', 0, -1, 1e9, true);
  await fc.assert(
    fc.property(
      fc.constantFrom(...samples),
      fc.array(fc.nat(), { minLength: 1, maxLength: 7 }),
      unexpectedValue,
      (sample, path, value) => {
        const result = cloneAndMutate(sample, (copy) => {
          let [parent, key] = [{ copy }, 'copy'];
          for (const step of path) {
            const keys = typeof parent[key] === 'object' ? Object.keys(parent[key] ?? {}) : [];
            if (keys.length > 0) [parent, key] = [parent[key], keys[step % keys.length]];
          }
          parent[key] = value;
        });
        let html;
        try {
          html = renderHtml(writeAndRead(result));
        } catch (error) {
          expect(error).toBeInstanceOf(UserError);
          return;
        }
        expect(html.match(/<main.*<\/main>/s)[0]).not.toMatch(/undefined|NaN|\[object/);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});
