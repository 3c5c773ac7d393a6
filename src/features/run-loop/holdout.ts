import type { QueryResult } from '../../formats/evaluation.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { countPassed } from '../../statistics/scores.ts';
import type { CandidateRecord, DescriptionSet, ScoredCandidate, TrainingResult } from './candidates.ts';
import { formatScore, isBetterCandidate, orderResults } from './candidates.ts';
import type { OptimizerServices } from './services.ts';

/**
 * Measures the winner of a round on the held-out set. Without a better training score it can win only by fixing a
 * held-out failure, so those queries run first. Returns undefined if it fixes none of them.
 */
export async function evaluateOnHoldout(
  services: OptimizerServices,
  { descriptions, train }: TrainingResult,
  best: ScoredCandidate,
  onResult: (result: QueryResult) => void,
): Promise<QueryResult[] | undefined> {
  const evaluateCandidate = (queries: QueryResult[]) =>
    services.evaluate(descriptions, queries, { purpose: RUN_PURPOSE.selection, onResult });
  if (best.holdout.length === 0 || countPassed(train) > countPassed(best.train)) return evaluateCandidate(best.holdout);
  const failureResults = await evaluateCandidate(best.holdout.filter(({ pass }) => !pass));
  if (countPassed(failureResults) === 0) return undefined;
  return orderResults(best.holdout, [
    ...failureResults,
    ...(await evaluateCandidate(best.holdout.filter(({ pass }) => pass))),
  ]);
}

function formatScores({ train, holdout }: ScoredCandidate): string {
  return `training ${formatScore(train)}${holdout.length > 0 ? `, held-out ${formatScore(holdout)}` : ''}`;
}

/** Decides whether the winner of a round replaces `best`. */
export async function getCandidateStatus(
  winner: ScoredCandidate | undefined,
  best: ScoredCandidate,
  retestCandidate: (descriptions: DescriptionSet) => Promise<string | undefined>,
): Promise<Pick<CandidateRecord, 'status' | 'reason'>> {
  if (!winner) return { status: 'beaten', reason: 'it has no better training score, and fixes no held-out query' };
  const isBetter = isBetterCandidate(winner, best);
  const regressionReason = isBetter && (await retestCandidate(winner.descriptions));
  if (regressionReason) return { status: 'beaten', reason: regressionReason };
  return {
    status: isBetter ? 'kept' : 'beaten',
    reason: `${formatScores(winner)} is ${isBetter ? '' : 'not '}better than ${formatScores(best)}`,
  };
}
