import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  COLLECTION_FILES,
  createCommentedSkillFile,
  ROUTING_ROWS,
  routeByFirstWord,
} from '../../support/collection.ts';
import { replyWithText } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const EVAL_ARGUMENTS = ['run-eval', 'skills', '--runs-per-query', '1'];
const listScores = ({ skills }) =>
  skills.map(({ name, summary }) => [name, summary.total, summary.precision, summary.recall]);

test('one run of a query serves every skill, and the confusion matrix counts the predictions', async () => {
  const set = [...ROUTING_ROWS, { query: 'merge two columns', expected_skill: 'sheets' }];
  const sandbox = await setUpSandbox({ ...COLLECTION_FILES, 'routing.json': set }, routeByFirstWord);
  const { exitCode, stdout, stderr } = await sandbox.runCli([...EVAL_ARGUMENTS, '--eval-set', 'routing.json']);
  const result = JSON.parse(stdout);
  expect([exitCode, result.spend.runs]).toEqual([1, 4]);
  expect(listScores(result)).toEqual([
    ['docs', 0, null, null],
    ['pdf', 2, 0.5, 1],
    ['sheets', 2, 1, 0.5],
  ]);
  expect(result.matrix).toEqual([
    { expected: 'pdf', taken_by: 'pdf', queries: 1 },
    { expected: 'sheets', taken_by: 'pdf', queries: 1 },
    { expected: 'sheets', taken_by: 'sheets', queries: 1 },
    { expected: null, taken_by: null, queries: 1 },
  ]);
  expect(stderr).toMatch(/^3 sheets +· +1 +1 +· +·$/m);
  expect(stderr).toMatch(/No queries +docs/);
});

test("a skill's own set labels a query for that skill only", async () => {
  const sets = {
    'skills/pdf/evals/triggers.json': [
      { query: 'merge these', should_trigger: true },
      { query: 'chart this', should_trigger: false },
    ],
    'skills/sheets/triggers.json': [
      { query: 'chart this', should_trigger: true },
      { query: 'draft a note', should_trigger: false },
    ],
  };
  const sandbox = await setUpSandbox({ ...COLLECTION_FILES, ...sets }, routeByFirstWord);
  const { exitCode, stdout } = await sandbox.runCli(EVAL_ARGUMENTS);
  expect([exitCode, JSON.parse(stdout).spend.runs]).toEqual([0, 3]);
  expect(listScores(JSON.parse(stdout))).toEqual([
    ['docs', 0, null, null],
    ['pdf', 2, 1, 1],
    ['sheets', 2, 1, 1],
  ]);
});

test('repeating --model compares models side by side, each with its own usage', async () => {
  const script = (context) => (/haiku/.test(context.request.model) ? replyWithText('No.') : routeByFirstWord(context));
  const sandbox = await setUpSandbox({ ...COLLECTION_FILES, 'routing.json': ROUTING_ROWS.slice(0, 1) }, script);
  const flags = [
    '--model',
    'sonnet',
    '--model',
    'haiku',
    'skills',
    '--eval-set',
    'routing.json',
    '--runs-per-query',
    '1',
  ];
  const { exitCode, stdout, stderr } = await sandbox.runCli(['run-eval', ...flags]);
  const { models } = JSON.parse(stdout);
  expect([exitCode, models.map(({ summary, spend }) => [summary.recall, spend.runs])]).toEqual([
    1,
    [
      [1, 1],
      [0, 1],
    ],
  ]);
  expect(stderr).toMatch(/^pass 1\/1 +FAIL 0\/1 +should trigger +pdf: merge these$/m);
});

test('shards merge into the result of one run, even an empty one, and shards of another run are refused', async () => {
  const sandbox = await setUpSandbox({ ...COLLECTION_FILES, 'routing.json': ROUTING_ROWS.slice(1) }, routeByFirstWord);
  const runEval = (...flags) => sandbox.runCli([...EVAL_ARGUMENTS, '--eval-set', 'routing.json', ...flags]);
  for (const index of [3, 1, 2])
    sandbox.writeFiles({ [`${index}.json`]: (await runEval('--shard', `${index}/3`)).stdout });
  const unsharded = JSON.parse((await runEval()).stdout);
  const merged = await sandbox.runCli(['report', '2.json', '3.json', '1.json', '--junit', 'j.xml']);
  const { results, summary, skills, matrix, spend } = JSON.parse(merged.stdout);
  expect(unsharded).toMatchObject({ results, summary, skills, matrix, spend: { runs: 0 } });
  expect([merged.exitCode, spend.runs]).toEqual([0, 2]);
  expect(readFileSync(join(sandbox.cwd, 'j.xml'), 'utf8')).toContain('tests="2" failures="0"');

  expect((await sandbox.runCli(['report', '1.json', '1.json', '2.json', '3.json'])).stderr).toContain('the same shard');
  sandbox.writeFiles({ 'skills/docs/SKILL.md': createCommentedSkillFile('other') });
  sandbox.writeFiles({ '3.json': (await runEval('--shard', '3/3')).stdout });
  expect((await sandbox.runCli(['report', '1.json', '2.json', '3.json'])).stderr).toContain(
    '3.json: this shard is not from the same command',
  );
});

test("report renders skill-creator's results in every format", async () => {
  const rows = [{ query: 'a <b>', should_trigger: true, trigger_rate: 0, triggers: 0, runs: 3, pass: false }];
  const sandbox = await setUpSandbox({
    'results.json': { skill_name: 'pdf', description: 'd', results: rows, summary: {} },
  });
  const { exitCode } = await sandbox.runCli([
    'report',
    'results.json',
    '--report',
    'p.html',
    '--markdown',
    'p.md',
    '--junit',
    'p.xml',
  ]);
  const [html, markdown, xml] = ['p.html', 'p.md', 'p.xml'].map((file) =>
    readFileSync(join(sandbox.cwd, file), 'utf8'),
  );
  expect(exitCode).toBe(0);
  expect(html).toContain('a &lt;b&gt;');
  expect(markdown).toContain('0 of 1 pass');
  expect(xml).toContain('failures="1"');
});
