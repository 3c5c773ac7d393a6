import { existsSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { getHomeDirectory } from '../util/platform.ts';
import type { SkillSource } from './read-skill.ts';

export const SKILL_FILE = 'SKILL.md';

/** Follows links. Returns undefined for a path that is missing or inaccessible. */
export function getStats(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Whether both paths exist and resolve to the same file or directory. */
export function isSameFile(firstPath: string, secondPath: string): boolean {
  if (!getStats(firstPath) || !getStats(secondPath)) return false;
  return realpathSync.native(firstPath) === realpathSync.native(secondPath);
}

/** Keeps the first item for each real path that is not in `excludedFiles`, because a host loads a linked file once. */
export function deduplicateByFile<Item>(
  items: Item[],
  getFile: (item: Item) => string,
  excludedFiles: string[] = [],
): Item[] {
  const visitedPaths = new Set(excludedFiles.map((file) => realpathSync.native(file)));
  return items.filter((item) => {
    const realPath = realpathSync.native(getFile(item));
    return !visitedPaths.has(realPath) && visitedPaths.add(realPath);
  });
}

/** Returns sorted paths. Like Claude Code, it treats an unreadable directory as empty. */
export function listChildren(directory: string): string[] {
  try {
    return readdirSync(directory)
      .sort()
      .map((name) => join(directory, name));
  } catch {
    return [];
  }
}

export function findSkillFile(directory: string): string | undefined {
  const file = join(directory, SKILL_FILE);
  return getStats(file)?.isFile() ? file : undefined;
}

/** Returns the SKILL.md of each direct child of `directory`. Claude Code does not search recursively. */
export function listSkillFiles(directory: string): string[] {
  return listChildren(directory).flatMap((child) => findSkillFile(child) ?? []);
}

/**
 * Lists a `commands` directory recursively. Each subdirectory adds the prefix `name:`, and a directory with a SKILL.md
 * is a single command. `ancestorPaths` detects link cycles.
 */
export function listCommands(directory: string, nameParts: string[] = [], ancestorPaths: string[] = []): SkillSource[] {
  if (!getStats(directory)?.isDirectory()) return [];
  const realPath = realpathSync.native(directory);
  if (ancestorPaths.includes(realPath)) return [];
  const children = listChildren(directory);
  const file = children.find((child) => isSkillFileInAnyCase(child) && getStats(child));
  if (file) return [{ file, command: nameParts.join(':') || basename(directory) }];
  return children.flatMap((child) =>
    child.endsWith('.md') && getStats(child)?.isFile()
      ? { file: child, command: [...nameParts, basename(child, '.md')].join(':') }
      : listCommands(child, [...nameParts, basename(child)], [...ancestorPaths, realPath]),
  );
}

export function isSkillFileInAnyCase(file: string): boolean {
  return basename(file).toLowerCase() === SKILL_FILE.toLowerCase();
}

/** Returns `directory` and its ancestors, nearest first. Ends at the root of the git repository, if there is one. */
export function listDirectoriesToRepositoryRoot(directory: string): string[] {
  const parent = dirname(directory);
  if (isRepository(directory) || parent === directory) return [directory];
  return [directory, ...listDirectoriesToRepositoryRoot(parent)];
}

/** Returns the directories whose `.claude` the host loads, nearest first. Ends at the repository root, or below the home directory. */
export function listProjectDirectories(workingDirectory: string): string[] {
  const directories = listDirectoriesToRepositoryRoot(workingDirectory);
  const homeIndex = directories.findIndex((directory) => isSameFile(directory, getHomeDirectory()));
  return homeIndex < 0 ? directories : directories.slice(0, homeIndex);
}

export function isRepository(directory: string): boolean {
  return existsSync(join(directory, '.git'));
}
