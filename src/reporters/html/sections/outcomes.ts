import type { MissKind } from '../../../formats/evaluation.ts';
import { isHit } from '../../../formats/label.ts';
import type { ResultRow } from '../labeled-cases.ts';
import { buildLabeledCases } from '../labeled-cases.ts';
import type { BarView, Section } from '../views.ts';

const MISS_LABELS: Record<MissKind, string> = {
  answered: 'Answered without the skill',
  'began-writing': 'Started editing files',
  'other-skill': 'Another skill triggered',
  'missing-files': 'Looked for missing files',
  'max-turns': 'Reached the turn limit',
};

interface OutcomeSeries {
  label?: string;
  /** No two of these lists share a run. */
  measurements: ResultRow[][];
}

function buildHistogram(labels: string[]): BarView[] {
  return [...Map.groupBy(labels, (label) => label)].map(([label, { length }]) => ({
    label,
    runCount: length,
    ratio: length / labels.length,
  }));
}

function buildOutcomeHistograms({ label, measurements }: OutcomeSeries) {
  const hitTurns: number[] = [];
  const missLabels: string[] = [];
  for (const labeledCase of measurements.flatMap(buildLabeledCases)) {
    const positives = labeledCase.rows.filter((row) => row.should_trigger);
    for (const run of labeledCase.primaryRow.run_details ?? []) {
      const { outcome, turn, miss } = run;
      if (outcome === 'hit') hitTurns.push(turn);
      // A hit of one skill is a miss of the expected skill if the two differ.
      const isMiss = positives.some((row) => !isHit(run, row));
      if (isMiss && outcome !== 'error') missLabels.push(MISS_LABELS[miss ?? 'other-skill']);
    }
  }
  return {
    label,
    hitsByTurn: buildHistogram(hitTurns.sort((a, b) => a - b).map((turn) => `Turn ${turn}`)),
    missesByCause: buildHistogram(missLabels).sort((a, b) => b.runCount - a.runCount),
  };
}

export function buildOutcomesSection(subtitle: string, series: OutcomeSeries[]): Section | undefined {
  const view = series.map(buildOutcomeHistograms);
  if (view.every(({ hitsByTurn, missesByCause }) => hitsByTurn.length + missesByCause.length === 0)) return undefined;
  return { id: 'outcomes', title: 'Hits and misses', subtitle, template: 'outcomes', view };
}
