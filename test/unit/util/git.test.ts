import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listUnignoredFiles } from '../../../src/util/git.ts';
import { writeFiles } from '../../support/sandbox.ts';

const SKILL_DIRECTORY = '.claude/skills/pdf';
const FILE_NAMES = ['SKILL.md', 'scripts/run.sh', 'login.json', 'data/cache.db', 'notes.txt', 'local.md'];

function setUpRepository(files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'st-git-')));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(root, { recursive: true });
  });
  for (const name of ['HOME', 'XDG_CONFIG_HOME']) vi.stubEnv(name, root);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  const repository = join(root, 'repository');
  mkdirSync(repository);
  execaSync('git', ['init', '--quiet', repository]);
  const directory = join(repository, SKILL_DIRECTORY);
  writeFiles(directory, { ...Object.fromEntries(FILE_NAMES.map((name) => [name, ''])), '.gitignore': 'local.md' });
  writeFiles(repository, files);
  return () => listUnignoredFiles(directory, root);
}

test.each(['.claude/', '.claude/*', '/.claude/**', 'pdf', '*', '# Nothing'])(
  'with the rule %s, the other rules of the repository still apply inside the directory',
  async (rule) => {
    const listFiles = setUpRepository({
      '.gitignore': `login.json\r\n${rule}\r\n`,
      '.claude/.gitignore': '/skills/*/data/\n',
      '.git/info/exclude': '*.txt\n',
    });
    expect(await listFiles()).toEqual(['.gitignore', 'SKILL.md', 'scripts/run.sh']);
  },
);

test("a repository of another owner is refused with git's remedy", async () => {
  const listFiles = setUpRepository({ '.gitignore': 'login.json' });
  vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1');
  await expect(listFiles()).rejects.toThrow(
    /cannot determine which files are ignored.*dubious ownership.*safe\.directory/,
  );
});

test.each([
  ['a corrupt index', { '.git/index': 'corrupt' }],
  ['an invalid configuration', { '.git/config': '[core' }],
  ['a worktree whose repository is missing', { '.claude/.git': 'gitdir: ../missing' }],
])('%s is refused', async (_, files) => {
  await expect(setUpRepository(files)()).rejects.toThrow('git cannot determine which files are ignored');
});

test('a missing git is reported', async () => {
  const listFiles = setUpRepository({});
  vi.stubEnv('PATH', '/nonexistent');
  await expect(listFiles()).rejects.toThrow('Install git.');
});
