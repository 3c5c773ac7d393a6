import { simulateLoopQuality } from '../../test/support/loop-quality-simulation.ts';
import { formatTable } from '../table.ts';

const SEED_COUNT = 1000;
const CASES = {
  good: { badShare: 0.2, errorRate: 0.03, fixRate: 0.3, breakRate: 0.05 },
  weak: { badShare: 0.5, errorRate: 0.03, fixRate: 0.3, breakRate: 0.05 },
  'good-noisy': { badShare: 0.2, errorRate: 0.15, fixRate: 0.3, breakRate: 0.05 },
  'weak-noisy': { badShare: 0.5, errorRate: 0.15, fixRate: 0.3, breakRate: 0.05 },
  'poor-rewriter': { badShare: 0.4, errorRate: 0.08, fixRate: 0.15, breakRate: 0.15 },
};

export const CASE_NAMES = Object.keys(CASES);

export async function runSuite({ caseNames }) {
  const rows = await Array.fromAsync(caseNames, async (name) => {
    const trials = await Array.fromAsync({ length: SEED_COUNT }, (_, seed) =>
      simulateLoopQuality({ ...CASES[name], seed }),
    );
    const computeMean = (key) => trials.reduce((sum, trial) => sum + trial[key], 0) / SEED_COUNT;
    const scores = ['originalScore', 'winnerScore'].map((key) => `${(100 * computeMean(key)).toFixed(1)}%`);
    return [name, ...scores, Math.round(computeMean('runCount'))];
  });
  return formatTable(['Case', "Original's true score", "Winner's true score", 'Runs'], rows);
}
