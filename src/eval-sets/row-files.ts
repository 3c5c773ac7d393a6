import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, posix, resolve, win32 } from 'node:path';
import type { CaseFile, EvalCase } from '../formats/eval-case.ts';
import { createEvalCase, getWorkspacePath } from '../formats/eval-case.ts';
import { SKILL_FILE } from '../skills/directories.ts';
import { compareText } from '../util/collections.ts';
import { getErrorCode } from '../util/errors.ts';
import { computeSha256 } from '../util/file-tree.ts';
import { isInside, listAncestors, toDisplayPath } from '../util/paths.ts';
import { formatLimit } from './limits.ts';
import { createLocatedError, type SourceLocation } from './messages.ts';

const MAX_FILES_PER_ROW = 100;
const MAX_FILE_MEGABYTES = 10;
/** Inline content is repeated in every result and baseline. */
const MAX_INLINE_LENGTH = 100_000;

/** The directories from which one eval set may take files. Their links are resolved. */
export interface FileScope {
  setDirectory: string;
  /** The set's repository, or else its skill, or else `setDirectory`. */
  rootDirectory: string;
  skillDirectory?: string;
}

export function findFileScope(evalSetFile: string): FileScope {
  const setDirectory = dirname(realpathSync.native(evalSetFile));
  const homeDirectory = existsSync(homedir()) ? realpathSync.native(homedir()) : homedir();
  // A repository of dotfiles must not expose the whole home directory.
  const directories = [setDirectory, ...listAncestors(setDirectory)].filter((path) => !isInside(path, homeDirectory));
  const findParentOf = (name: string) => directories.find((directory) => existsSync(join(directory, name)));
  const skillDirectory = findParentOf(SKILL_FILE);
  return { setDirectory, skillDirectory, rootDirectory: findParentOf('.git') ?? skillDirectory ?? setDirectory };
}

export function createRowFileError(location: SourceLocation, path: string, problem: string): Error {
  return createLocatedError(location, `${JSON.stringify(path)} in "files" ${problem}`);
}

/** Returns the real path of a file that a row names. */
export function locateRowFile(path: string, scope: FileScope, location: SourceLocation): string {
  const createError = (problem: string) => createRowFileError(location, path, problem);
  const outsideProblem = `is outside ${toDisplayPath(scope.rootDirectory)}. Copy the file next to the eval set.`;
  const writtenPath = resolve(scope.setDirectory, path);
  if (!isInside(scope.rootDirectory, writtenPath)) throw createError(outsideProblem);
  if (!existsSync(writtenPath))
    throw createError(`does not exist at ${toDisplayPath(writtenPath)}. Paths are relative to the eval set.`);
  const file = realpathSync.native(writtenPath);
  if (!isInside(scope.rootDirectory, file)) throw createError(`links to a file that ${outsideProblem}`);
  const stats = statSync(file);
  if (!stats.isFile()) throw createError('is not a regular file. List each file, or use --fixture for a directory.');
  if (stats.size > MAX_FILE_MEGABYTES * 2 ** 20) throw createError(`${formatLimit(MAX_FILE_MEGABYTES, 'MB')}.`);
  return file;
}

export function readRowFile(file: string, path: string, location: SourceLocation): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw createRowFileError(location, path, `cannot be read (${getErrorCode(error)}).`);
  }
}

/** Git converts the line endings of text on checkout, so they must not affect the identity of a case. */
function hashFileContent(bytes: Buffer): string {
  const isText = isUtf8(bytes) && !bytes.includes(0);
  return computeSha256(isText ? Buffer.from(bytes.toString().replaceAll('\r\n', '\n')) : bytes).slice(0, 16);
}

function normalizeFile({ path: writtenPath, content }: CaseFile, location: SourceLocation): CaseFile {
  const createError = (problem: string) => createRowFileError(location, writtenPath, problem);
  const path = posix.normalize(writtenPath.replaceAll('\\', '/'));
  if (win32.parse(path).root || /^~(\/|$)/.test(path)) throw createError('is absolute. Use a relative path.');
  if (/\p{Cc}|(^|\/)\.{0,2}$/u.test(path)) throw createError('is not a valid file name.');
  if (content === undefined) return { path };
  if (path.startsWith('../')) throw createError('is outside the workspace. Remove the "..".');
  if (content.length > MAX_INLINE_LENGTH)
    throw createError(`${formatLimit(MAX_INLINE_LENGTH, 'characters')}. Put the content in a file, and list its path.`);
  return { path, content };
}

/** Ignores letter case, as the file systems of macOS and Windows do. */
function validateDistinctPaths(files: CaseFile[], location: SourceLocation): void {
  const getKey = (file: CaseFile) => `${getWorkspacePath(file).toLowerCase()}/`;
  for (const file of files) {
    const other = files.find((candidate) => candidate !== file && getKey(candidate).startsWith(getKey(file)));
    if (other)
      throw createRowFileError(location, file.path, `conflicts with ${JSON.stringify(other.path)}. Rename one.`);
  }
}

/**
 * Validates the `files` of the rows of one eval set, and adds the hash of each named file to the case id. An edited
 * file therefore makes a new case, as an edited query does. The session decides whether a file may be sent to a model.
 */
export function resolveRowFiles<Row extends EvalCase & SourceLocation>(rows: Row[]): Row[] {
  let scope: FileScope | undefined;
  const hashesByPath = new Map<string, string>();
  function hashFile(path: string, row: Row): string {
    scope ??= findFileScope(row.file);
    return hashFileContent(readRowFile(locateRowFile(path, scope, row), path, row));
  }
  return rows.map((row) => {
    if (!row.files) return row;
    if (row.files.length > MAX_FILES_PER_ROW)
      throw createLocatedError(row, `"files" ${formatLimit(MAX_FILES_PER_ROW, 'files')}. Use --fixture instead.`);
    const normalizedFiles = row.files.map((file) => normalizeFile(file, row));
    validateDistinctPaths(normalizedFiles, row);
    const files = normalizedFiles
      .sort((a, b) => compareText(a.path, b.path))
      .map((file) =>
        file.content === undefined
          ? { ...file, hash: hashesByPath.getOrInsertComputed(file.path, (path) => hashFile(path, row)) }
          : file,
      );
    return { ...row, ...createEvalCase({ ...row, files }) };
  });
}
