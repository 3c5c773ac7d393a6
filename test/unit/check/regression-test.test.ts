import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { classifyFailure, computeFisherPValue } from '../../../src/statistics/regression-test.ts';
import { simulateBuilds } from '../../support/check-simulation.ts';

const parsePasses = (text) => [...text].map((digit) => digit === '1');

test('a harmless edit fails at most 1% of simulated builds, at 65 runs or fewer', async () => {
  const { failureRate, naiveFailureRate, meanRunCount } = await simulateBuilds({ effect: 'harmless' }, 3000);
  expect(failureRate).toBeLessThanOrEqual(0.01);
  expect(meanRunCount).toBeLessThanOrEqual(65);
  expect(naiveFailureRate).toBeGreaterThan(0.5);
});

test('one query that falls from 0.97 to 0.1 fails at least 95% of builds', async () => {
  expect((await simulateBuilds({ effect: 'oneFalls' }, 1500)).failureRate).toBeGreaterThanOrEqual(0.95);
});

test('six queries that fall to 0.5 fail at least 85% of builds', async () => {
  expect((await simulateBuilds({ effect: 'sixFall' }, 1500)).failureRate).toBeGreaterThanOrEqual(0.85);
});

test('false alarms stay at or under 1.5% at 200 queries', async () => {
  expect((await simulateBuilds({ effect: 'harmless', queryCount: 200 }, 500)).failureRate).toBeLessThanOrEqual(0.015);
});

test('a harmless change of a file that every run reads fails at most 1% of builds, also with many unstable queries', async () => {
  const scenario = { effect: 'harmless', change: 'files', population: 'haiku' };
  expect((await simulateBuilds(scenario, 1500)).failureRate).toBeLessThanOrEqual(0.01);
});

test('a change of such a file that drops one query from 0.97 to 0.1 fails at least 95% of builds', async () => {
  expect((await simulateBuilds({ effect: 'oneFalls', change: 'files' }, 1500)).failureRate).toBeGreaterThanOrEqual(
    0.95,
  );
});

test('drift that drops every query from 0.97 to 0.1 fails at least 95% of builds', async () => {
  expect((await simulateBuilds({ effect: 'allFall', change: 'model' }, 200)).failureRate).toBeGreaterThanOrEqual(0.95);
});

test("Fisher's test equals the fraction of all assignments of the passes that are at least as extreme", async () => {
  const countSetBits = (bits) => bits.toString(2).replaceAll('0', '').length;
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 6 }), fc.nat(6), fc.nat(6), (runCount, firstPassCount, secondPassCount) => {
      fc.pre(firstPassCount <= runCount && secondPassCount <= runCount);
      const assignments = Array.from({ length: 4 ** runCount }, (_, bits) => bits).filter(
        (bits) => countSetBits(bits) === firstPassCount + secondPassCount,
      );
      expect(computeFisherPValue(firstPassCount, secondPassCount, runCount)).toBeCloseTo(
        assignments.filter((bits) => countSetBits(bits >> runCount) >= firstPassCount).length / assignments.length,
        12,
      );
    }),
    { seed: 1 },
  );
});

test.each([
  ['11111', '00000', 1, 'regression'],
  ['11111', '00000', 2, 'undecided'],
  ['11011', '11101', 1, 'flaky'],
  ['0000010000', '00000', 1, 'drift'],
  ['0000010001', '00000', 1, 'flaky'],
  ['00000', '00000', 1, 'undecided'],
])('old runs %s and new runs %s, among %i new failures, are %s', (old, current, newFailureCount, kind) => {
  expect(
    classifyFailure({ old: parsePasses(old), new: parsePasses(current) }, newFailureCount, { hasChanges: true }).kind,
  ).toBe(kind);
});

test('a classification for too many new failures contains the runs that the actual count needs', async () => {
  const createPassesArbitrary = (passTenths) =>
    fc.array(
      fc.nat(9).map((digit) => digit < passTenths),
      { minLength: 70, maxLength: 70 },
    );
  await fc.assert(
    fc.property(
      fc.nat(9).chain(createPassesArbitrary),
      fc.nat(9).chain(createPassesArbitrary),
      fc.integer({ min: 1, max: 5 }),
      fc.nat(2000),
      fc.boolean(),
      (old, current, newFailureCount, extraCount, isHashOnly) => {
        const evidence = { hasChanges: true, isHashOnly };
        const conservative = classifyFailure({ old, new: current }, newFailureCount + extraCount, evidence);
        expect(classifyFailure(conservative.pairs, newFailureCount, evidence)).toEqual(
          classifyFailure({ old, new: current }, newFailureCount, evidence),
        );
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});
