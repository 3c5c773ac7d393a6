import { createHash, hash } from 'node:crypto';
import { chmodSync, constants, copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readFileChunks, toJson } from './files.ts';

export interface TreeFile {
  readonly bytes: Buffer;
  executable?: boolean;
  /** The private file that holds the content. Each access to `bytes` then reads it again, so prefer `readChunks`. */
  snapshotFile?: string;
}

/** The files of a directory, keyed by relative paths with forward slashes. */
export type FileTree = Map<string, TreeFile>;

export const EVALS_DIRECTORY = 'evals';

export function computeSha256(bytes: Uint8Array): string {
  return hash('sha256', bytes);
}

export function createTreeFile(content: string | object): TreeFile {
  return { bytes: Buffer.from(typeof content === 'string' ? content : toJson(content)) };
}

/** Copies `sourceFile` to `snapshotFile`, so that its content is fixed without being held in memory. */
export function snapshotTreeFile(sourceFile: string, snapshotFile: string, executable: boolean): TreeFile {
  copyFileSync(sourceFile, snapshotFile, constants.COPYFILE_FICLONE);
  chmodSync(snapshotFile, getFileMode({ executable }));
  return {
    snapshotFile,
    executable,
    get bytes() {
      return readFileSync(snapshotFile);
    },
  };
}

export function getFileMode({ executable }: Pick<TreeFile, 'executable'>): number {
  return executable ? 0o755 : 0o644;
}

/** Each chunk is valid only until the next one is read. */
export function readChunks(file: TreeFile): Iterable<Buffer> {
  return file.snapshotFile ? readFileChunks(file.snapshotFile) : [file.bytes];
}

export function hashTreeFile(file: TreeFile): string {
  const fileHash = createHash('sha256');
  for (const chunk of readChunks(file)) fileHash.update(chunk);
  return fileHash.digest('hex');
}

export function createFileTree(contents: Record<string, string | object>): FileTree {
  return new Map(Object.entries(contents).map(([path, content]) => [path, createTreeFile(content)]));
}

export function decodeText(file: TreeFile | undefined): string {
  return new TextDecoder().decode(file?.bytes);
}

export function hashFiles(files: FileTree): { path: string; sha256: string }[] {
  return [...files].map(([path, file]) => ({ path, sha256: hashTreeFile(file) }));
}

export function filterFiles(files: FileTree, predicate: (path: string) => boolean): FileTree {
  return new Map([...files].filter(([path]) => predicate(path)));
}

export function prefixPaths(prefix: string, files: FileTree): FileTree {
  return new Map([...files].map(([path, file]) => [prefix + path, file]));
}

export function writeFileTree(directory: string, files: FileTree): string {
  for (const [path, file] of files) {
    const targetFile = prepareFilePath(directory, path);
    if (file.snapshotFile) copyFileSync(file.snapshotFile, targetFile, constants.COPYFILE_FICLONE);
    else writeFileSync(targetFile, file.bytes, { mode: getFileMode(file) });
  }
  return directory;
}

/** Returns the absolute path of `path` under `directory`, and creates its parent directories. */
export function prepareFilePath(directory: string, path: string): string {
  const file = join(directory, path);
  mkdirSync(dirname(file), { recursive: true });
  return file;
}
