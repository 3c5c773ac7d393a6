import { existsSync } from 'node:fs';
import type { EvalResult } from '../formats/evaluation.ts';
import { listEvaluations } from '../formats/select.ts';
import { compareText } from '../util/collections.ts';
import { UserError } from '../util/errors.ts';
import { findResults } from './find-results.ts';
import { readResult } from './read-result.ts';

function ignoreUserError<Item>(readItems: () => Item[]): Item[] {
  try {
    return readItems();
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

function readEvaluations(file: string): EvalResult[] {
  const result = readResult(file);
  const isFromRunEval = result.format === 'skill-trigger/eval' || result.format === 'skill-trigger/comparison';
  return isFromRunEval ? listEvaluations(result) : [];
}

/**
 * Returns the evaluations that `run-eval` saved under `directory`, simulated ones included, newest first. Skips invalid
 * files and the results of other commands.
 */
export function listSavedEvaluations(directory: string): EvalResult[] {
  if (!existsSync(directory)) return [];
  return ignoreUserError(() => findResults(directory))
    .flatMap((file) => ignoreUserError(() => readEvaluations(file)))
    .sort((a, b) => compareText(b.stamp.date, a.stamp.date));
}
