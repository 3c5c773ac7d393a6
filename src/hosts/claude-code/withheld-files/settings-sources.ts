import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { getStats, isSameFile, listDirectoriesToRepositoryRoot } from '../../../skills/directories.ts';
import { UserError } from '../../../util/errors.ts';
import { getHomeDirectory } from '../../../util/platform.ts';
import type { SettingsFile } from '../configuration/settings-files.ts';
import { readSettingsFiles } from '../configuration/settings-files.ts';
import { getConfigDirectory, readSettings } from '../settings.ts';

/** A settings file, as Claude Code reads it when it starts in `workingDirectory`. */
export interface SettingsSource extends SettingsFile {
  workingDirectory: string;
  /** The directory that a rule with one leading slash is relative to. */
  rootDirectory: string;
}

/** A directory in which the user can start Claude Code, with its settings, lowest precedence first. */
export interface StartDirectory {
  directory: string;
  /** Undefined if a settings file of a nested package is invalid. */
  sources?: SettingsSource[];
}

/** A linked worktree also gets the local settings of the main checkout. */
function readMainCheckoutSettings(directory: string): SettingsFile[] {
  const gitFile = join(listDirectoriesToRepositoryRoot(directory).at(-1) ?? directory, '.git');
  const text = getStats(gitFile)?.isFile() ? readFileSync(gitFile, 'utf8') : '';
  const mainCheckout = /^gitdir: (.+)\/\.git\/worktrees\//.exec(text)?.[1];
  const file = mainCheckout && resolve(dirname(gitFile), mainCheckout, '.claude/settings.local.json');
  return file ? [{ file, settings: readSettings(file) }] : [];
}

export function readSources(workingDirectory: string, managedSettings: SettingsFile[]): SettingsSource[] {
  const files = [...readSettingsFiles(workingDirectory), ...readMainCheckoutSettings(workingDirectory)];
  return [...files, ...managedSettings].map((file, index) => ({
    ...file,
    workingDirectory,
    // The first file is the user's.
    rootDirectory: index === 0 ? getConfigDirectory() : workingDirectory,
  }));
}

function listSubdirectories(files: string[]): Set<string> {
  const directories = new Set<string>();
  for (const file of files)
    for (let path = posix.dirname(file); path !== '.' && !directories.has(path); path = posix.dirname(path))
      directories.add(path);
  return directories;
}

/**
 * Returns `directory`, and each directory above or below it that has a `.claude` directory, such as a package of a
 * monorepo. `files` are the relative paths below `directory`.
 */
export function listStartDirectories(
  directory: string,
  files: string[],
  managedSettings: SettingsFile[],
): StartDirectory[] {
  const isProject = (path: string) =>
    existsSync(join(path, '.claude')) && !isSameFile(path, getHomeDirectory(process.env));
  const ancestors = listDirectoriesToRepositoryRoot(directory).slice(1).filter(isProject);
  const packages = [...listSubdirectories(files)].map((path) => join(directory, path)).filter(isProject);
  const readStartDirectory = (path: string) => ({ directory: path, sources: readSources(path, managedSettings) });
  return [
    ...[directory, ...ancestors].map(readStartDirectory),
    ...packages.map((path) => {
      try {
        return readStartDirectory(path);
      } catch (error) {
        // Templates and test data contain invalid settings, and must not prevent measuring the project.
        if (error instanceof UserError) return { directory: path };
        throw error;
      }
    }),
  ];
}
