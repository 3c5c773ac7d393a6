export { type LoadedEvalSet, loadEvalSet } from './load-eval-set.ts';
export type { CompareOptions, LoadEvalSetOptions, RunEvalOptions, TryQueryOptions } from './options.ts';
export { compareModels, planEval, runEval } from './run-eval.ts';
export { tryQuery } from './try-query.ts';
