import {
  chmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSnapshot } from '../../../src/features/curate/snapshot-file.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { getUserDirectories, runJsonCommand } from '../../support/transcripts.ts';
import { installV1State, readV1Json, V1_DIRECTORY } from '../../support/v1-state.ts';

/** Returns the mode of each entry, with the target of a link, or the content and modification time of a file. */
function describeTree(directory) {
  return readdirSync(directory, { recursive: true })
    .sort()
    .map((path) => {
      const file = join(directory, path);
      const stats = lstatSync(file);
      const content = stats.isFile() && [readFileSync(file, 'latin1'), stats.mtimeMs];
      return [path, stats.mode, stats.isSymbolicLink() ? readlinkSync(file) : content];
    });
}

/** Creates a snapshot in which the skill is archived, and then deletes the skill so that only the snapshot has it. */
async function snapshotAndDelete(sandbox, directory) {
  const change = { dir: directory, movedTo: join(sandbox.cwd, '.archive/skill') };
  const file = await sandbox.runInProcess(() => createSnapshot({}, [change]));
  rmSync(directory, { recursive: true });
  return file;
}

test('a snapshot from 0.1.0 restores a deleted archive and an edited status', async () => {
  const sandbox = await setUpSandbox();
  installV1State(sandbox);
  const { skillsDirectory } = getUserDirectories(sandbox);
  const originalFiles = readFiles(join(V1_DIRECTORY, 'user-skills'));
  rmSync(join(skillsDirectory, 'release-notes'), { recursive: true });
  writeFiles(skillsDirectory, {
    'tickets/SKILL.md': originalFiles['tickets/SKILL.md'].replace('status: active', 'status: "stale"'),
  });
  const { exitCode, stdout } = await sandbox.runCli(['curate', '--restore']);
  expect([exitCode, JSON.parse(stdout)]).toEqual([0, readV1Json('results/restore.json', sandbox.home)]);
  expect(readFiles(skillsDirectory)).toEqual(originalFiles);
  const { mode, mtime } = lstatSync(join(skillsDirectory, 'release-notes/SKILL.md'));
  expect([mode & 0o700, mtime.toISOString()]).toEqual([0o600, expect.stringMatching(/^2027-01-07T17:07/)]);
});

test('a snapshot preserves links, modes, modification times, long names and empty directories', async () => {
  const sandbox = await setUpSandbox({ 'outside.txt': 'outside' });
  const directory = join(sandbox.cwd, 'skill');
  const files = {
    'SKILL.md': createSkillFile('Rotate certificates'),
    'run.sh': 'echo',
    'private/read-only.txt': 'text',
    '@é.bin': Buffer.of(0, 255),
    [`${'long'.repeat(40)}.md`]: '',
  };
  writeFiles(directory, files);
  for (const path of Object.keys(files)) utimesSync(join(directory, path), 1e9, 1e9);
  for (const [path, mode] of Object.entries({ 'run.sh': 0o700, 'private/read-only.txt': 0o400, private: 0o700 }))
    chmodSync(join(directory, path), mode);
  mkdirSync(join(directory, 'empty'));
  linkSync(join(directory, 'run.sh'), join(directory, 'hard-link'));
  const linkTargets = {
    'link-1-relative': 'SKILL.md',
    'link-2-chained': 'link-1-relative',
    'link-3-parent': '../outside.txt',
    'link-4-indirect': 'private/../run.sh',
    'link-5-absolute': join(sandbox.cwd, 'outside.txt'),
    'link-6-dangling': '../../../../missing',
  };
  for (const [path, target] of Object.entries(linkTargets)) symlinkSync(target, join(directory, path));
  const expected = describeTree(directory);
  await snapshotAndDelete(sandbox, directory);
  expect(await runJsonCommand(sandbox, ['curate', '--restore'])).toMatchObject({ exitCode: 0, restored: ['skill'] });
  expect(describeTree(directory)).toEqual(expected);
});

test('a snapshot with a compression ratio above 1000 is restored', async () => {
  const zeros = Buffer.alloc(32 * 1024 * 1024);
  const sandbox = await setUpSandbox({ 'skill/SKILL.md': createSkillFile('x'), 'skill/zeros.bin': zeros });
  const file = await snapshotAndDelete(sandbox, join(sandbox.cwd, 'skill'));
  expect(zeros.length / lstatSync(file).size).toBeGreaterThan(1000);
  expect((await sandbox.runCli(['curate', '--restore'])).exitCode).toBe(0);
  expect(readFileSync(join(sandbox.cwd, 'skill/zeros.bin')).equals(zeros)).toBe(true);
});

test('a truncated snapshot is reported, and nothing is restored from it', async () => {
  const sandbox = await setUpSandbox({ 'skill/SKILL.md': createSkillFile('x') });
  const file = await snapshotAndDelete(sandbox, join(sandbox.cwd, 'skill'));
  writeFileSync(file, readFileSync(file).subarray(0, -40));
  const { exitCode, stderr } = await sandbox.runCli(['curate', '--restore']);
  expect([exitCode, readdirSync(sandbox.cwd)]).toEqual([2, []]);
  expect(stderr).toContain('cannot extract the snapshot');
});
