import { expect, test } from 'vitest';
import { setUpBaseline, setUpCheckSandbox } from '../../support/check-sandbox.ts';
import { createCommentedSkillFile } from '../../support/collection.ts';
import { callSkill, callTool, getListedText, replyWithText } from '../../support/model.ts';

const SKILL_NAMES = ['docs', 'pdf', 'sheets'];
const BASELINE = 'skills/skill-trigger.baseline.json';
const createRows = (verb, count) =>
  Array.from({ length: count }, (_, index) => ({ query: `${verb} ${verb}${index}`, should_trigger: true }));
const createFiles = (sheetsQueryCount) => ({
  'skills/docs/SKILL.md': createCommentedSkillFile('draft letters'),
  'skills/docs/triggers.json': createRows('draft', 2),
  'skills/pdf/SKILL.md': createCommentedSkillFile('merge scans'),
  'skills/pdf/triggers.json': [...createRows('merge', 2), { query: 'unknown verb', should_trigger: true }],
  'skills/sheets/SKILL.md': createCommentedSkillFile('chart tables'),
  'skills/sheets/triggers.json': createRows('chart', sheetsQueryCount),
});

/** Calls the first skill whose description has the query's first word. The word `anything` matches three others. */
function routeQuery(context) {
  const [verb] = context.query.split(' ');
  const isMatch = (word) => word === verb || (word === 'anything' && /chart[012]$/.test(context.query));
  const name = SKILL_NAMES.find((skill) => getListedText(context, skill).split(' ').some(isMatch));
  return name && context.turn === 1 ? callSkill(name) : replyWithText('Done.');
}

const setUpCollection = (sheetsQueryCount = 2) => setUpBaseline(createFiles(sheetsQueryCount), routeQuery, ['skills']);
const getScope = ({ result }) => result.models[0].scope;
const readRecord = (sandbox) => JSON.parse(sandbox.readFile(BASELINE)).models[0];

test('an edit is measured on its own queries and a sample, and an update keeps the other verdicts', async () => {
  const sandbox = await setUpCollection(40);
  const { queries } = readRecord(sandbox);
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createCommentedSkillFile('merge pages') });
  const plan = JSON.parse((await sandbox.runCli(['check', 'skills', '--changed', '--dry-run'])).stdout);
  expect(plan).toMatchObject({ queries: 33, most_runs: 33 });

  const requestCount = sandbox.model.requests.length;
  const output = await sandbox.runCheck(['--changed']);
  expect([output.exitCode, sandbox.model.requests.length - requestCount]).toEqual([0, 33]);
  expect(output.stderr).toMatch(/^Scope +Measured 33 of 45 queries/m);
  await sandbox.updateBaseline(['--changed']);
  expect(readRecord(sandbox).queries).toEqual(queries);
  expect((await sandbox.runCheck(['--frozen'])).exitCode).toBe(0);
});

test('a regression in the sample widens a check and an update to all queries', async () => {
  const sandbox = await setUpCollection(31);
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createCommentedSkillFile('merge anything') });
  const output = await sandbox.runCheck(['--changed']);
  expect(getScope(output)).toMatchObject({ measured_queries: 36, full_reason: 'a query of the sample regressed' });
  expect(output.result.problems[0]).toMatch(/^3 queries regressed: 3 triggered pdf instead\./);
  await sandbox.updateBaseline(['--changed']);
  const chartRows = readRecord(sandbox).queries.filter(({ skill, pass }) => skill === 'sheets' && !pass);
  expect(chartRows).toMatchObject(Array(3).fill({ pass: false, triggered_skills: ['pdf'] }));
});

test('without a change nothing runs, the minimums use the baseline, and an update changes no byte', async () => {
  const sandbox = await setUpCollection();
  const [baselineText, requestCount] = [sandbox.readFile(BASELINE), sandbox.model.requests.length];
  const output = await sandbox.runCheck(['--changed', '--fresh', '--min-recall=0.6', '--junit=j.xml']);
  expect([output.exitCode, getScope(output).measured_queries]).toEqual([0, 0]);
  expect((await sandbox.runCheck(['--changed', '--min-recall=0.9'])).result.problems).toEqual([
    'The recall of pdf is 67%, below --min-recall 0.9.',
  ]);
  await sandbox.updateBaseline(['--changed', '--fresh']);
  expect([sandbox.readFile(BASELINE), sandbox.model.requests.length]).toEqual([baselineText, requestCount]);
});

test('new and relabeled rows are measured, and a removed row leaves the baseline', async () => {
  const sandbox = await setUpCollection();
  const rows = [
    { query: 'draft draft0', should_trigger: false },
    { query: 'draft more', should_trigger: true },
  ];
  sandbox.writeFiles({ 'skills/docs/triggers.json': rows });
  const output = await sandbox.runCheck(['--changed']);
  expect([output.exitCode, getScope(output).measured_queries]).toEqual([1, 2]);
  await sandbox.updateBaseline(['--changed']);
  expect(readRecord(sandbox).queries.filter(({ skill }) => skill === 'docs')).toMatchObject(rows);
});

test('each model has its own scope: another CLI version or a new model measures all queries', async () => {
  const sandbox = await setUpCheckSandbox(createFiles(2), routeQuery, ['skills']);
  await sandbox.updateBaseline(['--model=haiku', '--model=sonnet']);
  const baseline = JSON.parse(sandbox.readFile(BASELINE));
  baseline.models[0].stamp.cli_version = '1.0.0';
  sandbox.writeFiles({ [BASELINE]: baseline });
  const { result } = await sandbox.runCheck(['--changed', '--model=haiku', '--model=sonnet', '--model=opus']);
  expect(result.models.map(({ scope }) => [scope.measured_queries, scope.full_reason])).toEqual([
    [7, expect.stringMatching(/^the CLI \(1\.0\.0 to .+\) changed$/)],
    [0, undefined],
    [7, expect.stringMatching(/^the model/)],
  ]);
});

test('an entry that is no longer truncated counts as changed', async () => {
  const sandbox = await setUpCollection();
  const baseline = JSON.parse(sandbox.readFile(BASELINE));
  baseline.models[0].truncated_skills = ['docs'];
  sandbox.writeFiles({ [BASELINE]: baseline });
  expect(getScope(await sandbox.runCheck(['--changed'])).measured_queries).toBe(7);
});

test('a baseline of version 1 selects queries, and its update measures all', async () => {
  const sandbox = await setUpCollection();
  const { project: _, ...record } = readRecord(sandbox);
  sandbox.writeFiles({ [BASELINE]: { format: 'skill-trigger/baseline', version: 1, models: [record] } });
  expect(getScope(await sandbox.runCheck(['--changed'])).measured_queries).toBe(0);
  sandbox.writeFiles({ 'skills/docs/SKILL.md': createCommentedSkillFile('letters') });
  expect((await sandbox.runCheck(['--changed'])).kinds).toEqual([
    'regression: draft draft0',
    'regression: draft draft1',
  ]);
  expect(getScope(await sandbox.updateBaseline(['--changed'])).full_reason).toContain('version 1');
});

test('a project file selects the queries that read it and a sample, and an instruction file selects all', async () => {
  const files = { ...createFiles(12), 'app/notes.txt': 'fine', 'app/other.txt': '', 'app/CLAUDE.md': 'Be brief.' };
  let isBroken = false;
  function readAndRoute(context) {
    const isReader = context.query === 'draft draft0';
    if (context.turn === 1)
      return isReader ? callTool('Read', { file_path: 'notes.txt' }) : callTool('Glob', { pattern: '*' });
    return isReader && isBroken ? replyWithText('Done.') : routeQuery({ ...context, turn: context.turn - 1 });
  }
  const sandbox = await setUpBaseline(files, readAndRoute, ['skills', '--fixture=app']);
  sandbox.writeFiles({ 'app/other.txt': 'edited' });
  const unrelated = await sandbox.runCheck(['--changed']);
  expect([unrelated.exitCode, getScope(unrelated).measured_queries]).toEqual([0, 3]);

  sandbox.writeFiles({ 'app/CLAUDE.md': 'Be polite.' });
  expect(getScope(await sandbox.runCheck(['--changed'])).full_reason).toBe('app/CLAUDE.md changed');

  isBroken = true;
  sandbox.writeFiles({ 'app/CLAUDE.md': 'Be brief.', 'app/notes.txt': 'broken' });
  expect((await sandbox.runCheck(['--changed'])).kinds).toEqual(['regression: draft draft0']);
});

test.each(['--frozen', '--shard=1/2'])('--changed refuses %s', async (flag) => {
  const sandbox = await setUpCheckSandbox(createFiles(2), routeQuery, ['skills']);
  const { exitCode, stderr } = await sandbox.runCheck(['--changed', flag]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(flag.split('=')[0])]);
});

test('--require-eval-set fails without runs on a skill that no query should trigger', async () => {
  const sandbox = await setUpCollection();
  sandbox.writeFiles({ 'skills/manual/SKILL.md': '---\ndescription: deploy\ndisable-model-invocation: true\n---\n' });
  sandbox.writeFiles({ 'skills/slides/SKILL.md': createCommentedSkillFile('present decks') });
  const [baselineText, requestCount] = [sandbox.readFile(BASELINE), sandbox.model.requests.length];
  for (const flag of ['--changed', '--frozen', '--update']) {
    const { exitCode, result, stderr } = await sandbox.runCheck(['--require-eval-set', flag]);
    expect([exitCode, result.untested_skills]).toEqual([1, ['slides']]);
    expect(stderr).toContain('skill-trigger suggest skills/slides');
  }
  expect([sandbox.readFile(BASELINE), sandbox.model.requests.length]).toEqual([baselineText, requestCount]);
});

test('the reports have the diff, the scores before and after, only new confusions, and a fix', async () => {
  const sandbox = await setUpCollection();
  sandbox.writeFiles({ 'skills/docs/SKILL.md': createCommentedSkillFile('chart letters') });
  const { stderr } = await sandbox.runCheck(['--changed', '--markdown=summary.md', '--report=report.html']);
  const [markdown, html] = [sandbox.readFile('summary.md'), sandbox.readFile('report.html')];
  expect(markdown).toContain('4 queries regressed: 2 triggered docs instead, 2 triggered no skill.');
  expect(markdown).toContain('```diff\n- draft letters\n+ chart letters\n```');
  expect(markdown).toContain('| sheets | 2/2 → 0/2 | 100% → n/a | 100% → 0% |');
  expect(markdown).toContain('| sheets | docs | 2 |\n| docs | no skill | 2 |\n\n');
  expect(markdown).not.toContain('| pdf |');
  for (const text of [stderr, markdown, html]) {
    expect(text).toContain('1 failing query also failed in the baseline');
    expect(text).toMatch(
      /skills\/docs\/SKILL\.md:\W?3.*run-loop skills --only docs,sheets --write.*check skills --update --changed/s,
    );
  }
  expect(html.match(/class="badge[^"]*">regression</g)).toHaveLength(4);
  expect(html).toContain('Also failed in the baseline');
});

test('--only cannot update a part of a record, and names the command that updates all of it', async () => {
  const sandbox = await setUpCollection();
  const baselineText = sandbox.readFile(BASELINE);
  sandbox.writeFiles({ 'skills/docs/SKILL.md': createCommentedSkillFile('draft notes') });
  const { exitCode, stderr } = await sandbox.runCli(['check', 'skills', '--update', '--only=docs']);
  expect([exitCode, sandbox.readFile(BASELINE)]).toEqual([2, baselineText]);
  expect(stderr).toMatch(/check skills --update --changed$/m);
  const { result } = await sandbox.runCheck(['--only=docs', '--frozen']);
  expect(result.arguments.update).toEqual(['skills', '--update', '--changed']);
  await sandbox.updateBaseline(['--changed']);
  expect((await sandbox.runCheck(['--frozen'])).exitCode).toBe(0);
});

test('an update with --skip or a skill that cannot load keeps the verdicts of the other skills', async () => {
  const sandbox = await setUpCollection();
  const record = readRecord(sandbox);
  sandbox.writeFiles({ 'skills/sheets/SKILL.md': `---\ndescription: chart\n---\n${'x'.repeat(2 ** 21)}` });
  expect((await sandbox.runCheck(['--changed'])).exitCode).toBe(1);
  expect((await sandbox.runCheck(['--skip=sheets', '--changed'])).exitCode).toBe(0);
  await sandbox.updateBaseline(['--skip=sheets']);
  await sandbox.updateBaseline();
  expect(JSON.parse(sandbox.readFile(BASELINE)).models).toContainEqual(record);
});
