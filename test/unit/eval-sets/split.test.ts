import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitQueries } from '../../../src/eval-sets/split.ts';

const createRow = (query, should_trigger, split) => ({
  skill: 's',
  query,
  should_trigger,
  split,
  file: 'set.json',
  position: '',
});
const createQueries = (positives, negatives) => [
  ...Array.from({ length: positives }, (_, index) => createRow(`yes ${index}`, true)),
  ...Array.from({ length: negatives }, (_, index) => createRow(`no ${index}`, false)),
];
const countClasses = (rows) => [true, false].map((label) => rows.filter((row) => row.should_trigger === label).length);

test('the split is the same for any row order, keeps every row, and has both classes in both subsets', async () => {
  const rowPermutations = fc
    .tuple(fc.integer({ min: 2, max: 30 }), fc.integer({ min: 2, max: 30 }))
    .map(([positives, negatives]) => createQueries(positives, negatives))
    .chain((rows) => fc.tuple(fc.constant(rows), fc.shuffledSubarray(rows, { minLength: rows.length })));
  await fc.assert(
    fc.property(
      rowPermutations,
      fc.double({ min: 0.01, max: 0.99, noNaN: true }),
      fc.nat(),
      ([rows, reordered], holdout, seed) => {
        const split = splitQueries(rows, holdout, seed);
        expect(splitQueries(reordered, holdout, seed)).toEqual(split);
        expect(new Set([...split.train, ...split.test])).toEqual(new Set(rows));
        expect(split.train.length + split.test.length).toBe(rows.length);
        expect([...countClasses(split.train), ...countClasses(split.test)]).not.toContain(0);
      },
    ),
    { seed: 1 },
  );
});

test('eight positives and five negatives are enough, and the seed selects which are held out', () => {
  const split = splitQueries(createQueries(8, 5), 0.4, 42);
  expect([countClasses(split.train), countClasses(split.test)]).toEqual([
    [5, 3],
    [3, 2],
  ]);
  expect(splitQueries(createQueries(8, 5), 0.4, 43)).not.toEqual(split);
});

test("a row's own split takes precedence, even with --holdout 0", () => {
  const assignedRows = [createRow('a', true, 'test'), createRow('b', false, 'test'), createRow('c', true, 'train')];
  const { train, test: heldOutRows } = splitQueries([...createQueries(4, 4), ...assignedRows], 0, 1);
  expect(heldOutRows.map(({ query }) => query)).toEqual(['a', 'b']);
  expect(train).toHaveLength(9);
});

test('a set too small to split, or of one class, is rejected with the required size', () => {
  expect(() => splitQueries(createQueries(5, 1), 0.4, 1)).toThrow(
    /set\.json: 5 should trigger and 1 should not.*at least 2 of each/,
  );
  expect(() => splitQueries(createQueries(5, 0), 0, 1)).toThrow(/at least 1 of each/);
  expect(splitQueries(createQueries(1, 1), 0, 1).test).toEqual([]);
  const allTraining = createQueries(3, 3).map((row) => ({ ...row, split: 'train' }));
  expect(() => splitQueries(allTraining, 0.4, 1)).toThrow(/the test set has no query that should trigger/);
});
