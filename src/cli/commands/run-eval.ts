import type { TryQueryOptions } from '../../features/run-eval/options.ts';
import { COMPARE_MODELS_OPTIONS, TRY_QUERY_OPTIONS } from '../../features/run-eval/options.ts';
import { UserError } from '../../util/errors.ts';
import { getFlagName, omitOptions, pickOptions } from '../../util/options.ts';
import type { CommandOutput, RawOptions } from '../command.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

/** `--report none` and a negated flag such as `--no-open` request nothing, so they are accepted. */
function validateQueryFlags(flagOptions: RawOptions): void {
  if (flagOptions.query === undefined) return;
  const table = {
    ...omitOptions(COMPARE_MODELS_OPTIONS, 'models', 'hosts'),
    ...omitOptions(RESULTS_OPTIONS, 'verbose'),
  };
  const unusedFlags = Object.entries(table)
    .filter(
      ([name]) =>
        (name === 'evalSet' ? !flagOptions.case : !(name in TRY_QUERY_OPTIONS)) &&
        (flagOptions[name] ?? false) !== false,
    )
    .filter(([name]) => name !== 'report' || flagOptions.report !== 'none')
    .map((option) => `--${getFlagName(...option)}`);
  if (unusedFlags.length > 0)
    throw new UserError(
      `--query makes one run, writes no report, and reads an eval set only with --case. Remove ${unusedFlags.join(', ')}, or put the query in an eval set and remove --query.`,
    );
}

async function runSingleQuery(options: TryQueryOptions): Promise<CommandOutput> {
  const { tryQuery } = await import('../../features/run-eval/index.ts');
  const { formatQueryTrial } = await import('../../reporters/terminal/evaluation.ts');
  const { joinLines } = await import('../../reporters/terminal/layout.ts');
  const { formatTrialHint } = await import('../full-run-hint.ts');
  const { redactResult } = await import('../../formats/redact.ts');
  const result = redactResult(await tryQuery(options));
  const text = joinLines(formatQueryTrial(result), result.pass === false && formatTrialHint(result.run, options));
  return { result, text, exitCode: result.pass === null ? 2 : result.pass ? 0 : 1 };
}

export const runEvalCommand = defineCommand({
  name: 'run-eval',
  description: 'Measure how often each query triggers a skill',
  options: {
    ...COMPARE_MODELS_OPTIONS,
    ...pickOptions(TRY_QUERY_OPTIONS, 'query', 'case', 'expectedSkill', 'forbiddenSkill'),
    ...DRY_RUN_OPTIONS,
    ...RESULTS_OPTIONS,
  },
  positional: 'skillPath',
  examples: [
    'run-eval --skill-path .claude/skills/pdf',
    'run-eval --skill-path skills/pdf --host claude-code --host codex',
    'run-eval --skill-path skills/pdf --query "merge these two scans"',
  ],
  validateFlags: validateQueryFlags,
  async run({ query, case: caseId, expectedSkill, forbiddenSkill, dryRun, models = [], hosts = [], ...options }) {
    if (query !== undefined) {
      if (dryRun || models.length > 1 || hosts.length > 1)
        throw new UserError(
          '--query makes one run, so it cannot be combined with --dry-run or a second --model or --host.',
        );
      return runSingleQuery({
        ...options,
        model: models[0],
        host: hosts[0],
        query,
        case: caseId,
        expectedSkill,
        forbiddenSkill,
      });
    }
    if (caseId !== undefined) throw new UserError('--case requires --query.');
    if (expectedSkill || forbiddenSkill)
      throw new UserError(
        '--expected-skill and --forbidden-skill require --query. Otherwise the labels come from the eval set.',
      );
    const { compareModels, planEval } = await import('../../features/run-eval/index.ts');
    if (dryRun) return createDryRunOutput(await planEval({ ...options, models, hosts }));
    const { createMeasurementOutput } = await import('../command-output.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    return runWithResultsDirectory('run-eval', options, async (onProgress) => {
      const comparison = await compareModels({ ...options, models, hosts, onProgress });
      const isSingle = models.length <= 1 && comparison.models.length === 1;
      return createMeasurementOutput((isSingle && comparison.models[0]) || comparison, options.verbose);
    });
  },
});
