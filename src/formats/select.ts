// Import only types from the result formats here, so that using a selector does not build their schemas.

import type { CheckResult, Finding, ModelCheck } from './check.ts';
import type { Diagnosis } from './diagnosis.ts';
import { getCaseId } from './eval-case.ts';
import type { Comparison, EvalResult, QueryResult } from './evaluation.ts';
import type { LoopResult } from './loop.ts';
import type { ReleaseResult, Verification } from './release.ts';
import type { CreatorEval, CreatorLoop } from './skill-creator.ts';
import type { VariantComparison } from './variant-comparison.ts';

/** A result that `--shard` can split. */
export type ShardableResult = EvalResult | Comparison | CheckResult;
/** The contents of a `results.json` that skill-trigger wrote. */
export type OwnResult = ShardableResult | LoopResult | ReleaseResult | Diagnosis | VariantComparison;
/** Any result that `readResult` accepts. */
export type SavedResult = OwnResult | CreatorEval | CreatorLoop;

export function isShardableResult(result: SavedResult): result is ShardableResult {
  return ['skill-trigger/eval', 'skill-trigger/comparison', 'skill-trigger/check'].includes(result.format);
}

/** Returns one evaluation for each model. A `check --frozen` result has none. */
export function listEvaluations(result: ShardableResult): EvalResult[] {
  if (result.format === 'skill-trigger/eval') return [result];
  return result.format === 'skill-trigger/comparison'
    ? result.models
    : result.models.flatMap(({ evaluation }) => evaluation ?? []);
}

/** Returns the verifications in order of execution. The last one determined `result.status`. */
export function listVerifications(result: ReleaseResult): Verification[] {
  return result.format === 'skill-trigger/pack'
    ? [result.verification]
    : result.attempts.map(({ verification }) => verification);
}

/** Whether `--changed` left queries out of the evaluation, so that its scores are not those of the eval set. */
export function isPartialCheck({ scope }: ModelCheck): boolean {
  return scope !== undefined && scope.measured_queries < scope.total_queries;
}

/** Whether the finding makes `check` fail. */
export function isBlockingFinding({ kind, halves_recall }: Finding, limits: CheckResult['limits']): boolean {
  return (
    kind === 'regression' ||
    kind === 'new-failing' ||
    (kind === 'drift' && (halves_recall ?? limits.fail_on_drift ?? false))
  );
}

/** Returns one result per case for the best description. A failure in any measurement takes precedence over a pass. */
export function getLastResults({ history, best_iteration, confirmation, final_set }: LoopResult): QueryResult[] {
  const best = history[best_iteration - 1];
  const measurements = [best?.train_results, best?.test_results, confirmation?.best.results, final_set?.best.results];
  const results = measurements.flatMap((measurement) => measurement ?? []);
  const passesFirst = [...results.filter(({ pass }) => pass), ...results.filter(({ pass }) => !pass)];
  return [...new Map(passesFirst.map((result) => [getCaseId(result), result])).values()];
}
