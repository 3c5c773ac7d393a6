import { redactResult } from '../formats/redact.ts';
import type { ReleaseResult } from '../formats/release.ts';
import type { ShardableResult } from '../formats/select.ts';
import { listEvaluations } from '../formats/select.ts';
import { formatCheck } from '../reporters/terminal/check.ts';
import { formatComparison, formatEvaluation } from '../reporters/terminal/evaluation.ts';
import { formatRelease } from '../reporters/terminal/release.ts';
import type { CommandOutput } from './command.ts';

const STATUS_EXIT_CODES = { passed: 0, failed: 1, error: 2 } as const;

/** Creates the output of `pack` and `forge`. */
export function createReleaseOutput(result: ReleaseResult, isVerbose = false): CommandOutput<ReleaseResult> {
  return { result, text: formatRelease(redactResult(result), isVerbose), exitCode: STATUS_EXIT_CODES[result.status] };
}

/** Creates the output of `run-eval`, `check` and their merged shards. */
export function createMeasurementOutput(rawResult: ShardableResult, isVerbose = false): CommandOutput<ShardableResult> {
  const result = redactResult(rawResult);
  if (result.format === 'skill-trigger/check')
    return { result, text: formatCheck(result, isVerbose), exitCode: STATUS_EXIT_CODES[result.status] };
  const summaries = listEvaluations(result).map(({ summary }) => summary);
  return {
    result,
    text: result.format === 'skill-trigger/eval' ? formatEvaluation(result, isVerbose) : formatComparison(result),
    exitCode: summaries.some(({ errored }) => errored > 0) ? 2 : summaries.some(({ failed }) => failed > 0) ? 1 : 0,
  };
}
