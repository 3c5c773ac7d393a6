import { join } from 'node:path';
import { lockFile } from '../../util/file-lock.ts';

/** A refresh token is single-use, so only one command at a time may refresh the login that is stored in `directory`. */
export function lockLogin(directory: string, signal?: AbortSignal): Promise<Disposable> {
  return lockFile(join(directory, 'skill-trigger.lock'), {
    signal,
    remedy: 'Make the directory writable, so that a refreshed login can be stored.',
  });
}
