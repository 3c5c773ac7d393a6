import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { getErrorCode } from '../../util/errors.ts';
import { isDirectory } from '../../util/files.ts';
import { isPathValue } from '../../util/options.ts';
import { isInside, resolveRealPath } from '../../util/paths.ts';
import { findOptionProblem } from '../../util/resolve-options.ts';
import type { Command, RawOptions } from '../command.ts';
import type { ConfigEntry, ConfigFile } from './config-file.ts';

const TRUSTED_SOURCES = 'on the command line, or in a file that --config names';

function findPathProblem(file: ConfigFile, path: string): string | undefined {
  try {
    const [directory, realPath] = [resolveRealPath(dirname(file.path)), resolveRealPath(path)];
    if (!isInside(directory, realPath)) return `${realPath} is outside the directory of this file`;
    return /(^|[/\\])\.git($|[/\\])/i.test(relative(directory, realPath)) ? `${path} is git's own data` : undefined;
  } catch (error) {
    return `${path} cannot be resolved (${getErrorCode(error)})`;
  }
}

function findValueProblem(
  file: ConfigFile,
  { declaration, flagName }: ConfigEntry,
  value: unknown,
): string | undefined {
  const { foundConfigRange: range, foundConfigValue } = declaration;
  if (foundConfigValue !== undefined && value !== foundConfigValue) return `${flagName} must be ${foundConfigValue}`;
  const rangeProblem = range && findOptionProblem({ ...declaration, range, repeatable: false }, value);
  if (rangeProblem) return `${flagName} ${rangeProblem}`;
  return isPathValue(declaration, value) ? findPathProblem(file, value) : undefined;
}

/** The files of a fixture are sent to the model. Those that git ignores are the user's own, not the repository's. */
async function isPrivateFixture(file: ConfigFile, { name, value }: ConfigEntry): Promise<boolean> {
  const directory = String(value);
  if (name !== 'fixture' || !isDirectory(directory) || readdirSync(directory).length === 0) return false;
  const { isIgnoredDirectory } = await import('../../util/git.ts');
  return isIgnoredDirectory(resolveRealPath(dirname(file.path)), resolveRealPath(directory));
}

/** The text of these files is sent to the model. An ignored or hidden file, such as `.env`, is the user's own. */
async function isPrivateContextFile(file: ConfigFile, { name, value }: ConfigEntry): Promise<boolean> {
  if (!['instructions', 'hookText', 'after'].includes(name) || !existsSync(String(value))) return false;
  const path = resolveRealPath(String(value));
  if (/^\.|\.env$/i.test(basename(path))) return true;
  const { isIgnoredDirectory } = await import('../../util/git.ts');
  return isIgnoredDirectory(resolveRealPath(dirname(file.path)), path);
}

/** Whether the command uses the value in its baseline instead of `entry`. */
export function isOverriddenByBaseline(
  file: ConfigFile,
  command: Command,
  flagOptions: RawOptions,
  { declaration }: ConfigEntry,
): boolean {
  return !file.isTrusted && !!command.isGate && declaration.foundConfig === 'baseline' && flagOptions.update !== true;
}

/** Throws a `UserError` if `file` was only found, and the declaration of the option does not allow `entry` there. */
export async function validateEntry(file: ConfigFile, command: Command, entry: ConfigEntry): Promise<void> {
  if (file.isTrusted) return;
  const { declaration, flagName, createError } = entry;
  if (!declaration.foundConfig) throw createError(`--${flagName} can only be set ${TRUSTED_SOURCES}.`);
  if (command.isGate && declaration.foundConfig === 'input')
    throw createError(`--${flagName} selects what ${command.name} tests, so it can only be set ${TRUSTED_SOURCES}.`);
  for (const value of [entry.value].flat()) {
    const problem = findValueProblem(file, entry, value);
    if (problem) throw createError(`${problem}. This value of --${flagName} can only be set ${TRUSTED_SOURCES}.`);
  }
  if (await isPrivateContextFile(file, entry))
    throw createError(
      `${entry.value} is hidden, or git ignores it. This value of --${flagName} can only be set ${TRUSTED_SOURCES}.`,
    );
  if (await isPrivateFixture(file, entry))
    throw createError(`git ignores ${entry.value}. This value of --${flagName} can only be set ${TRUSTED_SOURCES}.`);
}
