import type { CheckResult, ModelCheck } from '../../formats/check.ts';
import type { EvalResult } from '../../formats/evaluation.ts';
import type { ShardableResult } from '../../formats/select.ts';
import { listEvaluations } from '../../formats/select.ts';
import { computeModelTests } from '../../statistics/paired-test.ts';
import { classifyFailure } from '../../statistics/regression-test.ts';
import { sumParallelUsage } from '../../statistics/usage.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import { applyClassification, getCheckStatus, markHalvedRecall, sortFindings } from '../check/index.ts';
import type { ResultFile } from './merge-evaluations.ts';
import { mergeEvaluations } from './merge-evaluations.ts';

/** Each shard assumed that all cases of the other shards were new failures. This reclassifies with the actual count. */
function mergeModelChecks(shards: ModelCheck[], evaluation: EvalResult): ModelCheck {
  const [first] = shards as [ModelCheck];
  const shardFindings = shards.flatMap(({ findings }) => findings);
  const newFailureCount = shardFindings.filter(({ pairs }) => pairs).length;
  const findings = shardFindings.map((finding) => {
    const { pairs, hash_only: isHashOnly } = finding;
    // A shard runs the current state again only if it differs from the baseline's.
    const classification =
      pairs && classifyFailure(pairs, newFailureCount, { hasChanges: pairs.new.length > 0, isHashOnly });
    return classification && classification.kind !== 'undecided'
      ? applyClassification(finding, classification)
      : finding;
  });
  return { ...first, findings: sortFindings(markHalvedRecall(findings, first.baseline_hits)), evaluation };
}

function hashCommand({ result }: ResultFile<ShardableResult>): string {
  const checkInputs = 'limits' in result && [
    result.limits,
    result.models.map((model) => [model.changes, model.project_changes, model.baseline_hits]),
  ];
  return hashJson([result.format, listEvaluations(result).length, checkInputs]);
}

/** Merges the shards of `run-eval` or `check` into the result that one unsharded command would have produced. */
export function mergeResults(files: ResultFile<ShardableResult>[]): ShardableResult {
  const [first] = files;
  if (!first) throw new UserError('There are no results to merge.');
  // If a skill is no longer listed, every shard has the same complete failure, and no runs.
  const isStaticFailure = ({ result }: ResultFile<ShardableResult>) =>
    result.format === 'skill-trigger/check' && result.mode === 'check' && listEvaluations(result).length === 0;
  if (files.every((file) => isStaticFailure(file) && hashCommand(file) === hashCommand(first))) return first.result;
  const mismatch = files.find(
    (file) => hashCommand(file) !== hashCommand(first) || listEvaluations(file.result).length === 0,
  );
  if (mismatch)
    throw new UserError(
      `${mismatch.file}: this is not a shard of the same command, flags and baseline as ${first.file}.`,
    );

  const evaluations = listEvaluations(first.result).map((_, index) =>
    mergeEvaluations(files.map(({ file, result }) => ({ file, result: listEvaluations(result)[index] as EvalResult }))),
  );
  if (first.result.format === 'skill-trigger/eval') return evaluations[0] as EvalResult;
  if (first.result.format === 'skill-trigger/comparison')
    return { ...first.result, models: evaluations, tests: computeModelTests(evaluations) };

  const checks = files.map(({ result }) => result as CheckResult);
  const models = evaluations.map((evaluation, index) =>
    mergeModelChecks(
      checks.flatMap((check) => check.models[index] ?? []),
      evaluation,
    ),
  );
  return {
    ...first.result,
    ...getCheckStatus(models, first.result.limits),
    models,
    spend: sumParallelUsage(checks.flatMap(({ spend }) => spend ?? [])),
    notes: [...new Set(checks.flatMap(({ notes }) => notes))],
  };
}
