import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createSync, extractSync } from 'tar';
import type { SnapshotChange } from '../../formats/curate.ts';
import { snapshotManifestSchema } from '../../formats/curate.ts';
import { readFormat } from '../../formats/read-format.ts';
import type { TranscriptOptions } from '../../session/options.ts';
import { ensureStateDirectory } from '../../session/state.ts';
import { UserError } from '../../util/errors.ts';
import { toJson, writeFileAtomically } from '../../util/files.ts';
import { createTemporaryDirectory } from '../../util/temporary-directory.ts';

export const EXACT_COPY_OPTIONS = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

const MANIFEST_FILE = 'changes.json';
const MAX_MANIFEST_MEGABYTES = 256;

export function getSnapshotDirectory(options: Pick<TranscriptOptions, 'stateDir'>): string {
  return join(ensureStateDirectory(options), 'snapshots');
}

/** A snapshot stores the skill of its change number `index` at `<index>/<directory name>`. */
export function getBackupPath(rootDirectory: string, index: number, change: SnapshotChange): string {
  return join(rootDirectory, String(index), basename(change.dir));
}

/** Saves `changes`, and a copy of every directory that they affect, in a tar.gz file. Returns its path. */
export async function createSnapshot(options: TranscriptOptions, changes: SnapshotChange[]): Promise<string> {
  await using temporaryDirectory = createTemporaryDirectory();
  const { path } = temporaryDirectory;
  for (const [index, change] of changes.entries())
    cpSync(change.dir, getBackupPath(path, index, change), EXACT_COPY_OPTIONS);
  writeFileSync(join(path, MANIFEST_FILE), toJson({ format: 'skill-trigger/snapshot', version: 1, changes }));
  const temporaryFile = join(path, 'snapshot.tar.gz');
  const entries = [MANIFEST_FILE, ...changes.keys().map(String)];
  createSync({ file: temporaryFile, cwd: path, gzip: true, strict: true }, entries);
  const file = join(getSnapshotDirectory(options), `${new Date().toISOString().replaceAll(':', '-')}.tar.gz`);
  writeFileAtomically(file, readFileSync(temporaryFile));
  return file;
}

/** Extracts a snapshot into `outputDirectory`, and returns its changes. */
export function extractSnapshot(file: string, outputDirectory: string): SnapshotChange[] {
  try {
    extractSync({
      file,
      cwd: outputDirectory,
      strict: true,
      // A skill can contain a symbolic link to a path outside its directory, which tar otherwise rejects or rewrites.
      preservePaths: true,
      // By default tar rejects a ratio above 1000, which a skill with a large, repetitive file can reach.
      maxDecompressionRatio: Number.POSITIVE_INFINITY,
    });
  } catch (error) {
    throw new UserError(`${file}: cannot extract the snapshot (${(error as Error).message}). No skill was changed.`);
  }
  return readFormat(join(outputDirectory, MANIFEST_FILE), MAX_MANIFEST_MEGABYTES, snapshotManifestSchema).changes;
}
