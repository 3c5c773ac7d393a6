import { REGRESSION_MIX, simulateEdits, summarizeEdits } from '../../test/support/changed-simulation.ts';
import { formatTable } from '../table.ts';

const POPULATION_LABELS = { typical: 'Typical', haiku: 'Haiku', larger: 'Larger models' };
const EFFECT_LABELS = { own: 'Own queries', theft: 'Theft', wordlessTheft: 'Theft, no shared word' };
const HARMLESS_EDIT_COUNT = 50;
const HARMFUL_EDIT_COUNT = 300;

export const CASE_NAMES = Object.keys(POPULATION_LABELS);

const formatRate = (rate) => `${(rate * 100).toFixed(1)}%`;

function buildCells(edits, isHarmless = false) {
  const { fullRunCount, changedRunCount, ...rates } = summarizeEdits(edits);
  return [
    edits.length,
    ...[rates.fullFailureRate, rates.changedFailureRate].map(formatRate),
    ...[rates.detectionRate, rates.queryDetectionRate].map((rate) => (isHarmless ? '' : formatRate(rate))),
    formatRate(rates.widenedRate),
    Math.round(fullRunCount),
    `${Math.round(changedRunCount)} (${formatRate(changedRunCount / fullRunCount)})`,
  ];
}

export async function runSuite({ caseNames }) {
  const rows = [];
  for (const population of caseNames) {
    const label = POPULATION_LABELS[population];
    const harmfulEdits = await simulateEdits(REGRESSION_MIX, population, HARMFUL_EDIT_COUNT);
    rows.push(
      [label, 'Harmless', ...buildCells(await simulateEdits(['harmless'], population, HARMLESS_EDIT_COUNT), true)],
      [label, 'All harmful', ...buildCells(harmfulEdits)],
      ...Object.entries(Object.groupBy(harmfulEdits, ({ effect }) => EFFECT_LABELS[effect])).map(([name, edits]) => [
        label,
        name,
        ...buildCells(edits),
      ]),
    );
  }
  const resultHeaders = ['Failed: full', 'Failed: changed', 'Edits caught', 'Queries caught', 'Widened'];
  return formatTable(['Population', 'Edit', 'Edits', ...resultHeaders, 'Runs: full', 'Runs: changed'], rows);
}
