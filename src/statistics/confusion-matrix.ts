import { groupByCase } from '../formats/eval-case.ts';
import type { ConfusionCell, QueryResult } from '../formats/evaluation.ts';
import { compareText, findMostFrequent } from '../util/collections.ts';

/** Returns the skill that triggered in most runs. A run counts for its hit, or else for the first other skill. */
export function getPredictedSkill({ run_details }: Pick<QueryResult, 'run_details'>): string | null {
  const finishedRuns = run_details.filter((run) => run.outcome !== 'error');
  return findMostFrequent(finishedRuns.map((run) => run.skill ?? run.other_skills[0] ?? null)) ?? null;
}

/** Counts the cases for each pair of expected and predicted skill. A case without a verdict is omitted. */
export function computeConfusionMatrix(results: QueryResult[]): ConfusionCell[] {
  const pairs = groupByCase(results).flatMap((rows) => {
    if (rows.some(({ pass }) => pass === null)) return [];
    const triggeredSkill = rows.find((row) => row.pass === row.should_trigger)?.skill;
    const predictedSkill = getPredictedSkill(rows[0]);
    // A labeled skill that has the most runs, but fewer than the trigger threshold, did not trigger.
    const taken_by = triggeredSkill ?? (rows.some(({ skill }) => skill === predictedSkill) ? null : predictedSkill);
    const positives = rows.filter((row) => row.should_trigger);
    if (positives.length === 0) return [{ expected: null as string | null, taken_by }];
    // Several skills can pass on one case, and the labels of alternative skills can pass with the same one.
    const predictions = new Map(
      positives.map(({ skill, pass, satisfied_by = skill }) => [satisfied_by, pass ? satisfied_by : taken_by]),
    );
    return [...predictions].map(([expected, predicted]) => ({ expected, taken_by: predicted }));
  });
  return [...Map.groupBy(pairs, (pair) => JSON.stringify(pair))]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, group]) => group.slice(0, 1).map((pair) => ({ ...pair, queries: group.length })));
}
