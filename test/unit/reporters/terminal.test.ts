import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { formatCheck } from '../../../src/reporters/terminal/check.ts';
import { formatCollection } from '../../../src/reporters/terminal/collection.ts';
import { formatComparison, formatEvaluation, formatResultTable } from '../../../src/reporters/terminal/evaluation.ts';
import {
  createCheckResult,
  createCollectionResult,
  createComparison,
  createEvalResult,
  createHit,
  createMiss,
  createRow,
  createRows,
} from '../../support/sample-results.ts';

const splitLines = (text) => stripVTControlCharacters(text).split('\n');
const collapseWhitespace = (text) => stripVTControlCharacters(text).replace(/\s+/g, ' ');

test('the result table aligns its columns, lists failures first and counts unmeasured queries', () => {
  const results = [
    createRow('merge these', true, [createHit(), createHit()]),
    createRow('write a poem', false, [createHit(), createHit()]),
    createRow('split this', true, []),
  ];
  expect(splitLines(formatResultTable(results, false))).toEqual([
    'FAIL  should not trigger  triggered 2/2  write a poem',
    '      ↳ triggered at turn 1',
    'pass  should trigger      triggered 2/2  merge these',
    '1 query not measured.',
  ]);
});

test('more than 30 passing queries are listed only with verbose', () => {
  const results = createRows('Query', 31, () => true);
  expect(splitLines(formatResultTable(results, false))).toEqual(['31 queries passed; --verbose lists them.']);
  expect(splitLines(formatResultTable(results, true)).filter((line) => line.startsWith('pass'))).toHaveLength(31);
});

test('control characters in a query do not reach the terminal', () => {
  const result = createEvalResult([createRow('first\u001b[2J\u0007\nsecond', true, [createMiss(), createMiss()])]);
  const text = formatEvaluation(result, true);
  expect(text).toMatch(/first.*second/);
  expect(text).not.toContain('\u001b[2J');
  expect(text).not.toContain('\u0007');
});

test('a small collection has a confusion matrix, and a large one only its misclassifications', () => {
  expect(collapseWhitespace(formatCollection(createCollectionResult(2)))).toContain(
    'Expected \\ triggered 1 2 3 other none 1 skill-0 1 1 · · · 2 skill-1 · 2 · · ·',
  );
  expect(collapseWhitespace(formatCollection(createCollectionResult(13)))).toContain(
    'Expected Triggered instead Queries skill-0 skill-1 1',
  );
});

test('a comparison matches rows by case id, not by query text', () => {
  const createModelResult = (model, runs) =>
    createEvalResult(
      [
        { ...createRow('yes', true, runs), case_id: 'first' },
        { ...createRow('yes', true, [createHit(), createHit(), createHit()]), case_id: 'second' },
      ],
      { model },
    );
  const comparison = createComparison(
    createModelResult('model-a', [createHit(), createHit()]),
    createModelResult('model-b', [createMiss(), createMiss()]),
  );
  expect(collapseWhitespace(formatComparison(comparison))).toContain(
    'Query pass 2/2 FAIL 0/2 should trigger yes Model',
  );
});

test('a regression names the skill that triggers instead', () => {
  expect(collapseWhitespace(formatCheck(createCheckResult(), false))).toContain(
    'regression fill in this tax form ↳ Should trigger pdf, but docx triggers instead.',
  );
});

test('a confusion matrix that is wider than the terminal is replaced by its misclassifications', () => {
  const result = JSON.parse(JSON.stringify(createCollectionResult(11)).replaceAll('skill-5', 'x'.repeat(64)));
  expect(formatCollection(createCollectionResult(11))).toContain('Expected \\ triggered');
  expect(collapseWhitespace(formatCollection(result))).toContain(
    'Expected Triggered instead Queries skill-0 skill-1 1',
  );
});
