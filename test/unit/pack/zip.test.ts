import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashZipEntries, writeZipArchive } from '../../../src/features/pack/zip.ts';
import { computeSha256, hashFiles, snapshotTreeFile } from '../../../src/util/file-tree.ts';
import { findSecrets } from '../../../src/util/secrets.ts';
import { readArchive } from '../../support/release.ts';
import { setUpSandbox } from '../../support/setup.ts';

async function setUpFiles(content) {
  const sandbox = await setUpSandbox({ source: content });
  const snapshot = snapshotTreeFile(join(sandbox.cwd, 'source'), join(sandbox.tmp, 'snapshot'), false);
  const files = new Map([
    ['pdf/data.bin', snapshot],
    ['pdf/empty', { bytes: Buffer.alloc(0) }],
  ]);
  const hashes = new Map(hashFiles(files).map(({ path, sha256 }) => [path, sha256]));
  return { sandbox, snapshot, files, hashes, archiveFile: join(sandbox.cwd, 'pdf.zip') };
}

test('an archive has the bytes of a snapshot of several chunks, although its source was edited', async () => {
  const content = Buffer.concat([randomBytes(300_000), Buffer.alloc(9_000_000, 'text')]);
  const { sandbox, files, hashes, archiveFile } = await setUpFiles(content);
  sandbox.writeFiles({ source: 'edited' });
  expect(writeZipArchive(archiveFile, files, hashes)).toBe(computeSha256(readFileSync(archiveFile)));
  expect(readArchive(sandbox, archiveFile)['pdf/data.bin'].equals(content)).toBe(true);
  expect(hashZipEntries(archiveFile)).toEqual(hashFiles(files));
});

test('a snapshot that changed after its verification is not archived, and the old archive is kept', async () => {
  const { sandbox, snapshot, files, hashes, archiveFile } = await setUpFiles('verified');
  writeFileSync(archiveFile, 'old');
  writeFileSync(snapshot.snapshotFile, 'modified');
  expect(() => writeZipArchive(archiveFile, files, hashes)).toThrow('pdf/data.bin: the temporary copy changed');
  expect(sandbox.readFile(archiveFile)).toBe('old');
  expect(readdirSync(sandbox.cwd).sort()).toEqual(['pdf.zip', 'source']);
});

test('a scan in chunks reports each secret once and on its line, also across the boundary of a window', () => {
  const block = `${'-\n'.repeat(1000)}key ghp_${'a1B2c3D4e5F6'.repeat(3)}\n`;
  const text = block.repeat(300);
  const expectedLines = Array.from({ length: 300 }, (_, index) => 1001 * (index + 1));
  // The first length ends a window inside a secret, and the second ends its reported part there.
  for (const chunkLength of [130 * block.length - 20, 130 * block.length - 20 + 16_384, 5000]) {
    const chunks = text.match(new RegExp(`.{1,${chunkLength}}`, 'gs'));
    expect(findSecrets(chunks).map(({ line }) => line)).toEqual(expectedLines);
  }
});

test('compressed data is not a secret, but a password in a binary file or in Latin-1 text is', () => {
  expect(findSecrets('\x05\uFFFD pwd=\uFFFD3\x07\uFFFDk9\uFFFDQ \uFFFD')).toEqual([]);
  expect(findSecrets('\x05\uFFFD pwd=Tr0ub4dor!x \uFFFD')).toHaveLength(1);
  expect(findSecrets('pwd=Tr\uFFFDub4dor!x\n')).toHaveLength(1);
});
