import { expect, test } from 'vitest';
import { pairedTestSchema } from '../../../src/formats/paired-test.ts';
import { buildPairedTestCells } from '../../../src/reporters/messages/paired-test.ts';
import { adjustPValues, testMeanDifference } from '../../../src/statistics/mean-difference.ts';
import { computePairedTest } from '../../../src/statistics/paired-test.ts';
import { createRow, simulateComparisons } from '../../support/compare-simulation.ts';

/** The first `hitCount` positives and the first `falseCount` negatives always trigger, and the others never do. */
function createResults(hitCount, falseCount, [positiveCount, negativeCount] = [20, 20]) {
  return [
    ...Array.from({ length: positiveCount }, (_, index) => createRow(`p${index}`, true, index < hitCount ? 3 : 0)),
    ...Array.from({ length: negativeCount }, (_, index) => createRow(`n${index}`, false, index < falseCount ? 3 : 0)),
  ];
}

test('one stratum gives the p-value of a one-sample t-test', () => {
  // The mean is 0.5 and the standard error is 1/6, so t is 3 with 9 degrees of freedom.
  const changes = new Map(Array.from({ length: 10 }, (_, index) => [`q${index}`, index % 2]));
  expect(testMeanDifference([changes]).difference.p_value).toBeCloseTo(0.014956, 5);
});

test("Holm's correction is monotonic and keeps the order", () => {
  expect(adjustPValues([0.04, 0.01, 0.03, 0.5])).toEqual([0.09, 0.04, 0.09, 0.5]);
});

test('positives and negatives weigh half each, whatever their counts', () => {
  const [before, after] = [createResults(5, 0, [20, 60]), createResults(15, 0, [20, 60])];
  const result = pairedTestSchema.parse(computePairedTest(before, after));
  expect(buildPairedTestCells(result)).toEqual([
    expect.stringMatching(/^\+25 \(\+13/),
    'better: 10 queries gained, 0 lost',
  ]);
  expect(computePairedTest(after, before)).toMatchObject({ verdict: 'worse', lost: result.gained });
});

test.each([
  ['more-false-triggers', createResults(0, 0), createResults(20, 6)],
  ['lower-recall', createResults(20, 20), createResults(14, 0)],
  ['no-negatives', createResults(0, 0, [20, 0]), createResults(20, 0, [20, 0])],
  ['no-positives', createResults(0, 20, [0, 20]), createResults(0, 0, [0, 20])],
])('a significant gain is inconclusive with %s', (reason, before, after) => {
  const result = computePairedTest(before, after);
  expect(result.difference.p_value).toBeLessThan(0.05);
  expect(result).toMatchObject({ verdict: 'inconclusive', inconclusive_reason: reason });
});

test('equal results have a nonzero interval and name the missing queries', () => {
  expect(buildPairedTestCells(computePairedTest(createResults(10, 0), createResults(10, 0)))).toEqual([
    '0 (-9 to +9)',
    'inconclusive: about 30 more queries would detect 10 points',
  ]);
});

test('a large inconclusive difference is itself the target of further queries', () => {
  const { more_queries } = computePairedTest(createResults(0, 0, [5, 5]), createResults(2, 0, [5, 5]));
  expect(more_queries).toEqual({ count: 20, difference: 0.2 });
});

test('only cases with runs in both states are paired', () => {
  const result = computePairedTest([createRow('a', true, 3)], [createRow('a', true, 0, 0), createRow('b', true, 3)]);
  expect(result).toMatchObject({ difference: null, verdict: 'inconclusive', paired_queries: 0 });
});

test('a failing implied negative does not count a missed positive twice', () => {
  const impliedRow = { ...createRow('p0', false, 3), skill: 'other', expected_other_skills: ['pdf'] };
  const before = createResults(1, 0);
  expect(computePairedTest(before, [...createResults(0, 0), impliedRow])).toEqual(
    computePairedTest(before, createResults(0, 0)),
  );
});

test.each([10, 20])('simulated: equal variants are rarely called different on %i queries', (queryCount) => {
  for (const variantCount of [1, 4]) {
    const { different, covered } = simulateComparisons({ queryCount, variantCount }, 200);
    expect(different).toBeLessThanOrEqual(0.05);
    expect(covered).toBeGreaterThanOrEqual(0.93);
  }
  expect(simulateComparisons({ queryCount, alwaysTriggers: true }, 200).better).toBe(0);
});

test('simulated: 100 queries detect a gain of 20 points in recall', () => {
  const { better, covered } = simulateComparisons({ queryCount: 100, recallGain: 0.2 }, 200);
  expect(better).toBeGreaterThanOrEqual(0.8);
  expect(covered).toBeGreaterThanOrEqual(0.93);
});
