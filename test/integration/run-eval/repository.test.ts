import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadEvalSet, planEval, runEval } from '../../../src/index.ts';
import { createSkillFiles, runInspect } from '../../support/inspect.ts';
import { callSkill, replyWithStructuredOutput, replyWithText } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const SKILLS = {
  ...createSkillFiles('skills', 'pdf', 'Merge and split PDF files'),
  ...createSkillFiles('skills', 'sheets', 'Total the columns of spreadsheets'),
};
const createSet = (name) => [{ query: `${name} please`, should_trigger: true }];
const SETS = { 'skills/pdf/triggers.json': createSet('pdf'), 'skills/sheets/triggers.json': createSet('sheets') };
const route = ({ query }) => (query.endsWith(' please') ? callSkill(query.split(' ')[0]) : replyWithText('Done.'));
const listVerdicts = (stdout) => JSON.parse(stdout).results.map(({ skill, pass, runs }) => [skill, pass, runs]);
const EVAL_ARGUMENTS = ['run-eval', '--runs-per-query=1'];
const suggestQuery = () =>
  replyWithStructuredOutput({ queries: [{ query: 'join my scans', should_trigger: true, why: 'a reason' }] });
const SUGGEST_ARGUMENTS = ['suggest', '--positives=1', '--negatives=0'];

test('each command names the pattern of eval sets that are elsewhere, and the pattern selects them', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, 'misc/evals/pdf/triggering.json': createSet('pdf') }, route);
  const pattern = 'misc/evals/{skill}/triggering.json';
  for (const command of ['run-eval', 'suggest', 'inspect'])
    expect((await sandbox.runCli([command])).stderr).toContain(`--eval-set '${pattern}'`);
  expect(sandbox.model.requests).toEqual([]);
  const { stdout } = await sandbox.runCli([...EVAL_ARGUMENTS, '--eval-set', pattern]);
  expect(listVerdicts(stdout)).toEqual([['pdf', true, 1]]);
  expect((await sandbox.runCli(['run-eval', '--eval-set', 'x/{skill}.json'])).stderr).toContain('matches no file');
});

test("a plugin's skill finds its eval set at the root of the marketplace", async () => {
  const sandbox = await setUpSandbox({
    '.git/HEAD': '',
    '.claude-plugin/marketplace.json': { name: 'm', plugins: [{ name: 'docs', source: './plugins/docs' }] },
    ...createSkillFiles('plugins/docs/skills', 'pdf'),
    'evals/pdf.json': { trigger: { positive: ['merge these'], negative: ['total this'] }, evals: [{ prompt: 'a b' }] },
  });
  const { queries, files } = await sandbox.runInProcess(() => loadEvalSet());
  expect(files).toEqual(['evals/pdf.json']);
  expect(queries.map(({ skill, should_trigger }) => [skill, should_trigger])).toEqual([
    ['docs:pdf', true],
    ['docs:pdf', false],
  ]);
});

test.each(['--only=pdf', '--skip=sheets'])('%s keeps the other skill as a competitor', async (flag) => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS }, route);
  const { stdout } = await sandbox.runCli([...EVAL_ARGUMENTS, flag]);
  expect([listVerdicts(stdout), JSON.parse(stdout).stamp.competitors]).toEqual([[['pdf', true, 1]], ['sheets']]);
  expect((await runInspect(sandbox, [flag])).result.skills.map(({ name }) => name)).toEqual(['pdf']);
});

test.each([
  ['--only=shets', 'Did you mean sheets?'],
  ['skills/shets', 'Did you mean skills/sheets?'],
  ['sheets', 'Did you mean skills/sheets?'],
  ['--only=calendar', 'Use one of pdf, sheets.'],
  ['--skip=pdf,sheets', 'excludes every selected skill'],
])('%s is rejected with "%s"', async (argument, message) => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS });
  expect(await sandbox.runCli(['run-eval', argument])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

test.each([
  ['sheets', 'over 1 MB', createSkillFiles('skills', 'sheets', 'x'.repeat(1_000_001))],
  ['sheets', 'disable-model', createSkillFiles('skills', 'sheets', 'Totals', 'disable-model-invocation: true')],
  ['skills/sheets', 'both are listed', createSkillFiles('.claude/skills', 'sheets')],
])('%s fails only its own queries, without a run: %s', async (name, reason, files) => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS, ...files }, route);
  const { exitCode, stdout } = await sandbox.runCli(EVAL_ARGUMENTS);
  expect([exitCode, ...listVerdicts(stdout)]).toEqual([1, ['pdf', true, 1], [name, false, 0]]);
  expect(JSON.parse(stdout).results[1].reason).toContain(reason);
  expect(sandbox.model.requests.map(({ query }) => query)).not.toContain('sheets please');
  expect((await sandbox.runCli(['check', '--update'])).exitCode).toBe(0);
  expect((await sandbox.runCli(['check'])).exitCode).toBe(0);
});

test('check --only compares with the baseline of the collection, and its update keeps the other skills', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS }, route);
  await sandbox.runCli(['check', '--update']);
  expect((await sandbox.runCli(['check', '--only=pdf'])).exitCode).toBe(0);
  await sandbox.runCli(['check', '--only=pdf', '--update']);
  expect(sandbox.readFile('skill-trigger.baseline.json')).toContain('sheets please');
  expect((await sandbox.runCli(['check', '--frozen'])).exitCode).toBe(0);
});

test('check fails when the front matter of a passing skill is no longer parsed, even if its name still triggers', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS }, route);
  await sandbox.runCli(['check', '--update']);
  sandbox.writeFiles({ 'skills/sheets/SKILL.md': `\n${SKILLS['skills/sheets/SKILL.md']}` });
  const { exitCode, stdout } = await sandbox.runCli(['check']);
  expect([exitCode, JSON.parse(stdout).problems.join()]).toEqual([1, expect.stringContaining('sheets')]);
});

test('with a pattern, check --only uses the baseline of the collection, and a deleted skill fails', async () => {
  const sets = {
    'evals/cases/pdf.json': { positive: ['pdf please'] },
    'evals/cases/sheets.json': { positive: ['sheets please'] },
  };
  const sandbox = await setUpSandbox({ ...SKILLS, ...sets }, route);
  expect((await runInspect(sandbox)).result.next_command).toContain('evals/cases/{skill}.json');
  const runCheck = async (...args) =>
    (await sandbox.runCli(['check', '--eval-set=evals/cases/{skill}.json', ...args])).exitCode;
  expect([await runCheck('--update'), await runCheck('--only=pdf')]).toEqual([0, 0]);
  rmSync(join(sandbox.cwd, 'skills/sheets'), { recursive: true });
  expect(await runCheck()).toBe(1);
});

test('suggest creates only the missing eval sets of a collection', async () => {
  const hiddenSkill = createSkillFiles('skills', 'deploy', 'Deploys', 'disable-model-invocation: true');
  const files = { ...SKILLS, ...hiddenSkill, 'skills/sheets/triggers.json': createSet('sheets') };
  const sandbox = await setUpSandbox(files, suggestQuery);
  const { exitCode, stdout, stderr } = await sandbox.runCli(SUGGEST_ARGUMENTS);
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    skills: [{ skill_name: 'pdf', file: 'skills/pdf/evals/triggers.json' }],
    skipped: [{ skill_name: 'deploy' }, { skill_name: 'sheets' }],
  });
  expect(stderr).toContain('skill-trigger review .');
  expect(sandbox.readFile('skills/pdf/evals/triggers.json')).toContain('join my scans');
  expect((await sandbox.runCli(SUGGEST_ARGUMENTS)).exitCode).toBe(1);
  expect(sandbox.model.requests.map(({ query }) => query.includes('Total the columns'))).toEqual([true]);
});

test('suggest stops a collection at one cost limit, and the same command resumes', async () => {
  const sandbox = await setUpSandbox(SKILLS, suggestQuery);
  const args = [...SUGGEST_ARGUMENTS, '--max-cost-usd=0.0000001', '--eval-set=sets/{skill}.json'];
  const [first, second] = [await sandbox.runCli(args), await sandbox.runCli(args)];
  expect([first.exitCode, second.exitCode]).toEqual([2, 0]);
  const files = [first, second].flatMap(({ stdout }) => JSON.parse(stdout).skills.map(({ file }) => file));
  expect(files.sort()).toEqual(['sets/pdf.json', 'sets/sheets.json']);
});

test('inspect reports similar descriptions and skills without queries, and names the next command', async () => {
  const sandbox = await setUpSandbox({
    ...SKILLS,
    ...SETS,
    ...createSkillFiles('skills', 'scans', 'Split and merge PDF files'),
  });
  const { advice, result, stderr } = await runInspect(sandbox);
  expect(advice.filter((line) => !line.endsWith('one-class'))).toEqual([
    'skills/scans/SKILL.md:2 no-queries',
    'skills/scans/SKILL.md:3 similar-descriptions',
  ]);
  expect(stderr.match(/Every query should trigger/g)).toHaveLength(1);
  expect(result.next_command).toBe('skill-trigger suggest --skill-path .');
  const { result: filteredResult } = await runInspect(sandbox, ['--skip=scans']);
  expect(filteredResult.next_command).toBe('skill-trigger run-eval --skill-path . --skip scans');
});

test('inline rows replace the eval set, and are validated like a file', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS }, route);
  const rows = [{ query: 'pdf now please', expected_skill: 'pdf', files: { 'a.txt': 'text' } }];
  const { results } = await sandbox.runInProcess(() => runEval({ rows }));
  expect(results).toMatchObject([{ query: 'pdf now please', skill: 'pdf', pass: true }]);
  for (const [invalidRows, message] of [
    [[{ query: 'no label' }], 'rows, row 1: the row has no label'],
    [[{ ...rows[0], files: ['a.txt'] }], 'cannot name a path'],
    [[], 'at least one row'],
    [null, 'must be an array'],
  ])
    await expect(sandbox.runInProcess(() => loadEvalSet({ rows: invalidRows }))).rejects.toThrow(message);
});

test('the typical cost counts only the runs that decide a verdict', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, ...SETS });
  const plan = await sandbox.runInProcess(() => planEval());
  expect(plan.typical_cost_usd / plan.estimated_cost_usd).toBeCloseTo(2 / 3);
});
