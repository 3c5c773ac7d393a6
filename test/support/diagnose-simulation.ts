import seedrandom from 'seedrandom';
import { searchCauses } from '../../src/features/diagnose/search.ts';

/**
 * Runs `caseCount` seeded searches, each with `causeCount` causes at random indexes. The trigger rate is `lowRate` while
 * a cause is present, and otherwise `highRate`. The search gets no suspects, which is its worst case.
 */
export async function simulateDiagnoses({ partCount = 16, causeCount = 1, highRate = 0.9, lowRate = 0.2 }, caseCount) {
  const random = seedrandom('diagnose');
  const parts = Array.from({ length: partCount }, (_, index) => index);
  const cases = [];
  while (cases.length < caseCount) {
    const plantedParts = new Set();
    while (plantedParts.size < causeCount) plantedParts.add(Math.floor(random() * partCount));
    let runCount = 0;
    const { causes } = await searchCauses({
      parts,
      async sample({ removedParts }, count) {
        runCount += count;
        const rate = plantedParts.isSubsetOf(new Set(removedParts)) ? highRate : lowRate;
        return Array.from({ length: count }, () => random() < rate);
      },
    });
    // A skill that mostly fails without any part has its description as a cause, which the search reports as undefined.
    const expectedParts = highRate < 0.5 ? plantedParts.union(new Set([undefined])) : plantedParts;
    const namedParts = new Set(causes.map(({ part }) => part));
    cases.push({
      runCount,
      isFound: expectedParts.isSubsetOf(namedParts),
      isFalse: !namedParts.isSubsetOf(expectedParts),
    });
  }
  const computeMean = (key) => cases.reduce((sum, item) => sum + item[key], 0) / caseCount;
  return {
    foundRate: computeMean('isFound'),
    falseRate: computeMean('isFalse'),
    meanRunCount: computeMean('runCount'),
    maxRunCount: Math.max(...cases.map(({ runCount }) => runCount)),
  };
}
