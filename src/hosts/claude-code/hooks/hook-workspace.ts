import { constants, existsSync } from 'node:fs';
import { copyFile, cp, mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import type { EnvironmentSpec } from '../../../runner/run-spec.ts';
import { getStats, isSameFile } from '../../../skills/directories.ts';
import { isInside, listAncestors } from '../../../util/paths.ts';
import type { Workspace } from '../../shared/workspace.ts';
import { copyWorkspace, type WorkspaceCopy } from '../../shared/workspace-copy.ts';
import { getConfigDirectory } from '../settings.ts';

/** Installed packages are too large to copy for each query, so they are linked. */
const DEPENDENCY_DIRECTORIES = ['node_modules', '.venv'];
/** Tools write to directories such as `node_modules/.cache`, so a link would let those writes reach the project. */
const CACHE_DIRECTORY = /^\.(?!(bin|pnpm|bun|deno|store)$)/;

/** Links each subdirectory. An ignore rule such as `node_modules/` would not match a link to the whole directory. */
async function linkDirectory(source: string, target: string): Promise<void> {
  if (!getStats(source)?.isDirectory() || existsSync(target)) return;
  await mkdir(target, { recursive: true });
  for (const name of await readdir(source)) {
    const stats = getStats(join(source, name));
    if (stats?.isDirectory() && !CACHE_DIRECTORY.test(name))
      await symlink(join(source, name), join(target, name), 'junction');
    else if (stats?.isFile()) await copyFile(join(source, name), join(target, name));
  }
}

/**
 * Links are copied as their targets, so that a write through one cannot reach the user's files. A link to one of its own
 * ancestors would be copied without end, so it leads to that ancestor's copy, or is omitted outside `projectDirectory`.
 */
async function copyConfiguration(
  sourceDirectory: string,
  targetDirectory: string,
  projectDirectory: string,
): Promise<void> {
  if (!existsSync(sourceDirectory) || isSameFile(sourceDirectory, getConfigDirectory())) return;
  await cp(sourceDirectory, targetDirectory, {
    recursive: true,
    dereference: true,
    mode: constants.COPYFILE_FICLONE,
    async filter(source, target) {
      const stats = getStats(source);
      if (!stats || source === join(sourceDirectory, 'worktrees')) return false;
      const ancestor = stats.isDirectory() && listAncestors(source).find((path) => isSameFile(path, source));
      if (ancestor) {
        await rm(target, { recursive: true, force: true });
        if (isInside(projectDirectory, ancestor))
          await symlink(join(target, relative(source, ancestor)), target, 'junction');
        return false;
      }
      if (!DEPENDENCY_DIRECTORIES.includes(basename(source))) return stats.isFile() || stats.isDirectory();
      await linkDirectory(source, target);
      return false;
    },
  });
  // The workspace's repository lacks these files, and a hook that prints `git status` must not show them as new.
  await writeFile(join(targetDirectory, '.gitignore'), '*\n');
}

/**
 * Creates the private copy in which the prompt hooks of one case run. It has the project's own `.claude` directory
 * instead of the entries, so hooks find their scripts, and their input is the same for every candidate description.
 */
export async function createHookWorkspace(
  temporaryDirectory: string,
  workspace: Workspace,
  { project }: EnvironmentSpec,
): Promise<WorkspaceCopy> {
  await using resources = new AsyncDisposableStack();
  const copy = resources.use(await copyWorkspace(temporaryDirectory, workspace));
  const { rootDirectory } = copy;
  for (const { path } of copy.entries.values()) await rm(join(rootDirectory, path), { force: true });
  if (project) {
    for (const path of new Set(['', relative(project.rootDirectory, project.workingDirectory)])) {
      const [source, target] = [join(project.rootDirectory, path), join(rootDirectory, path)];
      await copyConfiguration(join(source, '.claude'), join(target, '.claude'), project.rootDirectory);
      for (const name of DEPENDENCY_DIRECTORIES) await linkDirectory(join(source, name), join(target, name));
    }
  }
  resources.move();
  return copy;
}
