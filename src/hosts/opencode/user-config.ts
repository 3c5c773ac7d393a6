import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { listDirectoriesToRepositoryRoot } from '../../skills/directories.ts';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import type { Env } from '../shared/variables.ts';

interface AgentConfig {
  model?: string;
  variant?: string;
}

/** The part of `opencode.json` that selects the provider and the model. */
export interface ProviderConfig {
  model?: string;
  provider?: Record<
    string,
    { api?: string; npm?: string; options?: Record<string, unknown>; models?: Record<string, { cost?: object }> }
  >;
  enabled_providers?: string[];
  disabled_providers?: string[];
  agent?: { build?: AgentConfig };
}

const CONFIG_FILE_NAMES = ['opencode.json', 'opencode.jsonc'];
export const CONFIGURATION_PATHS = ['.opencode', ...CONFIG_FILE_NAMES];
const MAX_FILE_MEGABYTES = 10;
const XDG_DEFAULTS = { CONFIG: '.config', DATA: '.local/share', STATE: '.local/state', CACHE: '.cache' };

/** OpenCode uses the XDG directories on every platform. */
export function getUserDirectory(env: Env, kind: keyof typeof XDG_DEFAULTS): string {
  return resolve(env[`XDG_${kind}_HOME`] || join(getHomeDirectory(env), XDG_DEFAULTS[kind]), 'opencode');
}

function parseConfig(source: string, text: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const config = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return Object(config);
  const line = text.slice(0, error.offset).split('\n').length;
  throw new UserError(`${source}, line ${line}: invalid JSON (${printParseErrorCode(error.error)}). Correct the line.`);
}

function pickProviderConfig(config: ProviderConfig): ProviderConfig {
  const { model, provider, enabled_providers, disabled_providers, agent } = config;
  const build = { model: agent?.build?.model, variant: agent?.build?.variant };
  return { model, provider, enabled_providers, disabled_providers, agent: { build } };
}

/** Replaces `{env:NAME}` and `{file:PATH}`, which OpenCode would resolve against the scratch home directory. */
function expandReferences(config: ProviderConfig, directory: string, env: Env): ProviderConfig {
  const readReference = (path: string) =>
    readText(
      resolve(
        directory,
        path.replace(/^~(?=\/)/, () => getHomeDirectory(env)),
      ),
      MAX_FILE_MEGABYTES,
    ).trim();
  return JSON.parse(JSON.stringify(config), (_key, value) =>
    typeof value === 'string'
      ? value
          .replace(/\{env:([^}]+)\}/g, (_match, name) => env[name] ?? '')
          .replace(/\{file:([^}]+)\}/g, (_match, path) => readReference(path))
      : value,
  );
}

function mergeValues(base: unknown, override: unknown): unknown {
  const isRecord = (value: unknown): value is Record<string, unknown> => value?.constructor === Object;
  if (!isRecord(base) || !isRecord(override)) return override;
  const mergedEntries = Object.entries(override).map(([key, value]) => [key, mergeValues(base[key], value)]);
  return { ...base, ...Object.fromEntries(mergedEntries) };
}

export const getConfiguredModel = ({ agent, model }: ProviderConfig) => agent?.build?.model ?? model;

/** Splits `PROVIDER/MODEL`. The id of the model can contain further slashes. */
export function parseModelName(name: string): { providerID: string; modelID: string } {
  const [providerID = '', ...segments] = name.split('/');
  return { providerID, modelID: segments.join('/') };
}

/** `source` is a path, or the name of a variable. */
export interface ConfigSource {
  source: string;
  config: Record<string, unknown>;
}

const readConfigFiles = (files: string[]): ConfigSource[] =>
  files
    .filter(existsSync)
    .map((source) => ({ source, config: parseConfig(source, readText(source, MAX_FILE_MEGABYTES)) }));

const listConfigFiles = (directory: string | undefined, names = CONFIG_FILE_NAMES) =>
  directory ? names.map((name) => resolve(directory, name)) : [];

/** Reads every source outside a project, lowest precedence first. */
export function readUserSources(env: Env): ConfigSource[] {
  const files = [
    ...listConfigFiles(getUserDirectory(env, 'CONFIG'), ['config.json', ...CONFIG_FILE_NAMES]),
    ...(env.OPENCODE_CONFIG ? [resolve(env.OPENCODE_CONFIG)] : []),
    ...listConfigFiles(join(getHomeDirectory(env), '.opencode')),
    ...listConfigFiles(env.OPENCODE_CONFIG_DIR),
  ];
  const source = 'OPENCODE_CONFIG_CONTENT';
  return [...readConfigFiles(files), { source, config: parseConfig(source, env[source] ?? '') }];
}

/** Returns `path` and its ancestors within its repository, outermost first. */
export function listProjectDirectories(path: string): string[] {
  return listDirectoriesToRepositoryRoot(resolve(path)).toReversed();
}

/** Reads the files that configure OpenCode when it is started at `path`, lowest precedence first. */
export function readProjectSources(path: string): ConfigSource[] {
  const directories = listProjectDirectories(path);
  const configDirectories = [...directories, ...directories.map((directory) => join(directory, '.opencode'))];
  return readConfigFiles(configDirectories.flatMap((directory) => listConfigFiles(directory)));
}

/** Reads the user's providers and model. */
export function readUserConfig(env: Env): ProviderConfig {
  return readUserSources(env)
    .map(({ config, source }) => expandReferences(pickProviderConfig(config), dirname(source), env))
    .reduce<unknown>(mergeValues, {}) as ProviderConfig;
}
