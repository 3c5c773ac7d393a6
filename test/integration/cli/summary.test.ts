import { existsSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { serializeResult } from '../../../src/cli/log.ts';
import { createCommandSummary } from '../../../src/cli/summary-output.ts';
import { commandSummarySchema } from '../../../src/formats/command-summary.ts';
import { createPositiveQueries } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { replyWithText } from '../../support/model.ts';
import { createDiagnosis } from '../../support/sample-diagnosis.ts';
import {
  BEST_DESCRIPTION,
  createCheckResult,
  createCollectionResult,
  createEvalResult,
  createHit,
  createLoopResult,
  createMiss,
  createRow,
} from '../../support/sample-results.ts';
import { readFixtureJson } from '../../support/v1-fixtures.ts';

const FIXTURE_NAMES = [
  'comparison',
  'query',
  'loop',
  'check-findings',
  'inspect',
  'suggest',
  'harvest-queries',
  'harvest-skills',
  'curate',
  'pack',
  'forge',
];

function summarize(result, notes = []) {
  const text = serializeResult(createCommandSummary('run-eval', { result, text: '', exitCode: 1 }, notes));
  expect(Buffer.byteLength(text)).toBeLessThan(8000);
  return commandSummarySchema.parse(JSON.parse(text));
}

test('--summary prints only the scores, the worst failures, the next command and the paths', async () => {
  const sandbox = await setUpEvalSandbox([...createPositiveQueries(14), 'print a', 'print b'], () =>
    replyWithText('No.'),
  );
  const { exitCode, stderr, result } = await sandbox.runEval({ summary: true });
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: '' });
  expect(result).toMatchObject({
    exit_code: 1,
    judgement: expect.stringContaining('missing triggers'),
    next_command: expect.stringMatching(/^skill-trigger run-loop .*skills\/pdf/),
    scores: [{ passed: 2, total: 16, recall: 0 }],
    omitted: { failures: 4 },
  });
  expect(existsSync(result.report)).toBe(true);
  expect(JSON.parse(sandbox.readFile(result.result_file)).results).toHaveLength(16);
  expect((await sandbox.runEval({ summary: true, 'dry-run': true })).result.details).toMatchObject({ queries: 16 });
});

test.for(FIXTURE_NAMES)('summarizes the %s result', (name) => {
  const { scores, details } = summarize(readFixtureJson(`results/${name}.json`));
  expect(scores.length + Object.keys(details).length).toBeGreaterThan(0);
});

test('keeps what a reader acts on', () => {
  expect(summarize(createLoopResult({ train: 300 })).details.best_description).toBe(BEST_DESCRIPTION);
  expect(summarize(createCheckResult()).failures[0].reason).toMatch(/^regression/);
  expect(summarize(createDiagnosis()).details.causes[0].remedy).toBe(createDiagnosis().causes[0].remedy);
  expect(summarize(createCollectionResult(30)).skills[0].failed).toBeGreaterThan(0);
  const rows = [
    createRow('unstable', true, [createHit(), createMiss(), createMiss()]),
    createRow('always missed', true, [createMiss(), createMiss()]),
  ];
  expect(summarize(createEvalResult(rows)).failures.map(({ subject }) => subject)).toEqual([
    'always missed',
    'unstable',
  ]);
});

test('stays under 8,000 bytes for any text and any number of items', async () => {
  const textArbitrary = fc
    .tuple(fc.constantFrom('word ', '\u0001', '\u202e', '漢', '"', '😀'), fc.integer({ min: 1, max: 1500 }))
    .map(([unit, count]) => unit.repeat(count));
  const property = fc.property(textArbitrary, fc.integer({ min: 1, max: 40 }), (text, count) => {
    const texts = Array.from({ length: count }, (_, index) => `${index}${text}`);
    const rows = texts.map((query) => createRow(query, true, [createMiss(), createMiss()], text));
    expect(summarize(createEvalResult(rows, { names: [text] }), texts).exit_code).toBe(1);
    summarize({ notes: texts, ...Object.fromEntries(texts.map((key) => [key, texts.slice(0, 3)])) });
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
