import { basename, dirname, join } from 'node:path';
import { UserError } from '../util/errors.ts';
import {
  findSkillFile,
  getStats,
  isSkillFileInAnyCase,
  listChildren,
  listSkillFiles,
  SKILL_FILE,
} from './directories.ts';
import { MANIFEST_DIRECTORY } from './manifests.ts';

export const SKILL_PATH_HINT =
  "Specify a skill's directory or its SKILL.md, a plugin, a marketplace, or a directory of skills.";
export const WRONG_CASE_MESSAGE = `Claude Code loads only a file named ${SKILL_FILE}, in uppercase. Rename it.`;

/** Returns one message for each file in `directory` whose name differs from SKILL.md only in case. */
export function listWrongCaseMessages(directory: string): string[] {
  if (findSkillFile(directory)) return [];
  return listChildren(directory)
    .filter((file) => isSkillFileInAnyCase(file) && basename(file) !== SKILL_FILE)
    .map((file) => `${file}: ${WRONG_CASE_MESSAGE}`);
}

/** Creates the error for a `directory` without skills, with the most likely cause. */
export function createNoSkillsError(directory: string): UserError {
  const parents = [directory, join(directory, 'skills'), join(directory, '.claude/skills')];
  const candidates = [directory, ...parents.flatMap(listChildren)];
  const [wrongCaseMessage] = candidates.flatMap(listWrongCaseMessages);
  if (wrongCaseMessage) return new UserError(wrongCaseMessage);
  const [nestedFile] = candidates.flatMap(listSkillFiles);
  if (nestedFile)
    return new UserError(
      `${directory}: no skills here. A subdirectory contains some: try ${dirname(dirname(nestedFile))}.`,
    );
  if (getStats(join(directory, MANIFEST_DIRECTORY)))
    return new UserError(
      `${directory}: its manifest declares no local skill. Check the "source" and "skills" paths in ${MANIFEST_DIRECTORY}; remote plugins are not fetched.`,
    );
  return new UserError(`${directory}: no skills here. ${SKILL_PATH_HINT}`);
}
