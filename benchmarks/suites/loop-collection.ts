import { simulateCollectionLoop } from '../../test/support/loop-simulation.ts';
import { formatTable } from '../table.ts';

const SEED_COUNT = 30;
const CASES = {
  exact: { label: '20 queries, no noise, 1 round', scenario: { errorRate: 0 } },
  typical: { label: '20 queries, 3% noise, 1 round', scenario: {} },
  slow: { label: '20 queries, 3% noise, 3 rounds', scenario: { roundsToFix: 3 } },
  noisy: { label: '20 queries, 10% noise, 1 round', scenario: { errorRate: 0.1 } },
  small: { label: '10 queries, 3% noise, 1 round', scenario: { queryCount: 10 } },
};

export const CASE_NAMES = Object.keys(CASES);

async function measureMeanRuns(scenario, skillCount) {
  let totalRunCount = 0;
  for (let seed = 0; seed < SEED_COUNT; seed++)
    totalRunCount += (await simulateCollectionLoop({ ...scenario, skillCount, seed })).runCount;
  return totalRunCount / SEED_COUNT;
}

export async function runSuite({ caseNames }) {
  const rows = [];
  for (const name of caseNames) {
    const { label, scenario } = CASES[name];
    const [pairRuns, collectionRuns] = [await measureMeanRuns(scenario, 2), await measureMeanRuns(scenario, 30)];
    rows.push([label, Math.round(pairRuns), Math.round(collectionRuns), (collectionRuns / pairRuns).toFixed(2)]);
  }
  return formatTable(['Queries per skill, noise, rounds to fix', 'Pair alone', '30 skills', 'Ratio'], rows);
}
