import { getLabelKey } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { LabeledQuery } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { countPassed } from '../../statistics/scores.ts';
import type { CandidateRecord, DescriptionSet } from './candidates.ts';
import { hasFixableFailure } from './candidates.ts';
import { createScreening, screenCandidate } from './screening.ts';
import type { OptimizerServices } from './services.ts';

export interface CandidateEvaluation {
  descriptions: DescriptionSet;
  /** The training queries that got a verdict before the candidate was eliminated. */
  results: QueryResult[];
  eliminationReason?: string;
}

export interface SelectionState {
  /** The training results of the best candidate so far. */
  bestResults: QueryResult[];
  previousCandidates: CandidateRecord[];
  screeningRunCount: number;
  /** Returns the reason to drop a candidate that breaks a query of another skill. */
  retestCandidate(descriptions: DescriptionSet): Promise<string | undefined>;
}

const getTotalLength = ({ descriptions }: CandidateEvaluation) => [...descriptions.values()].join('').length;

function eliminateIfOutscored(evaluation: CandidateEvaluation, maxFailureCount: number): void {
  const { results } = evaluation;
  const failureCount = results.length - countPassed(results);
  if (failureCount > maxFailureCount)
    evaluation.eliminationReason = `it failed ${failureCount} of the ${results.length} training queries tried, so it could not win`;
}

/** Runs `queries` until the candidate has more than `maxFailureCount` failures. */
async function evaluateUntilEliminated(
  services: OptimizerServices,
  evaluation: CandidateEvaluation,
  queries: LabeledQuery[],
  maxFailureCount: number,
): Promise<void> {
  const failures = evaluation.results.filter(({ pass }) => !pass);
  const shouldContinue = () => failures.length <= maxFailureCount;
  if (shouldContinue() && queries.length > 0) {
    const results = await services.evaluate(evaluation.descriptions, queries, {
      purpose: RUN_PURPOSE.selection,
      isNeeded: shouldContinue,
      onResult: (result) => result.pass === false && failures.push(result),
    });
    evaluation.results.push(...results.filter(({ pass }) => pass !== null));
  }
  eliminateIfOutscored(evaluation, maxFailureCount);
}

/** Puts first the queries most likely to eliminate a candidate: those that another one failed, or that were unstable. */
function splitByRisk(queries: QueryResult[], candidates: Pick<CandidateRecord, 'results'>[]): QueryResult[][] {
  const failedLabels = new Set(
    candidates.flatMap(({ results }) => results.filter(({ pass }) => !pass).map(getLabelKey)),
  );
  const isRisky = (result: QueryResult) =>
    failedLabels.has(getLabelKey(result)) || (result.triggers > 0 && result.triggers < result.runs);
  return [queries.filter(isRisky), queries.filter((result) => !isRisky(result))];
}

/**
 * Selects a candidate on the training set, with early elimination. All candidates run on the queries that the best one
 * fails; then each runs on the other queries, the most promising first. At most one has no `eliminationReason`.
 */
export async function selectCandidate(
  services: OptimizerServices,
  candidates: DescriptionSet[],
  state: SelectionState,
): Promise<CandidateEvaluation[]> {
  const { bestResults, previousCandidates } = state;
  const screening = createScreening(bestResults, state.screeningRunCount);
  const passingQueries = bestResults.filter(({ pass }) => pass);
  // A candidate must fix a failure, if one can be fixed. Then an equal score is enough, because the best score so far is
  // biased upward.
  const requiredFixCount = hasFixableFailure(bestResults) ? 1 : 0;
  let maxFailureCount = screening.failures.length;
  const evaluations = await Promise.all(
    candidates.map(async (descriptions) => {
      const results = [...(await screenCandidate(services, descriptions, screening))];
      const evaluation: CandidateEvaluation = { descriptions, results };
      eliminateIfOutscored(evaluation, maxFailureCount - requiredFixCount);
      return evaluation;
    }),
  );

  const remaining = evaluations
    .filter(({ eliminationReason }) => !eliminationReason)
    .sort((a, b) => countPassed(b.results) - countPassed(a.results) || getTotalLength(a) - getTotalLength(b));
  let winner: CandidateEvaluation | undefined;
  for (const evaluation of remaining) {
    if (evaluation.results.length - countPassed(evaluation.results) > maxFailureCount) {
      evaluation.eliminationReason = 'it could not do better in training than another candidate';
      continue;
    }
    for (const queries of splitByRisk(passingQueries, [...previousCandidates, ...evaluations]))
      if (!evaluation.eliminationReason) await evaluateUntilEliminated(services, evaluation, queries, maxFailureCount);
    evaluation.eliminationReason ??= await state.retestCandidate(evaluation.descriptions);
    if (evaluation.eliminationReason) continue;
    if (winner) winner.eliminationReason = 'another candidate did better in training';
    winner = evaluation;
    maxFailureCount = bestResults.length - countPassed(evaluation.results) - 1;
  }
  return evaluations;
}
