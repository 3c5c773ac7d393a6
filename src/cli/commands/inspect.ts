import { INSPECT_HOSTS_OPTIONS, INSPECT_OPTIONS, type InspectHostsOptions } from '../../features/inspect/options.ts';
import { DEFAULT_HOST_ID } from '../../formats/hosts.ts';
import { UserError } from '../../util/errors.ts';
import { defineOptions } from '../../util/options.ts';
import { type CommandOutput, defineCommand } from '../command.ts';

/** With `--host all`, a host that is not installed is no error, unless none is. */
async function runHostInspection(options: InspectHostsOptions, isVerbose: boolean): Promise<CommandOutput> {
  const { inspectHosts } = await import('../../features/inspect/index.ts');
  const { formatHostInspection } = await import('../../reporters/terminal/host-inspection.ts');
  const { redactResult } = await import('../../formats/redact.ts');
  const result = redactResult(await inspectHosts(options));
  const hasError =
    result.hosts.every(({ status }) => status !== 'inspected') ||
    result.hosts.some(
      ({ host, status }) => status === 'error' || (status === 'not-installed' && options.hosts?.includes(host)),
    );
  const text = formatHostInspection(result, isVerbose);
  return { result, text, exitCode: hasError ? 2 : result.summary.problems > 0 ? 1 : 0 };
}

export const inspectCommand = defineCommand({
  name: 'inspect',
  description: 'Show the listing entry of each skill and its problems, without a login or tokens',
  options: {
    ...INSPECT_OPTIONS,
    ...INSPECT_HOSTS_OPTIONS,
    ...defineOptions('Output', {
      verbose: { type: 'boolean', description: 'Show every entry in full, and every finding', foundConfig: 'allowed' },
    }),
  },
  positional: 'skillPath',
  examples: ['inspect .claude/skills/pdf', 'inspect --installed --model sonnet', 'inspect skills --host all'],
  async run(options) {
    if (options.hosts?.some((host) => host !== DEFAULT_HOST_ID)) {
      if (options.installed) throw new UserError('--installed inspects only Claude Code. Remove it, or remove --host.');
      return runHostInspection(options, options.verbose ?? false);
    }
    const { inspect } = await import('../../features/inspect/index.ts');
    const { formatInspection } = await import('../../reporters/terminal/inspect.ts');
    const result = await inspect(options);
    const text = formatInspection(result, options.verbose ?? false);
    return { result, text, exitCode: result.summary.problems > 0 ? 1 : 0 };
  },
});
