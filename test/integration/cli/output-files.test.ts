import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { omitRepositoryVariables } from '../../../src/util/git.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';

const INPUT_ARGUMENTS = 'skills/pdf --eval-set queries.json';
const USER_FILES = ['skills/pdf/SKILL.md', 'queries.json', 'notes.md'];

test.each([
  [`run-eval ${INPUT_ARGUMENTS} --markdown skills/pdf/SKILL.md`, 'is not a report of skill-trigger'],
  [`run-eval ${INPUT_ARGUMENTS} --junit queries.json`, 'this command reads or uses this path'],
  [`run-eval ${INPUT_ARGUMENTS} --dry-run --report link.html`, 'is not a report of skill-trigger'],
  [`run-eval ${INPUT_ARGUMENTS} --markdown reports`, 'this command reads or uses this path'],
  [`run-eval ${INPUT_ARGUMENTS} --junit out --markdown ./out`, '--junit also writes to this path'],
  [`run-loop ${INPUT_ARGUMENTS} --report notes.md`, 'is not a report of skill-trigger'],
  [`check ${INPUT_ARGUMENTS} --update --baseline out --junit out`, 'this command reads or uses this path'],
  [`check ${INPUT_ARGUMENTS} --update --junit queries.baseline.json`, 'reserved for baselines'],
  [`check ${INPUT_ARGUMENTS} --update --baseline queries.json`, 'this is not a skill-trigger/baseline file'],
  [`check ${INPUT_ARGUMENTS} --update --baseline notes.md/out.json`, 'cannot be written (ENOTDIR)'],
  [`pack ${INPUT_ARGUMENTS} --out-dir out --markdown out`, 'this command reads or uses this path'],
  ['forge notes.md --markdown notes.md', 'this command reads or uses this path'],
  ['report queries.json --report queries.json', 'this command reads or uses this path'],
  ['curate skills --merges link.html', 'is not a file of merge proposals'],
  ['harvest queries --out notes.md/out.jsonl', 'cannot be written (ENOTDIR)'],
  ['suggest skills/pdf --eval-set notes.md/out.json', 'ENOTDIR'],
])('%s is refused before any request', async (command, message) => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, { 'notes.md': '# Notes\n' });
  symlinkSync('notes.md', join(sandbox.cwd, 'link.html'));
  const originalTexts = USER_FILES.map((file) => sandbox.readFile(file));
  const { exitCode, stderr } = await sandbox.runCli(command.split(' '));
  expect(stderr).toContain(message);
  expect([exitCode, sandbox.model.requests.length, existsSync(join(sandbox.cwd, 'out'))]).toEqual([2, 0, false]);
  expect(USER_FILES.map((file) => sandbox.readFile(file))).toEqual(originalTexts);
});

test('a second command replaces the reports of the first', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const flags = { report: 'out/a.html', markdown: 'out/a.md', junit: 'out/a.xml' };
  expect((await sandbox.runEval(flags)).exitCode).toBe(0);
  sandbox.writeFiles({ 'queries.json': [{ query: 'merge those', should_trigger: true }] });
  expect((await sandbox.runEval(flags)).exitCode).toBe(0);
  expect(sandbox.readFile('out/a.xml')).toContain('merge those');
});

test("git ignores the results in a project's own reports directory, but not its other files", async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, { 'reports/quarter.md': '' });
  expect((await sandbox.runEval()).exitCode).toBe(0);
  const runGit = execa({ cwd: sandbox.cwd, env: omitRepositoryVariables(sandbox.env), extendEnv: false });
  await runGit`git init`;
  expect((await runGit`git ls-files --others --exclude-standard reports`).stdout).toBe('reports/quarter.md');
});

test.each([
  ['skills/pdf skills/docx', 'Run the command once for each path, or pass the others as competitors with --with.'],
  ['skills/pdf --query merge these', 'Put quotes around text with spaces.'],
  ['skills/pdf --seed 1 --seed 2', 'Pass the flag once.'],
])('run-eval %s names the cause of the extra value', async (args, message) => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, { 'skills/docx/SKILL.md': '' });
  expect(await sandbox.runCli(['run-eval', ...args.split(' ')])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});
