import { expect, test } from 'vitest';
import { computeMaxRunCount, computeTypicalRunCount, searchCauses } from '../../../src/features/diagnose/search.ts';
import { simulateDiagnoses } from '../../support/diagnose-simulation.ts';

const DETERMINISTIC = { highRate: 1, lowRate: 0 };

async function searchDeterministically(isTriggered, isSuspect) {
  let totalRunCount = 0;
  const { status, causes } = await searchCauses({
    parts: [...'abcdefgh'],
    isSuspect,
    async sample({ removedParts }, runCount) {
      totalRunCount += runCount;
      return Array(runCount).fill(isTriggered((part) => !removedParts.includes(part)));
    },
  });
  return { status, parts: causes.map(({ part }) => part), totalRunCount };
}

test('one cause among 16 parts takes at most 60 runs, and each doubling of the parts adds 3', async () => {
  const runCounts = [];
  for (const partCount of [16, 32, 256]) {
    const result = await simulateDiagnoses({ ...DETERMINISTIC, partCount }, 50);
    expect(result).toMatchObject({ foundRate: 1, falseRate: 0, maxRunCount: computeTypicalRunCount(partCount) });
    runCounts.push(result.maxRunCount);
  }
  expect(runCounts).toEqual([37, 40, 49]);
});

test.each([
  ['one cause', {}],
  ['two causes', { causeCount: 2 }],
  ['the description', { causeCount: 0, highRate: 0.2 }],
])(
  'at 0.9 against 0.2, it names %s in at least 90%% of cases, and a false cause in at most 5%%',
  async (_, scenario) => {
    const { foundRate, falseRate, maxRunCount } = await simulateDiagnoses(scenario, 500);
    expect(foundRate).toBeGreaterThanOrEqual(0.9);
    expect(falseRate).toBeLessThanOrEqual(0.05);
    expect(maxRunCount).toBeLessThanOrEqual(computeMaxRunCount(16));
  },
);

test.each([0.5, 0.7, 0.9])('noise at a constant trigger rate of %d is no cause', async (highRate) => {
  expect((await simulateDiagnoses({ causeCount: 0, highRate }, 1000)).falseRate).toBeLessThanOrEqual(0.05);
});

test('a skill that triggers takes five runs', async () => {
  expect(await searchDeterministically(() => true)).toEqual({ status: 'triggers', parts: [], totalRunCount: 5 });
});

test('of two parts that are harmful only together, one is named, whose removal is enough', async () => {
  const result = await searchDeterministically((isPresent) => !(isPresent('b') && isPresent('f')));
  expect(result).toMatchObject({ status: 'explained', parts: ['f'] });
});

test('a correct suspect saves runs, and a wrong one does not change the result', async () => {
  const search = (suspect) =>
    searchDeterministically(
      (isPresent) => !isPresent('c'),
      (part) => part === suspect,
    );
  expect(await search('c')).toMatchObject({ parts: ['c'], totalRunCount: 25 });
  expect(await search('g')).toMatchObject({ parts: ['c'] });
});
