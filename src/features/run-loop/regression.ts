import type { AffectedQueriesInput } from '../../eval-sets/affected-queries.ts';
import { selectAffectedQueries } from '../../eval-sets/affected-queries.ts';
import { groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { LabeledQuery } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import type { Pairs } from '../../statistics/regression-test.ts';
import { classifyFailure, countTrue } from '../../statistics/regression-test.ts';
import { awaitAll } from '../../util/promises.ts';
import { isImpliedNegative } from './collection-labels.ts';
import type { Evaluator } from './services.ts';

/** A label of another skill that a candidate breaks, with the retest runs that confirm it. */
export interface Regression {
  label: LabeledQuery;
  pairs: Pairs;
}

/** Selects the labels of other skills that `changes` can affect. The changed skills' own labels decide their score. */
export function selectRetestLabels(input: AffectedQueriesInput<LabeledQuery>): LabeledQuery[] {
  const { affected, sample } = selectAffectedQueries(input);
  const changedSkills = new Set(input.changes.map(({ skill }) => skill));
  return [...affected, ...sample].filter((label) =>
    isImpliedNegative(label)
      ? !label.expected_other_skills?.some((skill) => changedSkills.has(skill))
      : !changedSkills.has(label.skill),
  );
}

/** Applies the test of `check` to one case that passed with `states.old` and failed with `states.new`. */
async function confirmRegression<State>(
  services: Evaluator<State>,
  states: Record<keyof Pairs, State>,
  labels: [QueryResult, ...QueryResult[]],
  newFailureCount: number,
): Promise<Regression | undefined> {
  const pairs: Pairs = { old: [], new: [] };
  for (;;) {
    const step = classifyFailure(pairs, newFailureCount, { hasChanges: true });
    if (step.kind === 'regression')
      return { label: labels.find(({ should_trigger }) => should_trigger) ?? labels[0], pairs: step.pairs };
    // Runs of the old state alone only distinguish drift from flakiness.
    if (step.kind !== 'undecided' || step.requiredRunCounts.new <= pairs.new.length) return undefined;
    const range = { start: pairs.new.length, end: step.requiredRunCounts.new };
    const [oldPasses = [], newPasses = []] = await awaitAll([
      services.collectPasses(states.old, labels, { purpose: RUN_PURPOSE.baselineRetest, ...range }),
      services.collectPasses(states.new, labels, { purpose: RUN_PURPOSE.currentRetest, ...range }),
    ]);
    pairs.old.push(...oldPasses);
    pairs.new.push(...newPasses);
  }
}

/** Searches `labels` for one that passes with `states.old`, and whose failure with `states.new` is not noise. */
export async function findRegression<State>(
  services: Evaluator<State>,
  states: Record<keyof Pairs, State>,
  labels: LabeledQuery[],
): Promise<Regression | undefined> {
  const filterByVerdict = async (
    pass: boolean,
    side: keyof Pairs,
    queries: LabeledQuery[],
    options: Parameters<Evaluator<State>['evaluate']>[2] = { purpose: RUN_PURPOSE.competitorRegression },
  ) =>
    queries.length === 0
      ? []
      : (await services.evaluate(states[side], queries, options)).filter((result) => result.pass === pass);
  // Most labels are unaffected, so one run screens each, and only the failures get a full verdict.
  const screening = { purpose: RUN_PURPOSE.competitorScreening, runsPerQuery: 1 };
  const failures = await filterByVerdict(false, 'new', await filterByVerdict(false, 'new', labels, screening));
  const newFailures = groupByCase(await filterByVerdict(true, 'old', failures));
  for (const caseLabels of newFailures) {
    const regression = await confirmRegression(services, states, caseLabels, newFailures.length);
    if (regression) return regression;
  }
  return undefined;
}

export function formatRegression({ label, pairs }: Regression): string {
  const [expectedSkill] = label.should_trigger ? [label.skill] : (label.expected_other_skills ?? []);
  const expectation = expectedSkill ? `should trigger ${expectedSkill}` : `should not trigger ${label.skill}`;
  return `it breaks ${JSON.stringify(label.query)}, which ${expectation}: ${countTrue(pairs.old)} of ${pairs.old.length} retests passed without it, and ${countTrue(pairs.new)} with it`;
}
