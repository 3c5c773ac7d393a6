import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findSkillsByPathOrName } from '../../session/installed-selection.ts';
import { findSkillFile, isRepository, listDirectoriesToRepositoryRoot } from '../../skills/directories.ts';
import { readSkill } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { getErrorCode, UserError } from '../../util/errors.ts';

const MAX_SEARCH_DEPTH = 8;
const SKIPPED_DIRECTORIES = ['.git', 'node_modules'];

/** The names of one skill. The first is its listed name. */
export type SkillNames = [listedName: string, ...otherNames: string[]];

const getSkillNames = (skill: Skill): SkillNames => [skill.listedName, skill.directoryName, ...skill.aliases];

/** Returns undefined if `read` fails on an invalid or unreadable file. */
function tryRead<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError || getErrorCode(error)) return undefined;
    throw error;
  }
}

/** Lists the names of the skills at `skillPath` and of their siblings. Returns undefined for an invalid path. */
export function listSkillNames(skillPath: string | string[]): Record<'skills' | 'siblings', SkillNames[]> | undefined {
  const found = tryRead(() => [skillPath].flat().map((path) => findSkillsByPathOrName(path)));
  const listNames = (key: 'skills' | 'siblings') => (found ?? []).flatMap((skills) => skills[key].map(getSkillNames));
  return found && { skills: listNames('skills'), siblings: listNames('siblings') };
}

function searchSkillNames(directory: string, depth: number): string[] {
  const file = tryRead(() => findSkillFile(directory));
  const names = file ? (tryRead(() => getSkillNames(readSkill(file))) ?? [basename(directory)]) : [];
  const entries = depth < MAX_SEARCH_DEPTH ? tryRead(() => readdirSync(directory, { withFileTypes: true })) : [];
  const childNames = (entries ?? [])
    .filter((entry) => (entry.isDirectory() || entry.isSymbolicLink()) && !SKIPPED_DIRECTORIES.includes(entry.name))
    // A link can be a skill's directory, but is not searched further.
    .flatMap((entry) =>
      searchSkillNames(join(directory, entry.name), entry.isDirectory() ? depth + 1 : MAX_SEARCH_DEPTH),
    );
  return [...names, ...childNames];
}

/** Lists the names, without plugin prefixes, of all skills in the repository of the working directory. */
export function listRepositorySkillNames(): string[] {
  return searchSkillNames(listDirectoriesToRepositoryRoot(process.cwd()).find(isRepository) ?? process.cwd(), 0);
}
