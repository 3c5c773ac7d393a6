import { renameSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Restoration, SnapshotChange } from '../../formats/curate.ts';
import { lockState } from '../../session/state-lock.ts';
import { listChildren, SKILL_FILE } from '../../skills/directories.ts';
import { UserError } from '../../util/errors.ts';
import { isInside, toDisplayPath } from '../../util/paths.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { createTemporaryDirectory } from '../../util/temporary-directory.ts';
import { revertChange } from './changes.ts';
import type { RestoreOptions } from './options.ts';
import { RESTORE_OPTIONS } from './options.ts';
import { extractSnapshot, getBackupPath, getSnapshotDirectory } from './snapshot-file.ts';

/** A restored snapshot is renamed to `*.restored.tar.gz`, which this pattern does not match. */
const UNRESTORED_SNAPSHOT_NAME = /^[\dT.-]+Z\.tar\.gz$/;

function restoreSnapshot(file: string, changes: SnapshotChange[], extractedDirectory: string): Restoration {
  const restored: Restoration['restored'] = [];
  const skipped: Restoration['left'] = [];
  for (const [index, change] of changes.entries()) {
    const reason = revertChange(change, getBackupPath(extractedDirectory, index, change));
    if (reason) skipped.push({ dir: toDisplayPath(change.dir), reason });
    else restored.push(toDisplayPath(change.dir));
  }
  const snapshot = file.replace(/\.tar\.gz$/, '.restored.tar.gz');
  renameSync(file, snapshot);
  return { format: 'skill-trigger/restore', version: 1, snapshot, restored, left: skipped };
}

/** Reverts the latest `curate --apply` that has not been reverted and, with `skillPath`, changed a skill under that path. */
export async function restoreSkills(userOptions: RestoreOptions = {}): Promise<Restoration> {
  const options = resolveOptions(RESTORE_OPTIONS, userOptions);
  const { skillPath } = options;
  const isSelected = (change: SnapshotChange) =>
    !skillPath || isInside(resolve(skillPath), join(change.dir, SKILL_FILE));
  using _lock = await lockState(options, 'curate');
  const snapshotDirectory = getSnapshotDirectory(options);
  const files = listChildren(snapshotDirectory).filter((path) => UNRESTORED_SNAPSHOT_NAME.test(basename(path)));
  for (const file of files.reverse()) {
    options.signal?.throwIfAborted();
    await using temporaryDirectory = createTemporaryDirectory();
    const changes = extractSnapshot(file, temporaryDirectory.path);
    if (changes.some(isSelected)) return restoreSnapshot(file, changes, temporaryDirectory.path);
  }
  throw new UserError(
    `${snapshotDirectory}: there is no snapshot left to restore${skillPath ? ` for ${skillPath}` : ''}.`,
  );
}
