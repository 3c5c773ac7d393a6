import type { QueryResult } from '../../formats/evaluation.ts';
import type { EvaluateOptions, LabeledQuery } from '../../runner/evaluate-queries.ts';
import type { RunPurpose } from '../../runner/run-spec.ts';
import type { CandidateRecord, DescriptionSet } from './candidates.ts';

/** What the rewriter is told about the loop so far. It contains no held-out results. */
export interface RewriteInput {
  /** The descriptions with the best training score. */
  descriptions: DescriptionSet;
  results: QueryResult[];
  previousCandidates: CandidateRecord[];
}

/** Measures queries with a `State`, such as a set of descriptions. */
export interface Evaluator<State> {
  /** A result has no verdict only if `isNeeded` has returned false. Calls that need the same run share it. */
  evaluate(
    state: State,
    queries: LabeledQuery[],
    options: Pick<EvaluateOptions, 'purpose' | 'isNeeded' | 'onResult'> & { runsPerQuery?: number },
  ): Promise<QueryResult[]>;
  /** Makes the runs from index `start` to `end` of one case, and returns whether each passed all of `labels`. */
  collectPasses(
    state: State,
    labels: LabeledQuery[],
    options: { purpose: RunPurpose; start: number; end: number },
  ): Promise<boolean[]>;
}

/** The dependencies of the optimizer. Simulations implement them without a host. A skill that is absent from a `DescriptionSet` has its original description. */
export interface OptimizerServices extends Evaluator<DescriptionSet> {
  rewrite(input: RewriteInput): Promise<DescriptionSet[]>;
  /** Returns why the listing would truncate a description, if it would. */
  checkTruncation(descriptions: DescriptionSet): Promise<string | undefined>;
  /** Returns the reviewer's concern about each candidate, or undefined for none. */
  review(candidates: DescriptionSet[]): Promise<(string | undefined)[]>;
}
