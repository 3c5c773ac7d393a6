import type { LabeledQuery } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { countPassed } from '../../statistics/scores.ts';
import { startInBackground } from './background.ts';
import type { CandidateRecord, DescriptionSet, ScoredCandidate, TrainingResult } from './candidates.ts';
import { hasFixableFailure, orderResults } from './candidates.ts';
import { proposeCandidates } from './propose.ts';
import { findRegression, formatRegression } from './regression.ts';
import type { Screening } from './screening.ts';
import { createScreening, screenCandidate } from './screening.ts';
import { selectCandidate } from './selection.ts';
import type { OptimizerServices } from './services.ts';

export interface RoundsInput {
  /** The descriptions of the skills that are rewritten together, and their results. */
  start: ScoredCandidate;
  firstIteration: number;
  maxRoundCount: number;
  screeningRunCount: number;
  /** The descriptions that a regression is measured against. */
  baseline: DescriptionSet;
  /** Returns the labels of other skills that a candidate can affect. */
  selectRetestLabels(descriptions: DescriptionSet): LabeledQuery[];
  /** The texts of the held-out and final queries. */
  hiddenQueries: ReadonlySet<string>;
  /** Receives descriptions that will probably be the best after the last round. */
  onLikelyBest?(descriptions: DescriptionSet): void;
}

/** All that the rewriter is told. The held-out set selects `best`, so this state must not depend on `best`. */
export interface TrainingState {
  bestInTraining: TrainingResult;
  previousCandidates: CandidateRecord[];
}

/** A round up to the held-out comparison of its winner. */
export interface Selection {
  /** The winner has no final status yet. */
  candidates: CandidateRecord[];
  winner?: TrainingResult;
  nextState: TrainingState;
}

/** The rewriter learns why a candidate was dropped, so hidden queries are retested only in the held-out comparison. */
export function createRetest(services: OptimizerServices, input: RoundsInput, isHidden: boolean) {
  return async (descriptions: DescriptionSet) => {
    const labels = input
      .selectRetestLabels(descriptions)
      .filter(({ query }) => input.hiddenQueries.has(query) === isHidden);
    const regression = await findRegression(services, { old: input.baseline, new: descriptions }, labels);
    return regression && formatRegression(regression);
  };
}

/** Requests candidates, and starts their screening while the reviewer reads them. */
async function proposeAndScreen(
  services: OptimizerServices,
  { start }: RoundsInput,
  { bestInTraining: { descriptions, train }, previousCandidates }: TrainingState,
  screening: Screening | Promise<Screening>,
) {
  let pendingScreening: Promise<unknown> | undefined;
  const screenCandidates = async (candidates: DescriptionSet[]) => {
    const { failures, runsPerQuery } = await screening;
    const options = { purpose: RUN_PURPOSE.selection, runsPerQuery };
    await Promise.all(candidates.map((candidate) => services.evaluate(candidate, failures, options)));
  };
  const rewriteInput = { descriptions, results: train, previousCandidates };
  const proposals = await proposeCandidates(services, rewriteInput, start.descriptions, (candidates) => {
    pendingScreening = startInBackground(screenCandidates(candidates));
  });
  return { ...proposals, pendingScreening };
}

/** Returns the records of `candidates`, and the one that improves most on `reference` in training. */
async function compareInTraining(
  services: OptimizerServices,
  input: RoundsInput,
  candidates: DescriptionSet[],
  reference: TrainingResult,
  previousCandidates: CandidateRecord[],
): Promise<Omit<Selection, 'nextState'>> {
  const evaluations = await selectCandidate(services, candidates, {
    bestResults: reference.train,
    previousCandidates,
    screeningRunCount: input.screeningRunCount,
    retestCandidate: createRetest(services, input, false),
  });
  const winner = evaluations.find(({ eliminationReason }) => !eliminationReason);
  return {
    winner: winner && { descriptions: winner.descriptions, train: orderResults(input.start.train, winner.results) },
    candidates: evaluations.map(({ descriptions, results, eliminationReason }) => ({
      descriptions,
      status: eliminationReason ? 'dropped' : 'kept',
      reason: eliminationReason ?? '',
      results: results.map(({ run_details: _, ...result }) => result),
    })),
  };
}

/** Needs no held-out result, so it overlaps with the held-out runs of the preceding round. */
async function fixTrainingFailures(
  services: OptimizerServices,
  input: RoundsInput,
  state: TrainingState,
): Promise<Selection> {
  const { bestInTraining, previousCandidates } = state;
  const screening = createScreening(bestInTraining.train, input.screeningRunCount);
  const { accepted, rejected, pendingScreening } = await proposeAndScreen(services, input, state, screening);
  const { winner, candidates } = await compareInTraining(services, input, accepted, bestInTraining, previousCandidates);
  await pendingScreening;
  return {
    winner,
    candidates: [...rejected, ...candidates],
    nextState: {
      bestInTraining: winner ?? bestInTraining,
      previousCandidates: [...previousCandidates, ...rejected, ...candidates],
    },
  };
}

/**
 * Once the training set passes, a candidate can win only by fixing a failure of the best candidate, so those queries run
 * first. Which runs follow then depends on the held-out set, so the rewriter learns no outcome of this round's runs.
 */
async function fixRemainingFailures(
  services: OptimizerServices,
  input: RoundsInput,
  state: TrainingState,
  pendingBest: Promise<ScoredCandidate>,
): Promise<Selection> {
  const pendingFailures = startInBackground(
    pendingBest.then(({ train, holdout }) =>
      createScreening(hasFixableFailure(train) ? train : holdout, input.screeningRunCount),
    ),
  );
  const { accepted, rejected, pendingScreening } = await proposeAndScreen(services, input, state, pendingFailures);
  const [best, screening] = await Promise.all([pendingBest, pendingFailures]);
  const canWin = await Promise.all(
    accepted.map(
      async (candidate) =>
        hasFixableFailure(best.train) || countPassed(await screenCandidate(services, candidate, screening)) > 0,
    ),
  );
  const contenders = accepted.filter((_, index) => canWin[index]);
  const { winner, candidates } = await compareInTraining(services, input, contenders, best, state.previousCandidates);
  await pendingScreening;
  const getRecord = (descriptions: DescriptionSet): CandidateRecord =>
    candidates[contenders.indexOf(descriptions)] ?? {
      descriptions,
      status: 'dropped',
      reason: 'it fixes no held-out query, so it could not win',
      results: [],
    };
  const attempts = accepted.map(
    (descriptions): CandidateRecord => ({ descriptions, status: 'dropped', reason: 'it was tried', results: [] }),
  );
  return {
    winner,
    candidates: [...rejected, ...accepted.map(getRecord)],
    nextState: { ...state, previousCandidates: [...state.previousCandidates, ...rejected, ...attempts] },
  };
}

/** Runs a round up to its held-out comparison. `pendingBest` resolves when the preceding round has ended. */
export function selectRoundWinner(
  services: OptimizerServices,
  input: RoundsInput,
  state: TrainingState,
  pendingBest: Promise<ScoredCandidate>,
): Promise<Selection> {
  return hasFixableFailure(state.bestInTraining.train)
    ? fixTrainingFailures(services, input, state)
    : fixRemainingFailures(services, input, state, pendingBest);
}
