import type { QueryResult } from '../../formats/evaluation.ts';
import { countPassed } from '../../statistics/scores.ts';
import { startInBackground } from './background.ts';
import type { CandidateRecord, ScoredCandidate } from './candidates.ts';
import { hasFixableFailure } from './candidates.ts';
import { evaluateOnHoldout, getCandidateStatus } from './holdout.ts';
import type { RoundsInput, Selection, TrainingState } from './round-winner.ts';
import { createRetest, selectRoundWinner } from './round-winner.ts';
import type { OptimizerServices } from './services.ts';

export interface Round {
  iteration: number;
  winner?: ScoredCandidate;
  best: ScoredCandidate;
  candidates: CandidateRecord[];
}

/** Compares the winner of `selection` with `best` on the held-out set. */
async function finishRound(
  services: OptimizerServices,
  input: RoundsInput,
  { iteration, best }: Pick<Round, 'iteration' | 'best'>,
  selection: Selection,
  onResult: (result: QueryResult) => void,
): Promise<Round> {
  if (!selection.winner) return { iteration, best, candidates: selection.candidates };
  const { descriptions } = selection.winner;
  const holdout = await evaluateOnHoldout(services, selection.winner, best, onResult);
  const winner = holdout && { iteration, ...selection.winner, holdout };
  const outcome = await getCandidateStatus(winner, best, createRetest(services, input, true));
  const candidates = selection.candidates.map((record) =>
    record.descriptions === descriptions ? { ...record, ...outcome } : record,
  );
  return { iteration, winner, best: winner && outcome.status === 'kept' ? winner : best, candidates };
}

/**
 * Rewrites the descriptions of one group of skills until its training and held-out sets pass. A round starts as soon as
 * it is certain to be needed, so the overlap changes no decision and wastes no request.
 */
export async function* runRounds(services: OptimizerServices, input: RoundsInput): AsyncGenerator<Round> {
  const { start, firstIteration, maxRoundCount } = input;
  const hasFailure = ({ train, holdout }: ScoredCandidate) => hasFixableFailure([...train, ...holdout]);
  const startSelection = (state: TrainingState, pendingBest: Promise<ScoredCandidate>) =>
    startInBackground(selectRoundWinner(services, input, state, pendingBest));
  if (maxRoundCount === 0 || !hasFailure(start)) return;
  let best = start;
  let nextSelection: Promise<Selection> | undefined = startSelection(
    { bestInTraining: start, previousCandidates: [] },
    Promise.resolve(best),
  );

  for (let index = 0; nextSelection; index++) {
    const selection: Selection = await nextSelection;
    nextSelection = undefined;
    const nextBest = Promise.withResolvers<ScoredCandidate>();
    const startNextRound = () => {
      if (index + 1 < maxRoundCount) nextSelection ??= startSelection(selection.nextState, nextBest.promise);
    };
    // `best` has a failure. If the winner has one too, another round follows whichever of them is kept.
    const handleResult = (result: QueryResult) => hasFixableFailure([result]) && startNextRound();
    selection.winner?.train.forEach(handleResult);
    // The last of several rounds rarely replaces `best`, and a winner with more training passes usually does.
    const isNearEnd = index > 0 && index >= maxRoundCount - 2;
    if (isNearEnd && selection.winner && countPassed(selection.winner.train) > countPassed(best.train))
      input.onLikelyBest?.(selection.winner.descriptions);
    const round = await finishRound(
      services,
      input,
      { iteration: firstIteration + index, best },
      selection,
      handleResult,
    );
    best = round.best;
    nextBest.resolve(best);
    if (hasFailure(best)) startNextRound();
    if (isNearEnd) input.onLikelyBest?.(best.descriptions);
    yield round;
  }
}
