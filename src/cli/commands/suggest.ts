import { SUGGEST_OPTIONS } from '../../features/suggest/options.ts';
import { omitOptions } from '../../util/options.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS } from '../options.ts';

export const suggestCommand = defineCommand({
  name: 'suggest',
  description: 'Generate queries with a model, for one skill or for each skill that has no eval set',
  options: { ...omitOptions(SUGGEST_OPTIONS, 'maxTurns', 'fullRun', 'maxRuns'), ...DRY_RUN_OPTIONS },
  positional: 'skillPath',
  examples: ['suggest .claude/skills/pdf', 'suggest skills/pdf --positives 0 --negatives 5', 'suggest .'],
  async run(options) {
    const { formatFilterArguments, planSuggestions, suggest } = await import('../../features/suggest/index.ts');
    if (options.dryRun) return createDryRunOutput(await planSuggestions(options));
    const { formatSuggestions } = await import('../../reporters/terminal/suggest.ts');
    const { formatCommand } = await import('../../util/text/shell-quote.ts');
    const result = await suggest(options);
    const skillPath = options.skillPath ?? SUGGEST_OPTIONS.skillPath.default;
    const evalSetArguments = options.evalSet?.[0] ? ['--eval-set', options.evalSet[0]] : [];
    const inputArguments = [skillPath, ...formatFilterArguments(options), ...evalSetArguments];
    const reviewArguments = result.skills?.length === 0 ? undefined : inputArguments;
    const evalArguments = [
      ...inputArguments,
      ...(options.with ?? []).flatMap((path) => ['--with', path]),
      ...(options.alone ? ['--alone'] : []),
      ...(result.simulated ? ['--offline'] : []),
    ];
    const exitCode = result.stopped ? 2 : (result.skills ?? result.added).length > 0 ? 0 : 1;
    const nextCommand =
      exitCode === 0 ? reviewArguments && formatCommand('skill-trigger', 'review', ...reviewArguments) : undefined;
    return { result, text: formatSuggestions(result, { reviewArguments, evalArguments }), exitCode, nextCommand };
  },
});
