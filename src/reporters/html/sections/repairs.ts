import type { ForgeAttempt } from '../../../formats/release.ts';
import { formatAttemptName, formatSnakeCase } from '../../messages/release.ts';
import type { ListItemView, Section } from '../views.ts';

const STATUS_SEVERITIES = { 'still fails': 'failure', 'not retested': 'warning', repaired: 'success' } as const;

/** Whether `attempt`, which does not list the failure of `subject`, ran the test that had failed. */
function hasRetested({ held_out, verification }: ForgeAttempt, subject: string, isStaticProblem: boolean): boolean {
  return (
    isStaticProblem ||
    held_out === true ||
    verification.triggers?.results.some(({ query, pass }) => query === subject && pass) ||
    verification.cases.some(({ name, runs }) => name === subject && runs.some(({ passed }) => passed !== null))
  );
}

/** Lists each failure once, with the attempt that repaired it. */
export function buildFailuresSection(attempts: ForgeAttempt[]): Section | undefined {
  const occurrences = attempts.flatMap((attempt, index) =>
    attempt.failures.map((failure) => ({ ...failure, index, verification: attempt.verification })),
  );
  const groups = Map.groupBy(occurrences, ({ kind, subject }) => `${kind} ${subject}`);
  const view = [...groups.values()].flatMap((group): ListItemView | [] => {
    const last = group.at(-1);
    if (!last) return [];
    const { kind, subject, reason, replay, index, verification } = last;
    const isStaticProblem =
      !verification.cases.some(({ name }) => name === subject) &&
      !verification.triggers?.results.some(({ query }) => query === subject);
    const repair = attempts.slice(index + 1).find((attempt) => hasRetested(attempt, subject, isStaticProblem));
    const status = repair ? 'repaired' : index === attempts.length - 1 ? 'still fails' : 'not retested';
    return {
      severity: STATUS_SEVERITIES[status],
      badge: status,
      title: subject,
      text: `${formatSnakeCase(kind)}: ${reason}`,
      details: [
        ['Failed in', group.map((occurrence) => formatAttemptName(occurrence.index)).join(', ')],
        ['Repaired in', repair && formatAttemptName(repair.attempt)],
        ['Replay', replay],
      ],
    };
  });
  if (view.length === 0) return undefined;
  const repairedCount = view.filter(({ severity }) => severity === 'success').length;
  return {
    id: 'failures',
    title: 'Failures and repairs',
    subtitle: `${repairedCount} of ${view.length} repaired. Each failure has a replay file in the results directory.`,
    template: 'items',
    view: view.sort((a, b) => Number(a.severity === 'success') - Number(b.severity === 'success')),
  };
}
