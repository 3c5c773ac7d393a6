import { mkdtempSync, realpathSync, statfsSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createFileError, getErrorCode, UserError } from './errors.ts';
import { getTemporaryDirectoryVariable } from './platform.ts';
import { startRemovalWatchdog } from './watchdog.ts';

const DIRECTORY_NAME = /^skill-trigger-(\d+)-\w{6}$/;
const STALE_AFTER_MS = 12 * 3_600_000;
/** With less, a host process would fail with an error of its own. */
const MIN_FREE_BYTES = 2 ** 20;
const FULL_DISK_CODES = ['ENOSPC', 'EDQUOT'];

export interface TemporaryDirectory extends AsyncDisposable {
  /** Has its links resolved, because hosts report real paths. */
  readonly path: string;
}

/**
 * Creates a private directory for one command's workspaces and settings files. Unlike `mkdtempDisposable`, its removal
 * is retried, because a host process that is exiting can still write to it.
 */
export function createTemporaryDirectory(): TemporaryDirectory {
  try {
    const { blocks, bavail, bsize } = statfsSync(tmpdir());
    // Some file systems report a size of 0.
    if (blocks > 0 && bavail * bsize < MIN_FREE_BYTES)
      throw Object.assign(new Error('Under 1 MB is free'), { code: 'ENOSPC' });
    const path = realpathSync.native(mkdtempSync(join(tmpdir(), `skill-trigger-${process.pid}-`)));
    const stopWatchdog = startRemovalWatchdog(path);
    return { path, [Symbol.asyncDispose]: () => removeDirectory(path).then(stopWatchdog) };
  } catch (error) {
    throw createTemporaryDirectoryError(error);
  }
}

function createTemporaryDirectoryError(error: unknown): UserError {
  const state = FULL_DISK_CODES.includes(getErrorCode(error) ?? '') ? 'is full' : 'cannot be used';
  return createFileError(
    error,
    tmpdir(),
    `the temporary directory ${state}`,
    `Set ${getTemporaryDirectoryVariable()} to another directory.`,
  );
}

/** Converts a system error that no feature has handled to a `UserError`. Returns any other error unchanged. */
export function convertSystemError(error: unknown): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error;
  const { code = '', path, message } = error as NodeJS.ErrnoException;
  if (!FULL_DISK_CODES.includes(code)) return new UserError(message, { cause: error });
  if (path?.includes(`skill-trigger-${process.pid}-`)) return createTemporaryDirectoryError(error);
  if (path) return createFileError(error, path, 'the disk is full', 'Free some space.');
  // A failed `write` has no path.
  return new UserError(
    `A disk is full (${code}). Each command copies the project to the temporary directory ${tmpdir()}. Free some space, or set ${getTemporaryDirectoryVariable()} to another directory.`,
    { cause: error },
  );
}

export function removeDirectory(directory: string): Promise<void> {
  return rm(directory, { recursive: true, force: true, maxRetries: 5 });
}

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) !== 'ESRCH';
  }
}

/** Removes the directories that no watchdog has removed. The age limit protects a command in another container with the same TMPDIR. */
export async function removeStaleTemporaryDirectories(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    const pid = DIRECTORY_NAME.exec(name)?.[1];
    if (!pid || isProcessRunning(Number(pid))) continue;
    const directory = join(tmpdir(), name);
    if (Date.now() - (await lstat(directory)).mtimeMs > STALE_AFTER_MS) await removeDirectory(directory);
  }
}
