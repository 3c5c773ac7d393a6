import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Draft } from '../../formats/harvest.ts';
import { getStats, isSameFile, SKILL_FILE } from '../../skills/directories.ts';
import type { Skill } from '../../skills/skill.ts';
import { createDirectoryAtomically, isExistingPath } from '../../util/create-directory.ts';
import { UserError } from '../../util/errors.ts';
import { writeFileAtomically } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import { DRAFT_EVAL_SET_PATH } from './draft-skill.ts';

/** The state file stores this hash with a score, which is valid only until one of the two files changes. */
export function hashDraft(directory: string): string {
  const files = [SKILL_FILE, DRAFT_EVAL_SET_PATH].map((path) => join(directory, path));
  return hashJson(files.map((file) => getStats(file)?.isFile() && readFileSync(file, 'utf8')));
}

/** Does nothing if the directory exists, because the user may have edited the draft. */
export function writeDraft(draft: Draft): void {
  if (isExistingPath(draft.dir)) return;
  createDirectoryAtomically(draft.dir, (directory) => {
    for (const [path, content] of Object.entries(draft.files ?? {}))
      writeFileAtomically(join(directory, path), content);
  });
}

/** Returns whether `target` would still contain every file of `source` if that were deleted. A link is not a copy. */
function containsCopy(target: string, source: string): boolean {
  return readdirSync(source, { recursive: true, encoding: 'utf8' }).every((path) => {
    const [file, copy] = [join(source, path), join(target, path)];
    if (!getStats(file)?.isFile()) return true;
    return getStats(copy)?.isFile() && !isSameFile(file, copy) && readFileSync(file).equals(readFileSync(copy));
  });
}

/** Moves a draft into `skillsDirectory`, and returns its new path. Throws if that would overwrite or shadow a skill. */
export function installDraft(draftDirectory: string, skillsDirectory: string, installedSkills: Skill[]): string {
  const name = basename(draftDirectory);
  const target = join(skillsDirectory, name);
  // The copy already exists if an earlier harvest was killed between copying and deleting.
  if (!containsCopy(target, draftDirectory)) {
    const conflictingPath = isExistingPath(target)
      ? target
      : installedSkills.find(({ listedName }) => listedName === name)?.directory;
    if (conflictingPath)
      throw new UserError(
        `${conflictingPath} has the same name, and --install never overwrites or shadows a skill. Install the draft manually under another name.`,
      );
    createDirectoryAtomically(target, (directory) =>
      cpSync(draftDirectory, directory, { recursive: true, verbatimSymlinks: true }),
    );
  }
  rmSync(draftDirectory, { recursive: true });
  return target;
}
