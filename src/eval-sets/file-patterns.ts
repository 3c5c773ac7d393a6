import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findSkillFile, getStats } from '../skills/directories.ts';
import { compareText } from '../util/collections.ts';
import { toDisplayPath } from '../util/paths.ts';
import { isEvalSetBelow } from './find-eval-sets.ts';
import { getFileFormat } from './parse-file.ts';

const SKILL_PLACEHOLDER = '{skill}';
const MAX_SEARCH_DEPTH = 4;
const MAX_SEARCHED_DIRECTORIES = 5000;
const SKIPPED_DIRECTORY = /^(\.git|node_modules|reports)$/;

export const isFilePattern = (file: string) => file.includes(SKILL_PLACEHOLDER);

export function expandFilePattern(pattern: string, directoryName: string): string {
  return pattern.split(SKILL_PLACEHOLDER).join(directoryName);
}

/** Lists files breadth first, without those inside a skill. Does not follow links. */
function* listNearbyFiles(rootDirectory: string): Generator<string> {
  const queue = [{ directory: rootDirectory, depth: 0 }];
  for (const { directory, depth } of queue.values().take(MAX_SEARCHED_DIRECTORIES)) {
    if (findSkillFile(directory)) continue;
    try {
      for (const entry of readdirSync(directory, { withFileTypes: true })) {
        const path = join(directory, entry.name);
        if (entry.isFile()) yield path;
        else if (entry.isDirectory() && depth < MAX_SEARCH_DEPTH && !SKIPPED_DIRECTORY.test(entry.name))
          queue.push({ directory: path, depth: depth + 1 });
      }
    } catch {
      // An unreadable directory is treated as empty.
    }
  }
}

/** Returns the path of `file` with the placeholder for the skill that its name or its directory contains. */
function toFilePattern(file: string, directoryNames: Set<string>): string | undefined {
  const directory = dirname(file);
  const stem = basename(file).split('.')[0] ?? '';
  if (directoryNames.has(stem)) return join(directory, SKILL_PLACEHOLDER + basename(file).slice(stem.length));
  if (directoryNames.has(basename(directory))) return join(dirname(directory), SKILL_PLACEHOLDER, basename(file));
  return undefined;
}

/** Finds the `--eval-set` pattern that matches the most eval sets below `rootDirectory`, for skills in `directoryNames`. */
export function detectFilePattern(rootDirectory: string, directoryNames: string[]): string | undefined {
  if (directoryNames.length === 0 || !getStats(rootDirectory)?.isDirectory()) return undefined;
  const names = new Set(directoryNames);
  const patterns = [...listNearbyFiles(rootDirectory)].flatMap((file) => {
    const pattern = getFileFormat(file) && toFilePattern(file, names);
    return pattern && [dirname(file), join(file, '../..')].some((directory) => isEvalSetBelow(file, directory))
      ? pattern
      : [];
  });
  const [pattern] = [...Map.groupBy(patterns, (text) => text)]
    .sort(([a, aFiles], [b, bFiles]) => bFiles.length - aFiles.length || compareText(a, b))
    .map(([text]) => text);
  return pattern && toDisplayPath(pattern);
}
