import { createHash } from 'node:crypto';
import { constants, readFileSync } from 'node:fs';
import { deflateRawSync, constants as zlibConstants } from 'node:zlib';
import { unzipSync, Zip, ZipPassThrough } from 'fflate';
import { UserError } from '../../util/errors.ts';
import type { FileTree } from '../../util/file-tree.ts';
import { computeSha256, getFileMode, readChunks } from '../../util/file-tree.ts';
import { writeChunksAtomically } from '../../util/files.ts';

const ZIP_UNIX_HOST = 3;
const DEFLATE_METHOD = 8;
const EXTRACTION_BATCH_BYTES = 8 * 2 ** 20;

/** fflate's `ZipDeflate` retains the buffers of every entry until the archive ends. Flushed blocks can be concatenated. */
class DeflatedEntry extends ZipPassThrough {
  override compression = DEFLATE_METHOD;
  override os = ZIP_UNIX_HOST;

  protected override process(chunk: Uint8Array, isFinal: boolean): void {
    const finishFlush = isFinal ? zlibConstants.Z_FINISH : zlibConstants.Z_SYNC_FLUSH;
    this.ondata(null, deflateRawSync(chunk, { finishFlush }), isFinal);
  }
}

/** Returns the SHA-256 of the archive. Throws, and writes nothing, if a file differs from its hash in `expectedHashes`. */
export function writeZipArchive(archiveFile: string, files: FileTree, expectedHashes: Map<string, string>): string {
  const archiveHash = createHash('sha256');
  writeChunksAtomically(archiveFile, (append) => {
    const zip = new Zip((error, chunk) => {
      if (error) throw error;
      archiveHash.update(chunk);
      append(chunk);
    });
    for (const [path, file] of files) {
      const entry = new DeflatedEntry(path);
      entry.attrs = (constants.S_IFREG | getFileMode(file)) << 16;
      zip.add(entry);
      const fileHash = createHash('sha256');
      for (const chunk of readChunks(file)) {
        fileHash.update(chunk);
        entry.push(chunk);
      }
      entry.push(new Uint8Array(), true);
      if (expectedHashes.has(path) && expectedHashes.get(path) !== fileHash.digest('hex'))
        throw new UserError(`${path}: the temporary copy changed after it was verified. Run the command again.`);
    }
    zip.end();
  });
  return archiveHash.digest('hex');
}

/** Extracts the entries in batches, so that the whole content is never in memory. */
export function hashZipEntries(archiveFile: string): { path: string; sha256: string }[] {
  const archive = readFileSync(archiveFile);
  const batches = new Map<number, Set<string>>();
  let totalBytes = 0;
  unzipSync(archive, {
    filter({ name, originalSize }) {
      totalBytes += originalSize;
      batches.getOrInsertComputed(Math.floor(totalBytes / EXTRACTION_BATCH_BYTES), () => new Set()).add(name);
      return false;
    },
  });
  return [...batches.values()].flatMap((names) =>
    Object.entries(unzipSync(archive, { filter: ({ name }) => names.has(name) })).map(([path, bytes]) => ({
      path,
      sha256: computeSha256(bytes),
    })),
  );
}
