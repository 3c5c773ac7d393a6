import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ROOT } from './sandbox.ts';
import { getUserDirectories } from './transcripts.ts';

export const V1_DIRECTORY = join(ROOT, 'test/fixtures/v1');

const ORIGINAL_HOME = '/tmp/user-home';
const TAR_BLOCK_BYTES = 512;

/** Reads a JSON fixture with its paths moved to `home`. */
export function readV1Json(path, home) {
  return JSON.parse(readFileSync(join(V1_DIRECTORY, path), 'utf8').replaceAll(ORIGINAL_HOME, home));
}

/**
 * Moves the paths in `changes.json`, the first entry of a snapshot, to `home`. The archive is patched instead of packed
 * again, so that the skill entries remain the bytes that tar 7 wrote.
 */
function relocateSnapshot(file, home) {
  const archive = gunzipSync(readFileSync(file));
  const header = Buffer.from(archive.subarray(0, TAR_BLOCK_BYTES));
  const getPaddedSize = (size) => Math.ceil(size / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;
  const originalSize = Number.parseInt(header.toString('ascii', 124, 136), 8);
  const originalManifest = archive.toString('utf8', TAR_BLOCK_BYTES, TAR_BLOCK_BYTES + originalSize);
  const manifest = Buffer.from(originalManifest.replaceAll(ORIGINAL_HOME, home));
  // The size field is at byte 124. The checksum at byte 148 is computed with its own field set to spaces.
  header.write(`${manifest.length.toString(8).padStart(11, '0')}\0`, 124);
  const checksum = header.fill(' ', 148, 156).reduce((sum, byte) => sum + byte, 0);
  header.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  const skillEntries = archive.subarray(TAR_BLOCK_BYTES + getPaddedSize(originalSize));
  const paddedManifest = Buffer.concat([manifest], getPaddedSize(manifest.length));
  writeFileSync(file, gzipSync(Buffer.concat([header, paddedManifest, skillEntries])));
}

/** Installs the state directory and the personal skills of the 0.1.0 fixtures in a sandbox, with their paths moved there. */
export function installV1State(sandbox) {
  const { stateDirectory, skillsDirectory, transcriptDirectory } = getUserDirectories(sandbox);
  cpSync(join(V1_DIRECTORY, 'state'), stateDirectory, { recursive: true });
  cpSync(join(V1_DIRECTORY, 'user-skills'), skillsDirectory, { recursive: true });
  mkdirSync(transcriptDirectory, { recursive: true });
  for (const name of readdirSync(stateDirectory).filter((fileName) => fileName.endsWith('.state.json')))
    writeFileSync(join(stateDirectory, name), JSON.stringify(readV1Json(`state/${name}`, sandbox.home)));
  const snapshotDirectory = join(stateDirectory, 'snapshots');
  for (const name of readdirSync(snapshotDirectory)) relocateSnapshot(join(snapshotDirectory, name), sandbox.home);
}
