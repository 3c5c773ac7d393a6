import type { EvalQuery } from '../../eval-sets/query.ts';
import { readEvalInput } from '../../session/evaluation.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { LOAD_EVAL_SET_OPTIONS, type LoadEvalSetOptions } from './options.ts';

export interface LoadedEvalSet {
  /** One label for each pair of a query and a skill under test. */
  queries: EvalQuery[];
  /** The paths of the eval sets that were read. */
  files: string[];
  /** Rows that were skipped or merged, and assumptions of the reader. */
  notes: string[];
}

/** Finds, validates and labels the eval sets as `runEval` does. Starts no process. */
export async function loadEvalSet(userOptions: LoadEvalSetOptions = {}): Promise<LoadedEvalSet> {
  const { queries, files, notes } = readEvalInput(resolveOptions(LOAD_EVAL_SET_OPTIONS, userOptions));
  return { queries, files, notes };
}
