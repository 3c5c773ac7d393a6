import { existsSync } from 'node:fs';
import type { Argv } from 'yargs';
import yargs from 'yargs';
import { UserError } from '../util/errors.ts';
import { getFlagName, listOptionsByGroup } from '../util/options.ts';
import { VERSION } from '../util/version.ts';
import type { Command, RawOptions } from './command.ts';
import { formatHelpHint } from './command.ts';
import { COMMAND_GROUPS, COMMANDS } from './command-registry.ts';

const MAX_HELP_WIDTH = 120;
/** The values of these flags are free text, which may start with a dash. */
const TEXT_FLAGS = ['--query', '--description'];

const splitName = ({ name }: Command) => name.split(' ');

function findCommand(args: unknown[]): Command | undefined {
  return COMMANDS.find((command) => splitName(command).every((word, index) => word === args[index]));
}

/** yargs lays out the help text on every parse, which takes longer than parsing, so flags are hidden unless `showsHelp`. */
function registerFlags(parser: Argv, command: Command, showsHelp?: boolean): Argv {
  for (const [name, declaration] of listOptionsByGroup(command.options)) {
    const { type, description, group, repeatable, path } = declaration;
    parser.option(getFlagName(name, declaration), {
      type: type === 'integer' ? 'number' : type,
      description,
      alias: command.flagAliases?.[name] ?? [],
      hidden: !showsHelp,
      group: `${group}:`,
      // Only paths take several values at once, for shell wildcards. In `--model a b`, `b` is a positional argument.
      array: Boolean(repeatable && path),
      requiresArg: type !== 'boolean' && name !== 'config',
      defaultDescription: declaration.defaultDescription ?? JSON.stringify(declaration.default),
    });
  }
  if (showsHelp) for (const example of command.examples) parser.example(`$0 ${example}`, '');
  return parser;
}

/** In an epilogue, yargs aligns and wraps the columns that a tab separates. */
function formatCommandList(heading: string, commands: Command[]): string {
  const nameWidth = Math.max(...COMMANDS.map(({ name }) => name.length));
  return [
    `${heading}:`,
    ...commands.map(({ name, description }) => `  ${name.padEnd(nameWidth)}  \t${description}`),
  ].join('\n');
}

function formatOverview(): string {
  return [
    ...Object.entries(COMMAND_GROUPS).map(([heading, commands]) => formatCommandList(heading, commands)),
    '$0 <command> --help lists the flags of a command.',
    'Exit codes: 0 passed, 1 measured and failed, 2 could not measure, 130 interrupted.',
  ].join('\n\n');
}

/** A command of two words, such as `harvest queries`, is registered as a subcommand of its first word. */
function registerCommands(parser: Argv, commands: Command[], depth = 0): Argv {
  for (const [word = '', group] of Map.groupBy(commands, (command) => splitName(command)[depth])) {
    const leafCommand = group.find((command) => splitName(command).length === depth + 1);
    // `false` hides a command from the list of yargs, which cannot have groups.
    parser.command(word, false, (subparser: Argv, showsHelp?: boolean) => {
      if (leafCommand)
        return registerFlags(
          subparser.usage(`$0 ${leafCommand.name} [options]\n\n${leafCommand.description}`),
          leafCommand,
          showsHelp,
        );
      return registerCommands(
        subparser.usage(`$0 ${word} <command> [options]`).epilogue(formatCommandList('Commands', group)),
        group,
        depth + 1,
      );
    });
  }
  return parser;
}

/** Rewrites `--query "-v fails"` as `--query=-v fails`, because yargs would parse the value as a flag. */
function joinTextValues(args: string[]): string[] {
  const joinedArgs: string[] = [];
  for (const arg of args) {
    const isTextValue = TEXT_FLAGS.includes(joinedArgs.at(-1) ?? '') && !/^--[a-z-]+$/.test(arg);
    joinedArgs.push(isTextValue ? `${joinedArgs.pop()}=${arg}` : arg);
  }
  return joinedArgs;
}

/** yargs would parse `--dry-run=yes` as false, and `--no-max-runs` or `--max-runs=` as 0. */
function rejectAmbiguousFlags(command: Command, args: string[]): void {
  for (const [name, declaration] of Object.entries(command.options)) {
    const flagName = getFlagName(name, declaration);
    const flag = `--${flagName}`;
    const negatedFlag = `--no-${flagName}`;
    const values = args.filter((arg) => arg.startsWith(`${flag}=`)).map((arg) => arg.slice(flag.length + 1));
    if (declaration.type === 'boolean') {
      if (values.some((value) => !/^(true|false)$/.test(value)))
        throw new UserError(`${flag} does not accept a value. Write ${flag} or ${negatedFlag}.`);
    } else if (args.includes(negatedFlag) && name !== 'config') {
      throw new UserError(`${negatedFlag} is not a flag. ${formatHelpHint(command)}`);
    } else if (declaration.type !== 'string' && values.includes('')) {
      throw new UserError(`${flag} must not be empty.`);
    }
  }
}

function explainExtraValues(command: Command, name: string, values: unknown[], positionals: string[]): string {
  if (name !== command.positional || positionals.length === 0) return 'Pass the flag once.';
  // The words of an unquoted query are also positional arguments.
  if (!values.every((value) => existsSync(String(value)))) return 'Put quotes around text with spaces.';
  return `Run the command once for each path${command.options.with ? ', or pass the others as competitors with --with' : ''}.`;
}

function collectOptions(command: Command, flagValues: Record<string, unknown>, positionals: string[]): RawOptions {
  if (positionals.length > 0 && !command.positional)
    throw new UserError(`${command.name} does not accept the argument "${positionals[0]}". ${formatHelpHint(command)}`);
  const options: RawOptions = {};
  for (const [name, declaration] of Object.entries(command.options)) {
    const flagName = getFlagName(name, declaration);
    const values = [flagValues[flagName] ?? [], name === command.positional ? positionals : []].flat();
    if (values.length > 1 && !declaration.repeatable)
      throw new UserError(
        `--${flagName} accepts one value, but received ${values.length}. ${explainExtraValues(command, name, values, positionals)}`,
      );
    if (values.length > 0) options[name] = declaration.repeatable ? values : values[0];
  }
  return options;
}

/** Returns the command and the options that `args` set, or undefined after printing the help or the version. */
export async function parseArguments(args: string[]): Promise<{ command: Command; options: RawOptions } | undefined> {
  const parser = yargs(joinTextValues(args))
    .scriptName('skill-trigger')
    .usage('$0 <command> [options]\n\nMeasure, improve and regression-test how agent skills trigger.')
    .epilogue(formatOverview())
    .parserConfiguration({ 'camel-case-expansion': false, 'dot-notation': false, 'parse-positional-numbers': false })
    .locale('en')
    .version(VERSION)
    .alias('h', 'help')
    .strictOptions()
    .exitProcess(false)
    .wrap(Math.min(process.stdout.columns || MAX_HELP_WIDTH, MAX_HELP_WIDTH))
    .fail((message, error) => {
      throw new UserError(`${message ?? error.message}. ${formatHelpHint(findCommand(args))}`);
    });
  const argv = await registerCommands(parser, COMMANDS).parse();
  if (argv.help || argv.version) return undefined;

  const words = argv._.map(String);
  const command = findCommand(words);
  if (!command) {
    const cause = words.length > 0 ? `"${words.slice(0, 2).join(' ')}" is not a command.\n\n` : '';
    throw new UserError(cause + (await parser.getHelp()));
  }
  rejectAmbiguousFlags(command, args);
  return { command, options: collectOptions(command, argv, words.slice(splitName(command).length)) };
}
