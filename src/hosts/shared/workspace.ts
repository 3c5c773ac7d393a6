import { existsSync, linkSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { EnvironmentSpec } from '../../runner/run-spec.ts';
import { prepareFilePath } from '../../util/file-tree.ts';
import { listAncestors, toRelativePath } from '../../util/paths.ts';
import type { EntryFile, EntryLayout, PersonalLayout } from './entry-layout.ts';
import { installRepository } from './workspace-git.ts';

/** The directories that all runs of one environment share. */
export interface Workspace {
  /** The working directory: `rootDirectory`, or the package of a monorepo that contains the skills under test. */
  directory: string;
  /** The copy of the fixture. */
  rootDirectory: string;
  /** The deny rules of the fixture's project. */
  denyRules: string[];
  /** Keyed by listed name. Paths are relative to `rootDirectory`. */
  entries: Map<string, EntryFile>;
  pluginDirectories: string[];
  /** Set by `--installed`. Each launch writes its own copy, outside the workspace. */
  personal?: PersonalLayout;
}

export interface WorkspaceConventions {
  /** The paths that the host would load from a parent directory of the workspace. */
  inheritedPaths: string[];
  findProjectInstructionFile(workingDirectory: string): string;
}

/** Returns the file that was changed. It is a hard link into the fixture, so it is replaced. */
function addInstructions(file: string, instructions: string): string {
  const ownText = existsSync(file) ? readFileSync(file, 'utf8').trimEnd() : '';
  rmSync(file, { force: true });
  writeFileSync(file, `${ownText && `${ownText}\n\n`}${instructions}\n`);
  return file;
}

export function writeWorkspace(
  temporaryDirectory: string,
  { entries, manifests, installedFiles, personal, workingPath, parentCount }: EntryLayout,
  { inheritedPaths, findProjectInstructionFile }: WorkspaceConventions,
  { fixture, instructions }: Pick<EnvironmentSpec, 'fixture' | 'instructions'>,
): Workspace {
  const outermostDirectory = join(mkdtempSync(join(temporaryDirectory, 'w')), 'project');
  const rootDirectory = join(outermostDirectory, 'project/'.repeat(parentCount), '.');
  const directory = join(rootDirectory, workingPath);
  mkdirSync(directory, { recursive: true });
  if (fixture)
    for (const path of fixture.files) linkSync(join(fixture.copyDirectory, path), prepareFilePath(rootDirectory, path));
  for (const { path, content } of [...entries.values(), ...manifests, ...installedFiles])
    writeFileSync(prepareFilePath(rootDirectory, path), content);
  const addedPaths = installedFiles.map(({ path }) => path);
  if (instructions)
    addedPaths.push(
      toRelativePath(rootDirectory, addInstructions(findProjectInstructionFile(directory), instructions)),
    );

  // The CLI searches parent directories for skills until it finds a repository. An empty repository changes the
  // request, so it is created only if a parent directory has something to inherit.
  const hasInheritedPath = listAncestors(temporaryDirectory).some((parent) =>
    inheritedPaths.some((path) => existsSync(join(parent, path))),
  );
  if (fixture?.git) {
    const entryPaths = [...entries.values()].map(({ path }) => path);
    const maskedPaths = [...(fixture.git.maskedPaths ?? []), ...addedPaths];
    installRepository({ ...fixture.git, maskedPaths }, rootDirectory, outermostDirectory, entryPaths);
  } else if (hasInheritedPath) {
    writeFileSync(prepareFilePath(outermostDirectory, '.git/HEAD'), 'ref: refs/heads/main\n');
    for (const name of ['objects', 'refs']) mkdirSync(join(outermostDirectory, '.git', name));
  }
  return {
    directory,
    rootDirectory,
    entries,
    personal,
    pluginDirectories: manifests.map(({ path }) => join(rootDirectory, posix.dirname(path), '..')),
    denyRules: fixture?.denyRules ?? [],
  };
}
