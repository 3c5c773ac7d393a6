import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { callBash, getToolResults, replyWithText } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const FILES = { '.claude/skills/commit/SKILL.md': createSkillFile('Commit changes'), a: 'one\n', 'src/b': 'one\n' };
const CREATE_REPOSITORY = `git init -b trunk; git config user.name Tester; git config user.email t@example.com
  git add -A; git commit -m First; git update-ref refs/remotes/origin/trunk HEAD
  git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk`;
const MAKE_CHANGES = 'git commit --allow-empty -m Second; echo two > a; git add a; echo two > src/b; echo x > c';

test('in a linked worktree with changes, the request equals that of plain claude -p', async () => {
  const sandbox = await setUpSandbox(FILES);
  await sandbox.runProgram('sh', [
    '-ec',
    `${CREATE_REPOSITORY}; git worktree add ../work; cd ../work; ${MAKE_CHANGES}`,
  ]);
  const { actual, expected } = await captureRequestPair(sandbox, {
    args: ['../work/.claude/skills/commit'],
    plainDirectory: join(sandbox.root, 'work'),
  });
  expect(actual).toEqual(expected);
  expect(JSON.stringify(actual)).toMatch(/branch: work.*PRs\): trunk.*Tester.*M {2}a\\n M src\/b\\n\?\? c.*Second/);
});

test("git commands pass the guard, answer as in the project, and run no program of the user's", async () => {
  const commands = ['git status', 'git diff', 'git diff --cached', 'git diff HEAD', 'git log --format=%s'];
  const sandbox = await setUpSandbox(FILES, ({ turn }) =>
    turn === 1 ? commands.map((command) => callBash(command)) : replyWithText('Done.'),
  );
  const runShell = async (command) => (await sandbox.runProgram('sh', ['-ec', command])).stdout.trim();
  await runShell(`${CREATE_REPOSITORY}; ${MAKE_CHANGES}`);
  const expectedResults = await Promise.all(commands.map(runShell));
  const marker = join(sandbox.root, 'marker');
  const program = sandbox.writeShellScript('program', `touch ${marker}`);
  sandbox.writeHomeFiles({ '.gitconfig': `[diff]\nexternal=${program}\n[core]\nfsmonitor=${program}\n` });
  const { stderr } = await sandbox.runCli(['run-eval', '.claude/skills/commit', '--query', 'commit this']);
  expect(getToolResults(sandbox.model.requests.at(-1)), stderr).toEqual(expectedResults);
  expect(existsSync(marker)).toBe(false);
});
