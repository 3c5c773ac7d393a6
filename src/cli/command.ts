import type { ReleaseEvent } from '../features/pack/options.ts';
import type { ProgressEvent } from '../features/run-eval/options.ts';
import type { OptionTable, OptionValues } from '../util/options.ts';
import { COMMON_OPTIONS } from './options.ts';

/** What every command receives in addition to its options. */
export interface CommandContext {
  signal: AbortSignal;
  onProgress(event: ProgressEvent): void;
}

export interface CommandOutput<Result = unknown> {
  /** Printed to stdout as JSON. */
  result: Result;
  /** Printed to stderr. */
  text: string;
  exitCode: 0 | 1 | 2;
  /** The absolute paths of the HTML report and the JSON result, if they were written. */
  files?: { report?: string; result: string };
  /** For `--summary`, if the next command cannot be derived from `result`. */
  nextCommand?: string;
  /** Why an output file could not be written. */
  writeError?: string;
}

interface CommandDefinition<Table extends OptionTable> {
  name: string;
  description: string;
  options: Table;
  /** The keys of a section under `variants` in the config file. The command receives the sections as `variants`. */
  variantOptions?: OptionTable;
  /** Other flags for an option, by option name. They are not keys of the config file. */
  flagAliases?: Record<string, string[]>;
  /** The option that positional arguments set. */
  positional?: keyof NoInfer<Table> & string;
  /** The command gates commits against a baseline, so a config file in the commit must not weaken it. */
  isGate?: boolean;
  examples: string[];
  /** Throws a `UserError` for flags that conflict. It receives no values of the config file, which are only defaults. */
  validateFlags?(flagOptions: RawOptions): void;
  /** Imports the code that it needs dynamically, so that `--help` and the other commands do not load it. */
  run(options: OptionValues<Table> & CommandContext): Promise<CommandOutput>;
}

/** Option values from the command line or the config file, keyed by option name and not yet validated. */
export type RawOptions = Record<string, unknown>;

export interface Command extends Omit<CommandDefinition<OptionTable>, 'run'> {
  run(rawOptions: RawOptions, context: CommandContext): Promise<CommandOutput>;
}

export function defineCommand<Table extends OptionTable>(definition: CommandDefinition<Table>): Command {
  return {
    ...definition,
    options: { ...definition.options, ...COMMON_OPTIONS },
    async run(rawOptions, context) {
      // Defaults are left to the feature, which may need to know whether the user has set an option.
      const { validateOptions } = await import('../util/resolve-options.ts');
      const { validateReportFiles } = await import('./report-files.ts');
      const options = validateOptions(definition.options, rawOptions);
      validateReportFiles(definition.options, rawOptions);
      return definition.run({ ...options, ...context });
    },
  };
}

export function createDryRunOutput(plan: unknown): CommandOutput {
  return { result: plan, text: 'Dry run: no tokens were used.', exitCode: 0 };
}

/** Adapts `onProgress` for the dry run of `pack` or `forge`, which has no results directory. */
export function omitDirectoryEvent({ onProgress }: CommandContext): (event: ReleaseEvent) => void {
  return (event) => (event.type === 'folder' ? undefined : onProgress(event));
}

export function formatHelpHint(command: Command | undefined): string {
  return `See skill-trigger ${command ? `${command.name} ` : ''}--help.`;
}
