import { simulateBuilds } from '../../test/support/check-simulation.ts';
import { formatTable } from '../table.ts';

const CASES = {
  harmless: { label: 'Harmless, 20 queries', scenario: { effect: 'harmless' }, buildCount: 10_000 },
  harmlessLarge: {
    label: 'Harmless, 200 queries',
    scenario: { effect: 'harmless', queryCount: 200 },
    buildCount: 2000,
  },
  oneFalls: { label: 'One query drops from 0.97 to 0.1', scenario: { effect: 'oneFalls' }, buildCount: 5000 },
  sixFall: { label: 'Six queries drop from 0.97 to 0.5', scenario: { effect: 'sixFall' }, buildCount: 2000 },
};
const CHANGE_LABELS = { text: 'Stored text', files: 'Another file', both: 'Both' };
const POPULATION_LABELS = { typical: 'Typical', haiku: 'Haiku', larger: 'Larger models' };

export const CASE_NAMES = Object.keys(CASES);

const formatRate = (rate) => `${(rate * 100).toFixed(1)}%`;

export async function runSuite({ caseNames }) {
  const rows = [];
  for (const name of caseNames) {
    const { label, scenario, buildCount } = CASES[name];
    for (const [change, changeLabel] of Object.entries(CHANGE_LABELS)) {
      const results = [];
      for (const population of Object.keys(POPULATION_LABELS))
        results.push(await simulateBuilds({ ...scenario, change, population }, buildCount));
      const [{ naiveFailureRate, meanRunCount, meanUpdateRunCount }] = results;
      rows.push([
        ...[label, changeLabel, buildCount, ...results.map(({ failureRate }) => formatRate(failureRate))],
        ...[formatRate(naiveFailureRate), Math.round(meanRunCount), Math.round(meanUpdateRunCount)],
      ]);
    }
  }
  const failureHeaders = Object.values(POPULATION_LABELS).map((label) => `Failed: ${label}`);
  const typicalHeaders = ['failed without retests', 'runs', 'runs of --update'].map((label) => `Typical: ${label}`);
  return formatTable(['Effect', 'Change', 'Builds', ...failureHeaders, ...typicalHeaders], rows);
}
