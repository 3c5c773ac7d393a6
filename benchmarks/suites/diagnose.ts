import { simulateDiagnoses } from '../../test/support/diagnose-simulation.ts';
import { formatTable } from '../table.ts';

const CASE_COUNT = 5000;
const DETERMINISTIC = { highRate: 1, lowRate: 0 };
const CASES = {
  deterministic: { label: 'One cause among 16, 1 to 0', scenario: DETERMINISTIC },
  deterministic64: { label: 'One cause among 64, 1 to 0', scenario: { ...DETERMINISTIC, partCount: 64 } },
  deterministic256: { label: 'One cause among 256, 1 to 0', scenario: { ...DETERMINISTIC, partCount: 256 } },
  noisy: { label: 'One cause among 16, 0.9 to 0.2', scenario: {} },
  noisy256: { label: 'One cause among 256, 0.9 to 0.2', scenario: { partCount: 256 } },
  weak: { label: 'One cause among 16, 0.8 to 0.4', scenario: { highRate: 0.8, lowRate: 0.4 } },
  twoCauses: { label: 'Two causes among 16, 0.9 to 0.2', scenario: { causeCount: 2 } },
  description: { label: 'The description, always 0.2', scenario: { causeCount: 0, highRate: 0.2 } },
  healthy: { label: 'No cause, always 0.9', scenario: { causeCount: 0 } },
  noise: { label: 'No cause, always 0.5', scenario: { causeCount: 0, highRate: 0.5 } },
};

export const CASE_NAMES = Object.keys(CASES);

export async function runSuite({ caseNames }) {
  const rows = [];
  for (const name of caseNames) {
    const { label, scenario } = CASES[name];
    const { foundRate, falseRate, meanRunCount, maxRunCount } = await simulateDiagnoses(scenario, CASE_COUNT);
    const [found, falseCause] = [foundRate, falseRate].map((rate) => `${(rate * 100).toFixed(1)}%`);
    rows.push([label, label.startsWith('No cause') ? 'n/a' : found, falseCause, Math.round(meanRunCount), maxRunCount]);
  }
  return formatTable(['Cause and trigger rates', 'All causes named', 'False cause', 'Mean runs', 'Most runs'], rows);
}
