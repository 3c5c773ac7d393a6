import { chmodSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { writeFileSync as writeThroughTemporaryFile } from 'atomically';

const OWNER_WRITE_BIT = 0o200;

/**
 * Replaces `file` with all of `content`, or throws and leaves it unchanged. `atomically` ignores a short write, so on a
 * nearly full disk it would install a truncated file. It therefore only creates, synchronizes and renames the file.
 */
export function replaceFile(
  file: string,
  content: string | Uint8Array,
  options: { mode?: number; fsync?: boolean } = {},
): void {
  function writeContent(temporaryFile: string): void {
    try {
      // The mode of a read-only file is restored before the rename.
      const { mode } = statSync(temporaryFile);
      if (!(mode & OWNER_WRITE_BIT)) chmodSync(temporaryFile, mode | OWNER_WRITE_BIT);
      writeFileSync(temporaryFile, content);
    } catch (error) {
      // The library removes it asynchronously, but a rollback needs its space at once.
      rmSync(temporaryFile, { force: true });
      throw error;
    }
  }
  writeThroughTemporaryFile(file, undefined, { ...options, timeout: 100, tmpCreated: writeContent });
}
