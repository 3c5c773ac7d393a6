import type { FindingKind, ModelCheck } from '../../formats/check.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import type { QueryResult, Summary } from '../../formats/evaluation.ts';
import { formatCount, formatPercent } from '../../util/text/format.ts';
import { formatPassCount, SCORE_HEADERS } from './evaluation.ts';

export const SCORE_CHANGE_HEADERS = ['Skill', ...SCORE_HEADERS];
export const NEW_CONFUSION_HEADERS = ['Expected', 'Now triggers', 'Queries'];

/** A flaky failure is noise, so it is no new confusion. */
export const NEW_FAILURE_KINDS: FindingKind[] = ['regression', 'new-failing', 'worse', 'drift'];

const formatScores = (summary: Summary) => [
  formatPassCount(summary),
  formatPercent(summary.precision),
  formatPercent(summary.recall),
];

/** Returns a row for each skill that was edited or whose scores changed, the largest loss first. */
export function buildScoreChangeRows({ baseline_scores, scope, evaluation, changes }: ModelCheck): string[][] {
  // A shard has only some of each skill's queries.
  if (!baseline_scores || !evaluation || evaluation.shard) return [];
  const oldSummaries = new Map(baseline_scores.map(({ name, summary }) => [name, summary]));
  return (scope?.scores ?? evaluation.skills)
    .flatMap(({ name, summary }) => {
      const oldSummary = oldSummaries.get(name) ?? summary;
      const [before, after] = [formatScores(oldSummary), formatScores(summary)];
      const isEdited = changes.some(({ skill }) => skill === name);
      if (!isEdited && before.join() === after.join()) return [];
      const cells = after.map((text, index) => (text === before[index] ? text : `${before[index]} → ${text}`));
      return { cells: [name, ...cells], loss: summary.failed - oldSummary.failed };
    })
    .sort((a, b) => b.loss - a.loss)
    .map(({ cells }) => cells);
}

/** Counts the failures that the baseline does not have, by expected and triggered skill. */
export function buildNewConfusionRows({ findings }: ModelCheck): string[][] {
  const pairs = findings
    .filter(({ kind }) => NEW_FAILURE_KINDS.includes(kind))
    .map(({ skill, should_trigger, taken_by = 'no skill' }) =>
      should_trigger ? [skill, taken_by] : skill ? [`not ${skill}`, skill] : ['no skill', 'a skill'],
    );
  return [...Map.groupBy(pairs, (pair) => JSON.stringify(pair)).values()]
    .sort((a, b) => b.length - a.length)
    .map((group) => [...(group[0] ?? []), String(group.length)]);
}

/** Returns the failed results of the queries that have no new failure, so that they also failed in the baseline. */
export function listKnownFailures({ baseline_scores, evaluation, findings }: ModelCheck): QueryResult[] {
  if (!baseline_scores || !evaluation) return [];
  const caseIds = new Set(findings.filter(({ kind }) => kind !== 'improved' && kind !== 'removed').map(getCaseId));
  return evaluation.results.filter((result) => result.pass === false && !caseIds.has(getCaseId(result)));
}

export function formatKnownFailures(modelCheck: ModelCheck): string | undefined {
  const caseCount = new Set(listKnownFailures(modelCheck).map(getCaseId)).size;
  if (caseCount === 0) return undefined;
  return `${formatCount(caseCount, 'failing query')} also failed in the baseline, which is no regression.`;
}
