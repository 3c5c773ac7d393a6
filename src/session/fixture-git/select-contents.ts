import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { GitRunner } from '../../util/git.ts';
import { listAncestors } from '../../util/paths.ts';
import type { IndexEntry, SourceIndexEntry, SourceRepository, TreeEntry } from './source-repository.ts';
import { findFilteredPaths, findIgnoredPaths, LINK_MODE, readBlobs, SUBMODULE_MODE } from './source-repository.ts';
import type { BlobSource, RepositoryContents } from './write-repository.ts';
import { hashBlob } from './write-repository.ts';

const FILE_MODE = '100644';
const EXECUTABLE_MODE = '100755';

/** An `emptied` file keeps its name and loses its content. */
export type FileAccess = 'allowed' | 'emptied';

/** One repository of a fixture. All paths are relative to `directory`. */
export interface RepositoryScope {
  directory: string;
  copyDirectory: string;
  copiedFiles: Map<string, FileAccess>;
  /** The contents of the copies that are still in memory, by absolute path. */
  cachedContents: Map<string, Buffer>;
  /** Applies the fixture's rules to paths that are not files in the working tree. Omits the paths that they withhold. */
  classifyPaths(paths: string[]): Map<string, FileAccess>;
  /** Whether the fixture would omit a file with this content. */
  revealsLabels(path: string, content: Buffer): boolean;
  /** The commit ids of each nested repository: the project's, and the one that replaces it. */
  nestedHeads: Map<string, { sourceId?: string; headId?: string }>;
}

type Version = Pick<TreeEntry, 'mode' | 'objectId'>;

/** Whether git reports `path` as deleted. A path below a link is not followed. */
function isDeleted(directory: string, path: string): boolean {
  // Git permits names that are not UTF-8, and a crafted tree can contain `..`.
  if (/\uFFFD|(^|\/)\.\.?(\/|$)/.test(path)) return false;
  for (const ancestor of listAncestors(path).reverse()) {
    const stats = lstatSync(join(directory, ancestor), { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return !stats?.isSymbolicLink();
  }
  return lstatSync(join(directory, path), { throwIfNoEntry: false })?.isDirectory() ?? true;
}

/** Returns the access to each path that the new repository has: copied files, and allowed deletions and submodules. */
async function selectPaths(runGit: GitRunner, source: SourceRepository, scope: RepositoryScope) {
  const { headEntries, indexEntries } = source;
  const { directory, copiedFiles } = scope;
  const sparsePaths = new Set(indexEntries.filter((entry) => entry.isAssumedUnchanged).map(({ path }) => path));
  const absentPaths = [...new Set([...headEntries, ...indexEntries].map(({ path }) => path))].filter(
    (path) => !copiedFiles.has(path) && !sparsePaths.has(path) && isDeleted(directory, path),
  );
  const accessByPath = new Map([...copiedFiles, ...scope.classifyPaths(absentPaths)]);
  const indexPaths = new Set(indexEntries.map(({ path }) => path));
  const removedEntries = headEntries.filter(
    ({ path }) => !indexPaths.has(path) && !copiedFiles.has(path) && accessByPath.has(path),
  );
  const ignoredPaths = await findIgnoredPaths(
    runGit,
    removedEntries.map(({ path }) => path),
  );
  // After `git mv notes.txt .env`, the deleted file has the content of the withheld one.
  const headIdByPath = new Map(headEntries.map(({ path, objectId }) => [path, objectId]));
  const withheldIds = new Set(
    indexEntries
      .filter(({ path, objectId }) => accessByPath.get(path) !== 'allowed' && headIdByPath.get(path) !== objectId)
      .map(({ objectId }) => objectId),
  );
  for (const { path, objectId } of removedEntries)
    if (ignoredPaths.has(path) || (accessByPath.get(path) === 'allowed' && withheldIds.has(objectId)))
      accessByPath.delete(path);
  return accessByPath;
}

/** Collects the blobs of the new repository, and maps each version of a file in the project to one of them. */
class VersionMap {
  readonly blobs = new Map<string, BlobSource>();
  /** Keyed by path, then by the project's object id. */
  readonly #objectIds = new Map<string, Map<string, string>>();

  get({ path, objectId }: TreeEntry): string | undefined {
    return this.#objectIds.get(path)?.get(objectId);
  }

  /** `copyFile` has the same content, and replaces it in memory. */
  set({ path, objectId }: TreeEntry, content: Buffer, copyFile?: string, newId = hashBlob(content)): void {
    this.blobs.set(newId, copyFile ?? content);
    this.#objectIds.getOrInsert(path, new Map()).set(objectId, newId);
  }

  setToCopy(entry: TreeEntry, { copyDirectory }: RepositoryScope): void {
    const copyFile = join(copyDirectory, entry.path);
    this.set(entry, readFileSync(copyFile), copyFile);
  }
}

const isSha1 = ({ objectId }: TreeEntry) => objectId.length === 40;
const matchesBlob = (content: Buffer, entry: TreeEntry) =>
  hashBlob(content, isSha1(entry) ? 'sha1' : 'sha256') === entry.objectId;

/** Maps `entry` if it has the content of the working tree, so that the project's objects are read only for changes. */
function mapUnchangedVersion(entry: TreeEntry, scope: RepositoryScope, versions: VersionMap): void {
  const file = join(scope.directory, entry.path);
  if (entry.mode === LINK_MODE && lstatSync(file).isSymbolicLink()) {
    if (matchesBlob(readlinkSync(file, 'buffer'), entry)) versions.setToCopy(entry, scope);
    return;
  }
  const isEmptied = scope.copiedFiles.get(entry.path) === 'emptied';
  const copyFile = join(scope.copyDirectory, entry.path);
  const cachedContent = scope.cachedContents.get(copyFile);
  const content = isEmptied ? readFileSync(file) : (cachedContent ?? readFileSync(copyFile));
  if (matchesBlob(content, entry)) {
    if (isEmptied || !isSha1(entry)) versions.setToCopy(entry, scope);
    else versions.set(entry, content, cachedContent ? undefined : copyFile, entry.objectId);
  } else if (content.includes('\r\n')) {
    const normalizedContent = Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
    if (matchesBlob(normalizedContent, entry)) versions.set(entry, isEmptied ? Buffer.alloc(0) : normalizedContent);
  }
}

/** A filter is never run, so its file counts as unchanged if its size and time equal those in the index. */
async function listAssumedUnchanged(runGit: GitRunner, entries: SourceIndexEntry[], { directory }: RepositoryScope) {
  const filteredPaths = await findFilteredPaths(
    runGit,
    entries.map(({ path }) => path),
  );
  return entries.filter(({ path, size, modifiedSeconds, isAssumedUnchanged }) => {
    if (!filteredPaths.has(path)) return isAssumedUnchanged;
    const stats = lstatSync(join(directory, path));
    return isAssumedUnchanged || (stats.size === size && Math.floor(stats.mtimeMs / 1000) === modifiedSeconds);
  });
}

/** Returns the last commit and the index of `source`, restricted to what the fixture allows. */
export async function selectContents(
  runGit: GitRunner,
  source: SourceRepository,
  scope: RepositoryScope,
): Promise<RepositoryContents> {
  const { copiedFiles, nestedHeads } = scope;
  const accessByPath = await selectPaths(runGit, source, scope);
  const versions = new VersionMap();
  const isUnmapped = (entry: TreeEntry) =>
    entry.mode !== SUBMODULE_MODE && accessByPath.has(entry.path) && !versions.get(entry);
  const isUnmappedCopy = (entry: TreeEntry) => copiedFiles.has(entry.path) && isUnmapped(entry);
  const indexEntries = source.indexEntries.filter(({ path, isIntentToAdd }) => !isIntentToAdd || copiedFiles.has(path));
  const entries = [...indexEntries, ...source.headEntries];

  for (const entry of entries) if (isUnmappedCopy(entry)) mapUnchangedVersion(entry, scope, versions);
  for (const entry of await listAssumedUnchanged(runGit, indexEntries.filter(isUnmappedCopy), scope))
    versions.setToCopy(entry, scope);

  const changedEntries = entries.filter(isUnmapped);
  const allowedEntries = changedEntries.filter(({ path }) => accessByPath.get(path) === 'allowed');
  const sourceBlobs = await readBlobs(runGit, new Set(allowedEntries.map(({ objectId }) => objectId)));
  for (const [index, entry] of changedEntries.entries()) {
    if (versions.get(entry)) continue;
    const content = sourceBlobs.get(entry.objectId);
    // Each version of an emptied file gets a distinct text, so that it still shows as changed.
    if (accessByPath.get(entry.path) === 'emptied') versions.set(entry, Buffer.from(`[content ${index} withheld]\n`));
    else if (content && !scope.revealsLabels(entry.path, content)) versions.set(entry, content);
    else if (copiedFiles.has(entry.path)) versions.setToCopy(entry, scope);
  }

  function findVersion(entry: TreeEntry): Version | undefined {
    const { path, mode } = entry;
    if (mode === SUBMODULE_MODE) {
      const { sourceId, headId } = nestedHeads.get(path) ?? {};
      const objectId = (entry.objectId === sourceId && headId) || entry.objectId.slice(0, 40);
      return accessByPath.has(path) || nestedHeads.has(path) ? { mode, objectId } : undefined;
    }
    const objectId = versions.get(entry);
    if (objectId === undefined) return undefined;
    if (mode !== LINK_MODE) return { mode, objectId };
    // The fixture has a copy of the link's target.
    return { mode: copiedFiles.has(path) ? readFileMode(join(scope.copyDirectory, path)) : FILE_MODE, objectId };
  }
  const mapEntry = <Entry extends TreeEntry | IndexEntry>(entry: Entry) => {
    const version = findVersion(entry);
    return version ? [{ ...entry, ...version }] : [];
  };
  return {
    history: source.history,
    settings: source.settings,
    attributes: '-filter',
    headEntries: source.headEntries.flatMap(mapEntry),
    indexEntries: indexEntries.flatMap(mapEntry),
    blobs: versions.blobs,
  };
}

export const readFileMode = (file: string) => (lstatSync(file).mode & 0o100 ? EXECUTABLE_MODE : FILE_MODE);
