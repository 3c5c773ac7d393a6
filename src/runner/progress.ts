import type { EvalCase } from '../formats/eval-case.ts';
import type { Run, RunPlan, UsageSummary } from '../formats/evaluation.ts';

export type ProgressEvent =
  | ({ type: 'plan' } & RunPlan)
  | { type: 'note'; message: string }
  /** A command with several steps has started the named one. `stage.total` is an upper bound. */
  | { type: 'step'; name: string; message: string; stage?: { completed: number; total: number } }
  /** A run has finished or was read from the cache. `waiting` counts the runs that are queued or active. */
  | ({ type: 'run'; purpose: string; index: number; run: Run; spend: UsageSummary; waiting: number } & EvalCase);
