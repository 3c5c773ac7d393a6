import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';
import { createFileError } from './errors.ts';

const RETRY_INTERVAL_MS = 100;
const SQLITE_BUSY = 5;

interface LockOptions {
  signal?: AbortSignal;
  /** Ends the error message if the file cannot be created. */
  remedy?: string;
  /** Called once if another command holds the lock. */
  onWait?(): void;
}

/**
 * Returns undefined if the lock is held. An exclusive SQLite transaction is an operating-system file lock on every
 * platform, so it needs no native add-on, and a killed process leaves no stale lock.
 */
function tryLockFile(file: string, remedy?: string): Disposable | undefined {
  try {
    using resources = new DisposableStack();
    resources.use(new DatabaseSync(file)).exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return resources.move();
  } catch (error) {
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw createFileError((error as Error).message, file, 'cannot be locked', remedy);
  }
}

/** Waits until no other command holds the lock on `file`, and holds it until it is disposed. */
export async function lockFile(file: string, { signal, remedy, onWait }: LockOptions = {}): Promise<Disposable> {
  let lock = tryLockFile(file, remedy);
  if (!lock) onWait?.();
  while (!lock) {
    await setTimeout(RETRY_INTERVAL_MS);
    signal?.throwIfAborted();
    lock = tryLockFile(file, remedy);
  }
  return lock;
}
