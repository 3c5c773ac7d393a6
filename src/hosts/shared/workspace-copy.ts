import { constants } from 'node:fs';
import { copyFile, link, mkdir, mkdtemp, readdir, readlink, symlink } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { isInside } from '../../util/paths.ts';
import { awaitAll } from '../../util/promises.ts';
import { removeDirectory } from '../../util/temporary-directory.ts';
import type { Workspace } from './workspace.ts';

/** Disposal removes the copy. */
export interface WorkspaceCopy extends Workspace, AsyncDisposable {}

type FileCopier = (source: string, target: string) => Promise<void>;

async function copyDirectory(sourceDirectory: string, targetDirectory: string, copier: FileCopier): Promise<void> {
  const entries = await readdir(sourceDirectory, { withFileTypes: true });
  await awaitAll(
    entries.map(async (entry) => {
      const [source, target] = [join(sourceDirectory, entry.name), join(targetDirectory, entry.name)];
      if (entry.isSymbolicLink()) return symlink(await readlink(source), target);
      // A run in the source workspace can create and remove git's lock file at any time.
      if (entry.name === 'index.lock' && source.includes(`${sep}.git${sep}`)) return;
      if (!entry.isDirectory()) return copier(source, target);
      await mkdir(target);
      return copyDirectory(source, target, copier);
    }),
  );
}

/** Returns the directory that contains a workspace and its parents, which can have entries. */
export function getWorkspaceContainer(temporaryDirectory: string, workspaceDirectory: string): string {
  return join(temporaryDirectory, relative(temporaryDirectory, workspaceDirectory).split(sep)[0] as string);
}

async function duplicateWorkspace(
  temporaryDirectory: string,
  workspace: Workspace,
  copier: FileCopier,
): Promise<WorkspaceCopy> {
  const sourceDirectory = getWorkspaceContainer(temporaryDirectory, workspace.rootDirectory);
  const targetDirectory = await mkdtemp(join(temporaryDirectory, 'w'));
  try {
    await copyDirectory(sourceDirectory, targetDirectory, copier);
  } catch (error) {
    await removeDirectory(targetDirectory);
    throw error;
  }
  const relocatePath = (path: string) =>
    isInside(sourceDirectory, path) ? join(targetDirectory, relative(sourceDirectory, path)) : path;
  return {
    ...workspace,
    directory: relocatePath(workspace.directory),
    rootDirectory: relocatePath(workspace.rootDirectory),
    pluginDirectories: workspace.pluginDirectories.map(relocatePath),
    [Symbol.asyncDispose]: () => removeDirectory(targetDirectory),
  };
}

/** Creates a copy that shares no file with `workspace`, so that a process may write to it. */
export function copyWorkspace(temporaryDirectory: string, workspace: Workspace): Promise<WorkspaceCopy> {
  return duplicateWorkspace(temporaryDirectory, workspace, (source, target) =>
    copyFile(source, target, constants.COPYFILE_FICLONE),
  );
}

/** Creates a copy that consists of hard links. A file in it must be removed before it is written. */
export function linkWorkspace(temporaryDirectory: string, workspace: Workspace): Promise<WorkspaceCopy> {
  return duplicateWorkspace(temporaryDirectory, workspace, link);
}
