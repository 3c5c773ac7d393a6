import { join } from 'node:path';
import { lockFile } from '../util/file-lock.ts';
import type { TranscriptOptions } from './options.ts';
import { ensureStateDirectory } from './state.ts';

/** Waits until no other command holds the lock `name` in the state directory, and holds it until it is disposed. */
export async function lockState(options: TranscriptOptions, name: string): Promise<Disposable> {
  const file = join(ensureStateDirectory(options), `${name}.lock`);
  return await lockFile(file, {
    signal: options.signal,
    remedy: 'Pass another --state-dir.',
    onWait: () => options.onProgress?.({ type: 'note', message: `Waiting for another command to release ${file}.` }),
  });
}
