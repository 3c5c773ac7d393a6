import {
  appendFileSync,
  closeSync,
  fsyncSync,
  mkdtempDisposableSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { createFileError, UserError } from './errors.ts';
import { toDisplayPath } from './paths.ts';
import { replaceFile } from './replace-file.ts';

const MEGABYTE = 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

export function isDirectory(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Reads a user's UTF-8 file, and removes its byte order mark. */
export function readText(file: string, maxMegabytes: number): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${file}: no such file.`);
  if (!stats.isFile()) throw new UserError(`${file}: this is not a file.`);
  if (stats.size > maxMegabytes * MEGABYTE)
    throw new UserError(`${file}: larger than the limit of ${maxMegabytes} MB.`);
  return decodeText(file, readFileSync(file));
}

/** Decodes the UTF-8 content of `file`, and removes its byte order mark. */
export function decodeText(file: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${file}: this is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** After a crash or a full disk, the old file is intact. Symbolic links and permissions are preserved. */
export function writeFileAtomically(file: string, content: string | Uint8Array): void {
  try {
    replaceFile(file, content);
  } catch (error) {
    throw createFileError(error, toDisplayPath(file), 'cannot be written');
  }
}

/** Yields the content of `file` in one reused buffer, so each chunk is valid only until the next one is read. */
export function* readFileChunks(file: string): Generator<Buffer> {
  using resources = new DisposableStack();
  const descriptor = resources.adopt(openSync(file, 'r'), closeSync);
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, statSync(file).size));
  for (let length = readSync(descriptor, buffer); length > 0; length = readSync(descriptor, buffer))
    yield buffer.subarray(0, length);
}

/** Replaces `file` with what `writeContent` appends. After an error or a crash, the old file is intact. */
export function writeChunksAtomically(file: string, writeContent: (append: (chunk: Uint8Array) => void) => void): void {
  try {
    using directory = mkdtempDisposableSync(join(dirname(file), '.skill-trigger-'));
    const temporaryFile = join(directory.path, 'content');
    {
      using resources = new DisposableStack();
      const descriptor = resources.adopt(openSync(temporaryFile, 'w'), closeSync);
      writeContent((chunk) => appendFileSync(descriptor, chunk));
      fsyncSync(descriptor);
    }
    renameSync(temporaryFile, file);
  } catch (error) {
    throw error instanceof UserError ? error : createFileError(error, toDisplayPath(file), 'cannot be written');
  }
}

export function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
