import { cpSync, lstatSync, mkdirSync, readFileSync, renameSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LifecycleAction, SnapshotChange } from '../../formats/curate.ts';
import { ARCHIVE_DIRECTORY } from '../../skills/archive.ts';
import { findSkillFile, getStats, listChildren, SKILL_FILE } from '../../skills/directories.ts';
import { setFrontMatter } from '../../skills/edit-front-matter.ts';
import type { Skill } from '../../skills/skill.ts';
import { createDirectoryAtomically, isExistingPath } from '../../util/create-directory.ts';
import { createFileError, UserError } from '../../util/errors.ts';
import { writeFileAtomically } from '../../util/files.ts';
import { getLifecycle } from './lifecycle.ts';
import { EXACT_COPY_OPTIONS } from './snapshot-file.ts';

/** Computes the change for `action` without writing anything. Throws a `UserError` if the skill cannot be changed safely. */
export function planChange(skill: Skill, action: LifecycleAction): SnapshotChange {
  const { directory, file, directoryName } = skill;
  if ([directory, file].some((path) => lstatSync(path).isSymbolicLink()))
    throw new UserError('it is a symbolic link, and its target may be in use elsewhere.');
  if (action !== 'archive') {
    const newText = setFrontMatter(readFileSync(file, 'utf8'), getLifecycle(skill).statusKeyPath, action);
    return { dir: directory, newText };
  }
  const archivePath = join(dirname(directory), ARCHIVE_DIRECTORY, directoryName);
  let movedTo = archivePath;
  for (let suffix = 2; isExistingPath(movedTo); suffix++) movedTo = `${archivePath}.${suffix}`;
  return { dir: directory, movedTo };
}

export function applyChange(change: SnapshotChange): void {
  if ('newText' in change) writeFileAtomically(join(change.dir, SKILL_FILE), change.newText);
  else {
    try {
      mkdirSync(dirname(change.movedTo), { recursive: true });
      renameSync(change.dir, change.movedTo);
    } catch (error) {
      throw createFileError(
        error,
        change.dir,
        'cannot be archived',
        'To undo the earlier changes, run curate --restore.',
      );
    }
  }
}

/**
 * Reverts a change, which may not have been applied if `curate` was killed. If that would overwrite a later edit, it
 * changes nothing and returns the reason.
 */
export function revertChange(change: SnapshotChange, backupDirectory: string): string | undefined {
  const directory = change.dir;
  const skillFile = join(directory, SKILL_FILE);
  const originalBytes = readFileSync(join(backupDirectory, SKILL_FILE));
  const currentBytes = findSkillFile(directory) ? readFileSync(skillFile) : undefined;
  if ('newText' in change) {
    if (!currentBytes) return 'it was moved or deleted after the snapshot';
    if (currentBytes.toString() === change.newText) writeFileAtomically(skillFile, originalBytes);
    else if (!currentBytes.equals(originalBytes)) return 'it was edited after the snapshot';
  } else if (isExistingPath(directory)) {
    if (isExistingPath(change.movedTo) || !currentBytes?.equals(originalBytes)) return 'another skill now has its name';
  } else if (getStats(change.movedTo)) {
    renameSync(change.movedTo, directory);
    if (listChildren(dirname(change.movedTo)).length === 0) rmdirSync(dirname(change.movedTo));
  } else createDirectoryAtomically(directory, (path) => cpSync(backupDirectory, path, EXACT_COPY_OPTIONS));
  return undefined;
}
