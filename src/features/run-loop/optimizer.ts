import { indexTriggeredSkills } from '../../eval-sets/affected-queries.ts';
import { getLabelKey } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { BeforeAndAfter, ExitReason } from '../../formats/loop.ts';
import type { LabeledQuery } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { computeSummary, countPassed } from '../../statistics/scores.ts';
import { startInBackground } from './background.ts';
import type { CandidateRecord, DescriptionSet, ScoredCandidate } from './candidates.ts';
import { hasFixableFailure, mergeDescriptions, orderResults } from './candidates.ts';
import { selectRetestLabels } from './regression.ts';
import { runRounds } from './rounds.ts';
import type { OptimizerServices } from './services.ts';
import { groupConfusedSkills, selectScoredLabels } from './skill-groups.ts';

export interface OptimizerInput {
  original: DescriptionSet;
  /** The descriptions in SKILL.md, if they differ from `original`. `--write` would replace them. */
  stored?: DescriptionSet;
  train: LabeledQuery[];
  holdout: LabeledQuery[];
  finalSet: LabeledQuery[];
  /** Applies to each group of skills. */
  maxIterations: number;
  /** The runs of each failing query with which a candidate is screened. Default: 1. */
  screeningRunCount?: number;
  /** With several skills, the ones that have enough queries to be rewritten. */
  rewritableSkills?: string[];
  /** The labels of the whole collection, which a winner must not break. */
  collectionLabels: LabeledQuery[];
  seed: number;
}

export interface IterationRecord {
  iteration: number;
  /** The winner of the round, or the best candidate so far if the round had none. */
  scored: ScoredCandidate;
  candidates: CandidateRecord[];
}

export interface OptimizerProgress {
  exitReason: ExitReason;
  /** The skills that are rewritten together. The groups are optimized in this order. */
  groups: string[][];
  history: IterationRecord[];
  best?: ScoredCandidate;
  confirmation?: BeforeAndAfter;
  finalSet?: BeforeAndAfter;
}

const FAILURE_RETEST_RUN_COUNT = 5;

const hasAllPassed = (results: QueryResult[]) => countPassed(results) === results.length;

/** Scores from the selection runs are biased upward, so both candidates are measured with new runs. */
async function confirmScores(
  services: OptimizerServices,
  { original, stored }: OptimizerInput,
  best: DescriptionSet,
  queries: LabeledQuery[],
): Promise<BeforeAndAfter> {
  const measureScore = async (descriptions: DescriptionSet) => {
    const results = await services.evaluate(descriptions, queries, { purpose: RUN_PURPOSE.confirmation });
    return { results, summary: computeSummary(results) };
  };
  const pendingOriginal = measureScore(original);
  const [originalScore, bestScore, storedScore] = await Promise.all([
    pendingOriginal,
    best === original ? pendingOriginal : measureScore(best),
    stored && measureScore(stored),
  ]);
  return { original: originalScore, best: bestScore, ...(storedScore && { stored: storedScore }) };
}

function getExitReason(
  { train, holdout }: ScoredCandidate,
  confirmation?: BeforeAndAfter,
  finalSet?: BeforeAndAfter,
): ExitReason {
  const results = [...train, ...holdout];
  if (!hasAllPassed(results)) return hasFixableFailure(results) ? 'max_iterations' : 'needs_files';
  if (!hasAllPassed(confirmation?.best.results ?? [])) return 'not_confirmed';
  return hasAllPassed(finalSet?.best.results ?? []) ? 'all_passed' : 'final_set_failed';
}

/** Returns services in which a skill that is absent from a `DescriptionSet` has its description in `base`. */
function bindDescriptions(services: OptimizerServices, base: DescriptionSet): OptimizerServices {
  return {
    ...services,
    evaluate: (descriptions, ...args) => services.evaluate(mergeDescriptions(base, descriptions), ...args),
    collectPasses: (descriptions, ...args) => services.collectPasses(mergeDescriptions(base, descriptions), ...args),
  };
}

/** Restricts `candidate` to the descriptions and labels of `skills`. */
function pickSkills({ iteration, descriptions, train, holdout }: ScoredCandidate, skills: string[]): ScoredCandidate {
  return {
    iteration,
    descriptions: new Map([...descriptions].filter(([skill]) => skills.includes(skill))),
    train: train.filter(({ skill }) => skills.includes(skill)),
    holdout: holdout.filter(({ skill }) => skills.includes(skill)),
  };
}

/** Replaces the descriptions and results of one group in `base`. */
function mergeCandidates(base: ScoredCandidate, group: ScoredCandidate): ScoredCandidate {
  return {
    iteration: group.iteration,
    descriptions: mergeDescriptions(base.descriptions, group.descriptions),
    train: orderResults(base.train, [...base.train, ...group.train]),
    holdout: orderResults(base.holdout, [...base.holdout, ...group.holdout]),
  };
}

/** Among hundreds of queries some fail by chance, and each would start a loop for a skill that needs none. */
async function retestFailures(services: OptimizerServices, original: DescriptionSet, results: QueryResult[]) {
  const failures = results.filter(({ pass }) => !pass);
  const options = { purpose: RUN_PURPOSE.newQueryRetest, runsPerQuery: FAILURE_RETEST_RUN_COUNT };
  const passes = (await services.evaluate(original, failures, options)).filter(({ pass }) => pass);
  return orderResults(results, [...results, ...passes]);
}

/** With several skills, keeps only the labels of those that have failures, unless none has. */
async function selectScope(
  services: OptimizerServices,
  { original, rewritableSkills }: OptimizerInput,
  initialResults: QueryResult[],
) {
  const allSkills = [...original.keys()];
  if (!rewritableSkills) return { groups: [allSkills], labels: initialResults };
  const results = await retestFailures(services, original, initialResults);
  const groups = groupConfusedSkills(results, rewritableSkills);
  const skills = [...groups.flat(), ...results.filter(({ pass }) => !pass).map(({ skill }) => skill)];
  return { groups, labels: selectScoredLabels(results, skills.length > 0 ? [...new Set(skills)] : allSkills) };
}

/**
 * Measures the original descriptions. The first rewrite of a single skill needs only the training results, so it is
 * requested while held-out runs are still active. The returned services use that request.
 */
async function measureOriginal(services: OptimizerServices, input: OptimizerInput) {
  const { original, train, holdout, maxIterations, rewritableSkills } = input;
  const trainKeys = new Set(train.map(getLabelKey));
  const trainResults: QueryResult[] = [];
  const earlyRewrites: Promise<DescriptionSet[]>[] = [];
  function startRewrite(result: QueryResult): void {
    if (result.pass === null || !trainKeys.has(getLabelKey(result))) return;
    if (trainResults.push(result) !== train.length || !hasFixableFailure(trainResults)) return;
    const rewriteInput = { descriptions: original, results: orderResults(train, trainResults), previousCandidates: [] };
    earlyRewrites.push(startInBackground(services.rewrite(rewriteInput)));
  }
  const initialResults = await services.evaluate(original, [...train, ...holdout], {
    purpose: RUN_PURPOSE.evaluation,
    onResult: maxIterations > 1 && !rewritableSkills ? startRewrite : undefined,
  });
  const rewrite: OptimizerServices['rewrite'] = (rewriteInput) => earlyRewrites.pop() ?? services.rewrite(rewriteInput);
  return { initialResults, services: { ...services, rewrite } };
}

/** Rewrites the descriptions until the training and held-out sets pass. Yields after each iteration and at the end. */
export async function* optimizeDescriptions(
  baseServices: OptimizerServices,
  input: OptimizerInput,
): AsyncGenerator<OptimizerProgress> {
  const { original, stored, train, holdout, maxIterations, collectionLabels, seed } = input;
  const { initialResults, services } = await measureOriginal(baseServices, input);
  const triggeredSkills = indexTriggeredSkills(initialResults);
  const hiddenQueries = new Set([...holdout, ...input.finalSet].map(({ query }) => query));
  const { groups, labels } = await selectScope(services, input, initialResults);
  let best: ScoredCandidate = {
    iteration: 1,
    descriptions: original,
    train: orderResults(train, labels),
    holdout: orderResults(holdout, labels),
  };
  const history: IterationRecord[] = [{ iteration: 1, scored: best, candidates: [] }];
  yield { exitReason: 'running', groups, history: [...history], best };

  // Confirmation runs influence no decision, so they can start early. `confirmScores` below shares those of
  // the original and of the best candidate, and the others are discarded.
  const confirmationLabels = holdout.length > 0 ? best.holdout : best.train;
  const earlyConfirmations: Promise<unknown>[] = [];
  const startConfirmation = (descriptions: DescriptionSet) =>
    earlyConfirmations.push(startInBackground(confirmScores(services, input, descriptions, confirmationLabels)));
  if (groups.length > 0) startConfirmation(original);

  for (const skills of groups) {
    const base = best;
    const start = pickSkills(base, skills);
    const baseline = stored ?? start.descriptions;
    const listChanges = (descriptions: DescriptionSet) =>
      [...descriptions].map(([skill, newText]) => ({ skill, oldText: baseline.get(skill), newText }));
    const rounds = runRounds(bindDescriptions(services, base.descriptions), {
      start,
      firstIteration: history.length + 1,
      maxRoundCount: maxIterations - 1,
      screeningRunCount: input.screeningRunCount ?? 1,
      baseline,
      hiddenQueries,
      onLikelyBest(descriptions) {
        if (skills === groups.at(-1)) startConfirmation(mergeDescriptions(base.descriptions, descriptions));
      },
      selectRetestLabels: (descriptions) =>
        selectRetestLabels({ queries: collectionLabels, changes: listChanges(descriptions), triggeredSkills, seed }),
    });
    for await (const { iteration, winner, best: groupBest, candidates } of rounds) {
      if (groupBest !== start) best = mergeCandidates(base, groupBest);
      history.push({ iteration, scored: winner ? mergeCandidates(base, winner) : best, candidates });
      yield { exitReason: 'running', groups, history: [...history], best };
    }
  }

  const [confirmation, finalSet] = await Promise.all([
    groups.length > 0 ? confirmScores(services, input, best.descriptions, confirmationLabels) : undefined,
    input.finalSet.length > 0 ? confirmScores(services, input, best.descriptions, input.finalSet) : undefined,
    Promise.allSettled(earlyConfirmations),
  ]);
  yield { exitReason: getExitReason(best, confirmation, finalSet), groups, history, best, confirmation, finalSet };
}
