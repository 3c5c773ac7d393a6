import { simulateComparisons } from '../../test/support/compare-simulation.ts';
import { formatTable } from '../table.ts';

const CASE_COUNT = 2000;
const QUERY_COUNTS = [10, 20, 100];
const CASES = {
  equal: ['Equal, Haiku', 'different', {}],
  equalLarger: ['Equal, larger models', 'different', { mixture: 'larger' }],
  fourEqual: ['Four equal variants, Haiku', 'different', { variantCount: 4 }],
  fourEqualLarger: ['Four equal variants, larger models', 'different', { variantCount: 4, mixture: 'larger' }],
  redrawn: ['Equal on average, Haiku', 'different', { redrawShare: 0.5 }],
  gain10: ['Recall +10, Haiku', 'better', { recallGain: 0.1 }],
  gain10Larger: ['Recall +10, larger models', 'better', { recallGain: 0.1, mixture: 'larger' }],
  gain20: ['Recall +20, Haiku', 'better', { recallGain: 0.2 }],
  gain40: ['Recall +40, Haiku', 'better', { recallGain: 0.4 }],
  loss20Larger: ['Recall -20, larger models', 'worse', { recallGain: -0.2, mixture: 'larger' }],
  loss40Larger: ['Recall -40, larger models', 'worse', { recallGain: -0.4, mixture: 'larger' }],
  alwaysTriggers: ['Always triggers, Haiku', 'better', { alwaysTriggers: true }],
};

export const CASE_NAMES = Object.keys(CASES);

export async function runSuite({ caseNames }) {
  const formatRate = (rate) => `${(rate * 100).toFixed(1)}%`;
  const rows = caseNames.map((name) => {
    const [label, verdict, scenario] = CASES[name];
    const results = QUERY_COUNTS.map((queryCount) => simulateComparisons({ ...scenario, queryCount }, CASE_COUNT));
    const lowestCoverage = Math.min(...results.map(({ covered }) => covered));
    return [label, verdict, ...results.map((rates) => formatRate(rates[verdict])), formatRate(lowestCoverage)];
  });
  return formatTable(
    ['Variant', 'Called', ...QUERY_COUNTS.map((count) => `${count} queries`), 'Lowest coverage'],
    rows,
  );
}
