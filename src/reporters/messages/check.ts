import type { CheckResult, Finding, ModelCheck } from '../../formats/check.ts';
import { formatCount } from '../../util/text/format.ts';
import { formatSkillName } from './evaluation.ts';

export function formatCheckHeadline({ mode, status, baseline, models, untested_skills }: CheckResult): string {
  if (status === 'error')
    return `The evaluation did not complete.${mode === 'update' ? ' The baseline was not written.' : ''}`;
  if (mode === 'update' && status === 'failed')
    return `${baseline} was not written, because ${untested_skills ? 'a skill has no queries' : 'a minimum score is not met'}.`;
  if (mode === 'update') return `Wrote ${baseline}. Review it and commit it.`;
  if (status === 'failed') return `Failed against ${baseline}.`;
  if (mode === 'frozen') return `Passed: nothing that ${baseline} records has changed.`;
  const driftCount = models.flatMap(({ findings }) => findings).filter(({ kind }) => kind === 'drift').length;
  return driftCount > 0
    ? `Passed, but ${formatCount(driftCount, 'query')} drifted: the state of the baseline fails them too.`
    : `Passed: no regression against ${baseline}.`;
}

/** The skills come first, and files that are not instruction files last. */
export function formatChanges({ changes, project_changes = [] }: ModelCheck): string[] {
  return [...changes.map((change) => ({ ...change, name: change.skill })), ...project_changes].map(
    ({ name, kind, keys }) => (keys.length > 0 ? `${name}: ${keys.join(', ')}` : `${name} was ${kind}`),
  );
}

/** Says how many queries `--changed` measured. */
export function formatScope({ scope }: ModelCheck): string | undefined {
  if (!scope) return undefined;
  const { measured_queries, total_queries, full_reason } = scope;
  const counts = `Measured ${measured_queries.toLocaleString('en')} of ${formatCount(total_queries, 'query')}`;
  if (full_reason) return `${counts}, because ${full_reason}.`;
  if (measured_queries === total_queries) return `${counts}.`;
  return measured_queries === 0
    ? `${counts}: nothing that can affect them has changed.`
    : `${counts}, selected by the changes. The others keep the baseline's verdicts.`;
}

/** A reporter lists at most this many changes. */
export const MAX_LISTED_CHANGES = 20;

/** Formats the label of a query as a sentence, followed by `reason`. */
export function formatFinding({
  skill,
  should_trigger,
  taken_by,
  reason,
}: Pick<Finding, 'skill' | 'should_trigger' | 'taken_by' | 'reason'>): string {
  const prediction = taken_by ? `, but ${taken_by} triggers instead` : '';
  return `Should ${should_trigger ? '' : 'not '}trigger ${formatSkillName(skill)}${prediction}. ${reason}`;
}
