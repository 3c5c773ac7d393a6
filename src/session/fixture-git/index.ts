import { existsSync, mkdirSync, mkdtempSync, readFileSync, utimesSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { FixtureGit } from '../../runner/run-spec.ts';
import { isRepository, listDirectoriesToRepositoryRoot } from '../../skills/directories.ts';
import { createGitRunner, isIgnoredDirectory, isInWorkTree } from '../../util/git.ts';
import { hashJson } from '../../util/hash.ts';
import type { FileAccess, RepositoryScope } from './select-contents.ts';
import { readFileMode, selectContents } from './select-contents.ts';
import { isLinkedWorktree, readSourceRepository, SUBMODULE_MODE } from './source-repository.ts';
import type { BlobSource, WrittenRepository } from './write-repository.ts';
import { FIXED_TIME_SECONDS, hashBlob, writeRepository } from './write-repository.ts';

const CLEAN_HISTORY = { branchRef: 'refs/heads/main', subjects: ['Initial commit'], baseRefs: new Map() };
const READ_FAILURE = 'git cannot read the repository';

export type FixtureScope = Omit<RepositoryScope, 'nestedHeads'>;

export interface BuiltRepository {
  git: FixtureGit;
  hash: string;
}

/** Git compares whole seconds. With a time in the past, it detects every later write that keeps a file's size. */
function resetFileTimes(copyDirectory: string, paths: Iterable<string>): void {
  for (const path of paths) utimesSync(join(copyDirectory, path), FIXED_TIME_SECONDS, FIXED_TIME_SECONDS);
}

/** Commits all `paths` on a fixed branch. Nested repositories become plain directories, and no attribute converts a file. */
export async function buildCleanRepository(
  copyDirectory: string,
  paths: string[],
  temporaryDirectory: string,
  cachedContents = new Map<string, Buffer>(),
): Promise<BuiltRepository> {
  resetFileTimes(copyDirectory, paths);
  const blobs = new Map<string, BlobSource>();
  const entries = paths.map((path) => {
    const file = join(copyDirectory, path);
    const objectId = hashBlob(cachedContents.get(file) ?? readFileSync(file));
    blobs.set(objectId, cachedContents.get(file) ?? file);
    return { path, mode: readFileMode(file), objectId, stage: 0 };
  });
  const directory = mkdtempSync(join(temporaryDirectory, 'repository'));
  const { hash } = await writeRepository(join(directory, '.git'), copyDirectory, {
    history: CLEAN_HISTORY,
    settings: [['core.filemode', 'false']],
    attributes: '-filter -text -ident -working-tree-encoding',
    headEntries: entries,
    indexEntries: entries,
    blobs,
  });
  return { git: { directory, isClean: true, isLinkedWorktree: false }, hash };
}

/** Groups the copied files by the outermost nested repository that contains them, or else under `.`. */
function groupByRepository({ directory, copiedFiles }: FixtureScope) {
  const repositoryByDirectory = new Map([['.', '.']]);
  const findRepository = (path: string): string =>
    repositoryByDirectory.getOrInsertComputed(path, () => {
      const outerRepository = findRepository(posix.dirname(path));
      return outerRepository === '.' && isRepository(join(directory, path)) ? path : outerRepository;
    });
  return Map.groupBy(copiedFiles, ([path]) => findRepository(posix.dirname(path)));
}

function createNestedScope(scope: FixtureScope, path: string, files: Iterable<[string, FileAccess]>) {
  const removePrefix = (entries: typeof files) =>
    new Map([...entries].map(([file, access]) => [file.slice(path.length + 1), access]));
  return {
    directory: join(scope.directory, path),
    copyDirectory: join(scope.copyDirectory, path),
    copiedFiles: removePrefix(files),
    cachedContents: scope.cachedContents,
    classifyPaths: (paths) => removePrefix(scope.classifyPaths(paths.map((file) => `${path}/${file}`))),
    revealsLabels: (file, content) => scope.revealsLabels(`${path}/${file}`, content),
  } satisfies FixtureScope;
}

async function buildRepository(
  scope: FixtureScope,
  outputDirectory: string,
  temporaryDirectory: string,
): Promise<WrittenRepository & { sourceId?: string }> {
  const filesByRepository = groupByRepository(scope);
  const copiedFiles = new Map(filesByRepository.get('.'));
  const nestedHeads = new Map<string, WrittenRepository & { sourceId?: string }>();
  for (const [path, files] of filesByRepository) {
    if (path === '.') continue;
    const nestedScope = createNestedScope(scope, path, files);
    nestedHeads.set(path, await buildRepository(nestedScope, join(outputDirectory, path), temporaryDirectory));
  }
  const runGit = createGitRunner(scope.directory, temporaryDirectory, READ_FAILURE);
  const source = await readSourceRepository(runGit);
  const contents = await selectContents(runGit, source, { ...scope, copiedFiles, nestedHeads });
  // A submodule that is not checked out has an empty directory.
  for (const { path, mode } of contents.indexEntries)
    if (mode === SUBMODULE_MODE && !copiedFiles.has(path) && existsSync(join(scope.directory, path)))
      mkdirSync(join(outputDirectory, path), { recursive: true });
  const { headId, hash } = await writeRepository(join(outputDirectory, '.git'), scope.copyDirectory, contents);
  const nestedHashes = [...nestedHeads].map(([path, nested]) => [path, nested.hash]);
  return { headId, sourceId: source.headId, hash: hashJson([hash, nestedHashes]) };
}

/**
 * Builds a new repository from the files that the fixture allows. Returns undefined if the fixture is outside a
 * repository, or in a directory that its repository ignores. A subdirectory becomes the root of the new repository.
 */
export async function buildFixtureGit(
  scope: FixtureScope,
  temporaryDirectory: string,
  isClean: boolean,
): Promise<BuiltRepository | undefined> {
  const rootDirectory = listDirectoriesToRepositoryRoot(scope.directory).find(isRepository);
  if (!rootDirectory || !(await isInWorkTree(scope.directory, temporaryDirectory))) return undefined;
  if (rootDirectory !== scope.directory && (await isIgnoredDirectory(rootDirectory, scope.directory))) return undefined;

  const paths = [...scope.copiedFiles.keys()];
  if (isClean) return buildCleanRepository(scope.copyDirectory, paths, temporaryDirectory, scope.cachedContents);
  resetFileTimes(scope.copyDirectory, paths);
  const directory = mkdtempSync(join(temporaryDirectory, 'repository'));
  const { hash } = await buildRepository(scope, directory, temporaryDirectory);
  const runGit = createGitRunner(scope.directory, temporaryDirectory, READ_FAILURE);
  return { git: { directory, isClean, isLinkedWorktree: await isLinkedWorktree(runGit) }, hash };
}
