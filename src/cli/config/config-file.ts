import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { isHostId } from '../../formats/hosts.ts';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import type { OptionDeclaration } from '../../util/options.ts';
import { getFlagName, isPathValue } from '../../util/options.ts';
import { listAncestors, toDisplayPath } from '../../util/paths.ts';
import { findOptionProblem, validateOptions } from '../../util/resolve-options.ts';
import { suggestNearestName } from '../../util/text/suggest-name.ts';
import type { YamlDocument } from '../../util/yaml.ts';
import { parseYamlDocument } from '../../util/yaml.ts';
import type { Command, RawOptions } from '../command.ts';
import { formatHelpHint } from '../command.ts';
import { COMMANDS } from '../command-registry.ts';
import { COMMON_OPTIONS } from '../options.ts';

const FILE_NAMES = ['skill-trigger.config.yaml', 'skill-trigger.config.yml'];
const MAX_MEGABYTES = 1;
const MAX_QUOTED_LENGTH = 60;

export interface ConfigFile {
  path: string;
  document: YamlDocument;
  /** The user passed the file with `--config`. A file that was only found may have come with an untrusted skill. */
  isTrusted: boolean;
}

/** A valid value of one option in the config file, with its paths resolved. */
export interface ConfigEntry {
  name: string;
  flagName: string;
  declaration: OptionDeclaration;
  value: unknown;
  /** Creates an error with the file and line of the key. */
  createError(message: string): UserError;
}

/** Keyed by option name. */
export type ConfigSection = Map<string, ConfigEntry>;

/** Returns the nearest config file between the working directory and the root of its repository. */
function findConfigFile(): string | undefined {
  const directories = [process.cwd(), ...listAncestors(process.cwd())];
  const rootIndex = directories.findIndex((directory) => existsSync(join(directory, '.git')));
  for (const directory of directories.slice(0, Math.max(rootIndex, 0) + 1)) {
    const files = FILE_NAMES.map((name) => join(directory, name)).filter(existsSync);
    if (files.length > 1)
      throw new UserError(`${files.map(toDisplayPath).join(' and ')}: only one config file is read. Merge them.`);
    if (files[0]) return files[0];
  }
  return undefined;
}

export function openConfigFile({ config }: RawOptions): ConfigFile | undefined {
  // `--no-config` sets the option to false.
  if (config === false) return undefined;
  const path = validateOptions(COMMON_OPTIONS, { config }).config ?? findConfigFile();
  if (!path) return undefined;
  const displayPath = toDisplayPath(resolve(path));
  const document = parseYamlDocument(readText(displayPath, MAX_MEGABYTES), displayPath);
  const truncatedScalar = document.findTruncatedScalar((_, key) => key === 'description' || key === 'query');
  if (truncatedScalar)
    throw document.createError(
      document.getNodeLine(truncatedScalar),
      'YAML reads the text after " #" as a comment. Put the value in quotes.',
    );
  return { path, document, isTrusted: config !== undefined };
}

/** Makes `max-runs`, `--max-runs`, `max_runs` and `maxRuns` equal. */
function normalizeKey(key: string): string {
  return key.replace(/^--/, '').replace(/[-_](\w)/g, (_, letter: string) => letter.toUpperCase());
}

const listOptions = (command: Command) => Object.entries(command.options).filter(([name]) => name !== 'config');

export function findOption(command: Command, key: string): [name: string, declaration: OptionDeclaration] | undefined {
  return listOptions(command).find((option) => normalizeKey(getFlagName(...option)) === normalizeKey(key));
}

/** Resolves a path relative to the directory of the config file, or to the home directory if it starts with `~`. */
function resolveValue(configPath: string, declaration: OptionDeclaration, value: unknown): unknown {
  if (!isPathValue(declaration, value)) return value;
  const [, host = '', path] = declaration.path === 'executable' ? value.split(/^([a-z-]+)=(.+)/s) : [];
  if (isHostId(host)) return `${host}=${resolveValue(configPath, declaration, path)}`;
  const absolutePath = resolve(dirname(configPath), value.replace(/^~(?=$|[/\\])/, homedir));
  if (declaration.path === 'executable') return basename(value) === value ? value : absolutePath;
  return toDisplayPath(absolutePath);
}

export function requireMapping({ document }: ConfigFile, value: unknown, keyPath: string[]): Record<string, unknown> {
  if (value === null || value === undefined) return {};
  if (Object.getPrototypeOf(value) === Object.prototype) return { ...value };
  throw document.createError(keyPath, 'expected a mapping of names to values, such as "model: sonnet".');
}

/** Quotes change the type of a YAML value, which is easy to overlook. */
function explainTypeMismatch({ type }: OptionDeclaration, value: unknown): string {
  if (type === 'string') return ['number', 'boolean'].includes(typeof value) ? '. Put the value in quotes' : '';
  if (typeof value !== 'string') return '';
  return `, without quotes, but is the string ${JSON.stringify(value.slice(0, MAX_QUOTED_LENGTH))}`;
}

/** Returns the options of `command` in one section. The flags of other commands are allowed, and are ignored. */
export function readSection(file: ConfigFile, command: Command, section: unknown, keyPath: string[]): ConfigSection {
  const entries: ConfigSection = new Map();
  const normalizedKeys = new Set<string>();
  for (const [key, value] of Object.entries(requireMapping(file, section, keyPath))) {
    const createError = (message: string) => file.document.createError([...keyPath, key], message);
    const optionOfAnyCommand = [command, ...COMMANDS].map((anyCommand) => findOption(anyCommand, key)).find(Boolean);
    if (!optionOfAnyCommand) {
      const flagNames = COMMANDS.flatMap(listOptions).map((option) => getFlagName(...option));
      const suggestion = suggestNearestName(
        key,
        keyPath.length === 0 ? [...flagNames, 'skills', 'variants'] : flagNames,
      );
      throw createError(`"${key}" is not a flag.${suggestion} ${formatHelpHint(command)}`);
    }
    const flagName = getFlagName(...optionOfAnyCommand);
    if (normalizedKeys.has(normalizeKey(key))) throw createError(`${flagName} is set twice. Keep one.`);
    normalizedKeys.add(normalizeKey(key));

    const option = findOption(command, key);
    if (!option) continue;
    const [name, declaration] = option;
    if (value === null) throw createError(`${flagName} has no value. Set one, or remove the key.`);
    const values = [value].flat();
    const problem = findOptionProblem(declaration, declaration.repeatable ? values : value);
    if (problem) throw createError(`${flagName} ${problem}${explainTypeMismatch(declaration, value)}.`);
    const resolvedValues = values.map((item) => resolveValue(file.path, declaration, item));
    const resolvedValue = declaration.repeatable ? resolvedValues : resolvedValues[0];
    entries.set(name, { name, flagName, declaration, value: resolvedValue, createError });
  }
  return entries;
}
