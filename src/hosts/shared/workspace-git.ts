import {
  appendFileSync,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { execaSync } from 'execa';
import type { FixtureGit } from '../../runner/run-spec.ts';
import { prepareFilePath } from '../../util/file-tree.ts';
import { isolateGitVariables, splitPaths } from '../../util/git.ts';
import { toRelativePath } from '../../util/paths.ts';

const PACK_FILE = /[\\/]\.git[\\/]objects[\\/]pack[\\/]/;
const WORKTREE_FILES = ['index', 'MERGE_HEAD', 'logs'];
const ENTRY_PARENT = /^(?!\.\.\/)(.*\/)?\.(claude|agents)(?=\/(skills|commands)\/)/;

/** Each workspace has its own index and refs. Git never modifies a pack, so packs are linked. */
function copyRepositories(sourceDirectory: string, rootDirectory: string): void {
  for (const entry of readdirSync(sourceDirectory, { recursive: true, withFileTypes: true })) {
    const source = join(entry.parentPath, entry.name);
    const path = relative(sourceDirectory, source);
    if (entry.isDirectory()) mkdirSync(join(rootDirectory, path), { recursive: true });
    else (PACK_FILE.test(source) ? linkSync : copyFileSync)(source, prepareFilePath(rootDirectory, path));
  }
}

/**
 * Ignores entries from their own `.claude` or `.agents` directory, because the project's `.gitignore` takes precedence over
 * `info/exclude` and often has a rule such as `!.claude/skills/`.
 */
function ignoreEntries(rootDirectory: string, entryPaths: string[]): void {
  for (const directory of new Set(entryPaths.flatMap((path) => ENTRY_PARENT.exec(path)?.[0] ?? [])))
    writeFileSync(prepareFilePath(rootDirectory, `${directory}/.gitignore`), '/.gitignore\n/skills/\n/commands/\n');
}

/** Keeps git from reporting `paths` as modified, deleted or untracked. */
function maskPaths(rootDirectory: string, paths: string[]): void {
  if (paths.length === 0) return;
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}\n`);
  appendFileSync(join(rootDirectory, '.git/info/exclude'), patterns.join(''));
  const options = { cwd: dirname(rootDirectory), env: isolateGitVariables(process.env), extendEnv: false };
  const { stdout } = execaSync('git', ['-C', rootDirectory, 'ls-files', '-z', '--stage'], options);
  // The flag cannot be set on a side of a conflict.
  const trackedPaths = new Set(splitPaths(stdout).map((record) => /^\d+ \w+ 0\t(.*)/s.exec(record)?.[1]));
  const input = paths.filter((path) => trackedPaths.has(path)).join('\0');
  execaSync('git', ['-C', rootDirectory, 'update-index', '--skip-worktree', '-z', '--stdin'], { ...options, input });
}

/** The CLI searches for skills only up to the directory that has `.git`, so it must be above the outermost entry. */
function moveGitDirectory(rootDirectory: string, outermostDirectory: string): void {
  const gitDirectory = join(outermostDirectory, '.git');
  renameSync(join(rootDirectory, '.git'), gitDirectory);
  const workTree = toRelativePath(gitDirectory, rootDirectory);
  appendFileSync(join(gitDirectory, 'config'), `[core]\n\tworktree = ${workTree}\n`);
}

/** The CLI adds instructions in a linked worktree. All paths are relative, so that a copy of the workspace is independent. */
function convertToLinkedWorktree(rootDirectory: string): void {
  const commonDirectory = prepareFilePath(dirname(rootDirectory), 'main/.git');
  const gitDirectory = join(commonDirectory, 'worktrees/project');
  renameSync(join(rootDirectory, '.git'), commonDirectory);
  renameSync(join(commonDirectory, 'HEAD'), prepareFilePath(gitDirectory, 'HEAD'));
  for (const name of WORKTREE_FILES.filter((name) => existsSync(join(commonDirectory, name))))
    renameSync(join(commonDirectory, name), join(gitDirectory, name));
  writeFileSync(join(commonDirectory, 'HEAD'), 'ref: refs/heads/main\n');
  writeFileSync(join(gitDirectory, 'commondir'), '../..\n');
  writeFileSync(join(gitDirectory, 'gitdir'), '../../../../project/.git\n');
  writeFileSync(join(rootDirectory, '.git'), 'gitdir: ../main/.git/worktrees/project\n');
}

/**
 * Makes `rootDirectory` a repository, in which neither `entryPaths` nor `git.maskedPaths` show as changes.
 * `outermostDirectory` is `rootDirectory`, or an ancestor that has entries.
 */
export function installRepository(
  git: FixtureGit,
  rootDirectory: string,
  outermostDirectory: string,
  entryPaths: string[],
): void {
  copyRepositories(git.directory, rootDirectory);
  ignoreEntries(rootDirectory, entryPaths);
  maskPaths(rootDirectory, git.maskedPaths?.filter((path) => !path.startsWith('../')) ?? []);
  if (outermostDirectory !== rootDirectory) moveGitDirectory(rootDirectory, outermostDirectory);
  else if (git.isLinkedWorktree) convertToLinkedWorktree(rootDirectory);
}
