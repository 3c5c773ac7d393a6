import { getLabelKey } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { Candidate } from '../../formats/loop.ts';
import type { LabeledQuery } from '../../runner/evaluate-queries.ts';
import { countPassed } from '../../statistics/scores.ts';
import { compareText, findMostFrequent } from '../../util/collections.ts';

/** One description for each skill that the loop rewrites, keyed by listed name. */
export type DescriptionSet = ReadonlyMap<string, string>;

export interface TrainingResult {
  descriptions: DescriptionSet;
  train: QueryResult[];
}

/** A candidate that was measured on both the training set and the held-out set. */
export interface ScoredCandidate extends TrainingResult {
  iteration: number;
  holdout: QueryResult[];
}

/** What became of a proposed candidate. The `reason` of a rejected or dropped one is sent to the rewriter. */
export interface CandidateRecord extends Pick<Candidate, 'reason' | 'results'> {
  descriptions: DescriptionSet;
  status: Candidate['fate'];
}

/** Equal for equal sets, for use as a `Map` key. */
export function getDescriptionsKey(descriptions: DescriptionSet): string {
  return JSON.stringify([...descriptions].sort(([a], [b]) => compareText(a, b)));
}

/** Returns the results in the order of `queries`. */
export function orderResults(queries: LabeledQuery[], results: QueryResult[]): QueryResult[] {
  const resultsByLabel = new Map(results.map((result) => [getLabelKey(result), result]));
  return queries.flatMap((query) => resultsByLabel.get(getLabelKey(query)) ?? []);
}

/** No description fixes a miss that is caused by files missing from the workspace. */
export function isMissingFileFailure({ pass, should_trigger, run_details }: QueryResult): boolean {
  return (
    pass === false &&
    should_trigger &&
    findMostFrequent(run_details.flatMap(({ miss }) => miss ?? [])) === 'missing-files'
  );
}

export function hasFixableFailure(results: QueryResult[]): boolean {
  return results.some((result) => result.pass === false && !isMissingFileFailure(result));
}

/** Compares held-out passes first, and training passes on a tie. */
export function isBetterCandidate(candidate: ScoredCandidate, best: ScoredCandidate): boolean {
  return (
    (countPassed(candidate.holdout) - countPassed(best.holdout) ||
      countPassed(candidate.train) - countPassed(best.train)) > 0
  );
}

export function formatScore(results: QueryResult[]): string {
  return `${countPassed(results)}/${results.length}`;
}

export function mergeDescriptions(base: DescriptionSet, overrides: DescriptionSet): DescriptionSet {
  return new Map([...base, ...overrides]);
}
