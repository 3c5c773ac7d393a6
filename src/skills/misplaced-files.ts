import { accessSync, constants } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { InspectFinding } from '../formats/inspect.ts';
import { toDisplayPath } from '../util/paths.ts';
import { findSkillFile, getStats, listChildren, SKILL_FILE } from './directories.ts';
import { WRONG_CASE_MESSAGE } from './discovery-errors.ts';
import { createProblem } from './findings.ts';
import { splitFrontMatter } from './front-matter.ts';
import { readSkillText } from './read-skill.ts';

const MAX_DEPTH = 4;
const SIMILAR_FILE_NAME = /^skills?(\.(mdx?|mdc|markdown|txt|ya?ml|json))+$/i;
const SKILL_LIKE_EXTENSION = /\.(mdx?|mdc|markdown|txt|ya?ml)$/i;
const IGNORED_DIRECTORY_NAME = /^(\.|node_modules$)/;

const isNamedSkills = (directory: string) => basename(directory) === 'skills';

/** Lists the descendants that can be a skill. It does not descend into a skill, whose files are its own resources. */
function listSubdirectories(directory: string, predicate: (directory: string) => boolean, depth = 1): string[] {
  return listChildren(directory)
    .filter((child) => !IGNORED_DIRECTORY_NAME.test(basename(child)) && !getStats(child)?.isFile() && predicate(child))
    .flatMap((child) => [
      child,
      ...(depth < MAX_DEPTH && !findSkillFile(child) ? listSubdirectories(child, predicate, depth + 1) : []),
    ]);
}

export function findNestedSkillFiles(directory: string): string[] {
  return listSubdirectories(directory, () => true).flatMap((subdirectory) => findSkillFile(subdirectory) ?? []);
}

export function createTooDeepProblem(file: string, rootDirectory: string): InspectFinding {
  const message = `Claude Code searches only one level deep. Move the skill's directory directly under ${toDisplayPath(rootDirectory)}.`;
  return createProblem('too-deep', { file }, message);
}

function checkReadAccess(file: string): InspectFinding[] {
  try {
    accessSync(file, constants.R_OK);
    return [];
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const remedy = code === 'EACCES' ? 'Check its permissions.' : 'If it is a link, fix or remove it.';
    return [createProblem('unreadable', { file }, `Cannot be read (${code}). ${remedy}`)];
  }
}

/** Reports why `directory`, which is expected to be a skill, has no loadable SKILL.md. */
export function findMisnamedSkillFiles(directory: string): InspectFinding[] {
  const accessProblems = checkReadAccess(directory);
  if (accessProblems.length > 0) return accessProblems;
  return listChildren(directory)
    .filter((file) => SIMILAR_FILE_NAME.test(basename(file)))
    .flatMap((file) =>
      basename(file) === SKILL_FILE ? checkReadAccess(file) : createProblem('misnamed', { file }, WRONG_CASE_MESSAGE),
    );
}

function hasDescription(file: string): boolean {
  try {
    const text = readSkillText(file);
    return /\.ya?ml$/i.test(file) ? /^description:/m.test(text) : 'description' in splitFrontMatter(text).frontMatter;
  } catch {
    return false;
  }
}

/** Reports a Markdown or YAML file that has a description and is a direct child of a `skills` directory. */
function checkTopLevelFile(file: string): InspectFinding[] {
  if (!SKILL_LIKE_EXTENSION.test(file) || /^(readme|index)\b/i.test(basename(file)) || !hasDescription(file)) return [];
  const message = `A skill needs its own directory. Move this file to ${join('NAME', SKILL_FILE)}.`;
  return [createProblem('misnamed', { file }, message)];
}

/** Reports the files under `rootDirectory` that look like skills, but are in none of `loadedDirectories`. */
export function findMisplacedSkillFiles(rootDirectory: string, loadedDirectories: Set<string>): InspectFinding[] {
  // Unless the root is itself named `skills`, a descendant with that name is a separate skill collection.
  const shouldSearch = (directory: string) =>
    !loadedDirectories.has(directory) && (isNamedSkills(rootDirectory) || !isNamedSkills(directory));
  const findings = listSubdirectories(rootDirectory, shouldSearch).flatMap((directory) => {
    const file = findSkillFile(directory);
    if (dirname(directory) === rootDirectory) return file ? [] : findMisnamedSkillFiles(directory);
    return file ? [createTooDeepProblem(file, rootDirectory)] : [];
  });
  return [...findings, ...(isNamedSkills(rootDirectory) ? listChildren(rootDirectory).flatMap(checkTopLevelFile) : [])];
}
