import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill, callTool, getListedText, getToolResults, replyWithText } from '../../support/model.ts';
import { readFiles } from '../../support/sandbox.ts';

/** Triggers only if `a.txt` mentions a scan and the description is intact. */
function triggerOnScan(context) {
  if (context.turn === 1) return callTool('Read', { file_path: 'a.txt' });
  const isRelevant = getToolResults(context)[0].includes('scan') && getListedText(context, 'pdf') !== 'Cooks';
  return isRelevant ? callSkill('pdf') : replyWithText('Done.');
}

const createRow = (files, should_trigger = true, query = 'open') => ({ query, files, should_trigger });
const setUpRows = (rows, files = {}) =>
  setUpEvalSandbox([], triggerOnScan, { 'queries.json': rows, 'a.txt': 'a private scan\n', ...files });

test("a row's files replace those of the fixture in its own runs only", async () => {
  const rows = [createRow(['a.txt']), createRow({ 'a.txt': 'a recipe' }, false), createRow(undefined, false)];
  const sandbox = await setUpRows(rows, { 'app/a.txt': 'the original' });
  const { exitCode, requests, result, stderr } = await sandbox.runEval({ fixture: 'app', report: 'report.html' });

  expect(exitCode, stderr).toBe(0);
  expect(requests.flatMap(getToolResults).sort()).toEqual(['a private scan\n', 'a recipe', 'the original']);
  expect(readFiles(join(sandbox.cwd, 'app'))).toEqual({ 'a.txt': 'the original' });
  for (const output of [stderr, readFileSync(join(sandbox.cwd, 'report.html'), 'utf8')])
    expect(output).toContain('Files: a.txt');
  expect(JSON.stringify(result)).not.toContain('a private scan');
});

test('the content is in the cache key, and the case id ignores the directory and the line endings', async () => {
  const sandbox = await setUpRows([createRow(['a.txt'])], { 'ci/queries.json': [createRow(['./a.txt'])] });
  async function measure(files, flags) {
    sandbox.writeFiles(files);
    const { result } = await sandbox.runEval(flags);
    return [result.results[0].case_id, result.spend.reused];
  }
  const [caseId] = await measure({});

  expect(await measure({})).toEqual([caseId, 1]);
  expect(await measure({ 'ci/a.txt': 'a private scan\r\n' }, { 'eval-set': 'ci/queries.json' })).toEqual([caseId, 0]);
  expect(await measure({ 'a.txt': 'another scan' })).toEqual([expect.not.stringContaining(caseId), 0]);
});

test('the replay command of a failure has its files', async () => {
  const sandbox = await setUpRows([createRow(['a.txt'], false), createRow({ 'a.txt': 'a recipe' }, false)]);
  await sandbox.runEval({ 'results-dir': 'out' });
  const [, failures] = Object.entries(readFiles(join(sandbox.cwd, 'out'))).find(([path]) => /failures/.test(path));
  const args = /^skill-trigger (.*)/m.exec(failures)[1].split(' ');

  expect((await sandbox.runCli(args)).exitCode).toBe(1);
  expect(getToolResults(sandbox.model.requests.at(-1))).toEqual(['a private scan\n']);
  const { stderr } = await sandbox.runCli(args.map((argument) => argument.replace(/^--case=.*/, '--case=x')));
  expect(stderr).toMatch(/no row with this query has the id "x".*row 1.*row 2/);
});

test('shards divide the cases, and check retests both states with their files', async () => {
  const rows = [createRow(['a.txt']), createRow({ 'a.txt': 'a recipe' }, false)];
  const sandbox = await setUpRows(rows);
  const shards = [await sandbox.runEval({ shard: '1/2' }), await sandbox.runEval({ shard: '2/2' })];
  expect(shards.flatMap(({ result }) => result.results.map(({ pass }) => pass))).toEqual([true, true]);

  const args = ['check', '--skill-path=skills/pdf', '--eval-set=queries.json'];
  expect((await sandbox.runCli([...args, '--update'])).exitCode).toBe(0);
  expect(readFileSync(join(sandbox.cwd, 'queries.baseline.json'), 'utf8')).not.toContain('a private scan');
  expect((await sandbox.runCli([...args, '--frozen'])).exitCode).toBe(0);
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createSkillFile('Cooks') });
  const { findings } = JSON.parse((await sandbox.runCli(args)).stdout).models[0];
  expect(findings).toMatchObject([{ kind: 'regression', files: [{ path: 'a.txt' }] }]);

  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION), 'a.txt': 'another scan' });
  expect((await sandbox.runCli([...args, '--frozen'])).exitCode).toBe(1);
});

test("a project's skill can name its own files and those of the repository, but no withheld file", async () => {
  const skill = 'repo/.claude/skills/pdf';
  const sandbox = await setUpRows([], {
    [`${skill}/SKILL.md`]: createSkillFile(DESCRIPTION),
    [`${skill}/a.txt`]: 'a scan',
    [`${skill}/denied.txt`]: 'text',
    'repo/.claude/settings.json': { permissions: { deny: ['Read(**/denied.txt)'] } },
    'repo/b.txt': 'text',
  });
  execFileSync('git', ['init', '--quiet', join(sandbox.cwd, 'repo')], { env: sandbox.env });
  function evaluateFiles(files) {
    sandbox.writeFiles({ [`${skill}/evals/set.json`]: [createRow(files)] });
    return sandbox.runEval({ 'skill-path': skill, 'eval-set': `${skill}/evals/set.json` });
  }

  expect(await evaluateFiles(['../a.txt', '../../../../b.txt'])).toMatchObject({ exitCode: 0 });
  expect((await evaluateFiles(['../denied.txt'])).stderr).toContain('withheld from the model by a permission rule');
  expect((await evaluateFiles(['../../../settings.json'])).stderr).toContain('can hold secrets or settings');
  expect((await evaluateFiles(['../../../../.git/config'])).stderr).toContain('can hold secrets or settings');
  expect((await evaluateFiles(['../SKILL.md'])).stderr).toContain('would reveal the skill');
});

test.for([
  [['missing.txt'], 'does not exist'],
  [['../a.txt'], 'is outside'],
  [['link.txt'], 'links to a file that is outside'],
  [['/a.txt'], 'is absolute'],
  [['data'], 'is not a regular file'],
  [['.env'], 'can hold secrets'],
  [['data/ignored.txt'], 'is ignored by git'],
  [['key.txt'], 'contains a secret'],
  [['set.json'], 'would reveal the skill or the labels'],
  [['large.bin'], 'exceeds the limit of 10 MB'],
  [{ '../b.txt': '' }, 'is outside the workspace'],
  [{ '.git/config': '' }, 'can hold secrets or settings'],
  [{ '.Claude/settings.json': '{}' }, 'contains .Claude'],
  [{ 'b/.mcp.json': '{}' }, 'contains .mcp.json'],
  [{ b: '', 'B/c': '' }, 'conflicts with "B/c"'],
  [{ 'notes.txt/b': '' }, 'is below notes.txt'],
  [{ b: 'x'.repeat(100_001) }, 'exceeds the limit of 100,000 characters'],
])('invalid files are refused before any run: case %#', async ([files, message]) => {
  const sandbox = await setUpRows([], {
    'app/notes.txt': 'text',
    'evals/set.json': [createRow(files)],
    'evals/.env': 'A=1',
    'evals/.gitignore': 'ignored.txt',
    'evals/data/ignored.txt': 'text',
    'evals/key.txt': `ghp_${'aB3dE6gH9'.repeat(4)}`,
    ...(files[0] === 'large.bin' && { 'evals/large.bin': 'x'.repeat(10 * 2 ** 20 + 1) }),
  });
  symlinkSync(join(sandbox.cwd, 'a.txt'), join(sandbox.cwd, 'evals/link.txt'));
  const { exitCode, stderr, requests } = await sandbox.runEval({ 'eval-set': 'evals/set.json', fixture: 'app' });

  expect(stderr).toContain('evals/set.json, row 1: ');
  expect(stderr).toContain(message);
  expect([exitCode, requests]).toEqual([2, []]);
});
