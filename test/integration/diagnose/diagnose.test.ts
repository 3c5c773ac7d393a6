import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnosisSchema } from '../../../src/formats/diagnosis.ts';
import { diagnose, renderHtml, renderMarkdown } from '../../../src/index.ts';
import { createSkillFile, DESCRIPTION, labelQueries } from '../../support/eval-data.ts';
import { unwrapLines } from '../../support/eval-sandbox.ts';
import { callSkill, callTool, getListedText, getWorkspaceDirectory, replyWithText } from '../../support/model.ts';
import { createDiagnosis } from '../../support/sample-diagnosis.ts';
import { setUpSandbox } from '../../support/setup.ts';

const QUERY = 'merge these scans';
const PERSONAL = '../home/.claude';
const PDF_FILE = `${PERSONAL}/skills/pdf/SKILL.md`;
const OTHER_SKILLS = Object.fromEntries(
  Array.from({ length: 16 }, (_, index) => [`${PERSONAL}/skills/s${index}/SKILL.md`, createSkillFile(`Task ${index}`)]),
);

const triggerUnless = (isBlocked) => (context) => (isBlocked(context) ? replyWithText('Done.') : callSkill('pdf'));
const preferCompetitor = (context) =>
  context.turn > 1 ? replyWithText('Done.') : callSkill(getListedText(context, 's5') ? 's5' : 'pdf');
const listCauses = ({ causes }) => causes.map(({ kind, name }) => `${kind} ${name}`);

async function setUpDiagnosis(script, files = {}) {
  const sandbox = await setUpSandbox({ [PDF_FILE]: createSkillFile(DESCRIPTION), ...OTHER_SKILLS, ...files }, script);
  async function runDiagnose(args = [], input = ['pdf', '--query', QUERY]) {
    const { exitCode, stdout, stderr } = await sandbox.runCli(['diagnose', ...input, ...args]);
    return { exitCode, result: stdout && JSON.parse(stdout), stderr: unwrapLines(stderr) };
  }
  return { ...sandbox, runDiagnose };
}

test('a skill that triggers exits 0 after five runs, and untested hooks come with their command', async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo hello' }] }] };
  const sandbox = await setUpDiagnosis(() => callSkill('pdf'), { [`${PERSONAL}/settings.json`]: { hooks } });
  const { exitCode, result } = await sandbox.runDiagnose();
  expect([exitCode, result.status, result.causes, result.spend.runs]).toEqual([0, 'triggers', [], 5]);
  expect(result.next_steps).toEqual([
    {
      reason: expect.stringContaining('1 hook was not tested'),
      command: `skill-trigger diagnose pdf --query '${QUERY}' --hooks`,
    },
  ]);
});

test('a competitor is named with its line and a remedy that works, and report renders the result again', async () => {
  const sandbox = await setUpDiagnosis(preferCompetitor);
  const { exitCode, result, stderr } = await sandbox.runDiagnose(['--report=first.html']);
  expect([exitCode, listCauses(diagnosisSchema.parse(result))]).toEqual([1, ['competitor s5']]);
  expect(stderr).toContain('competitor: ~/.claude/skills/s5/SKILL.md:2');
  expect(stderr).toContain('Confirmed on new runs: 0 of 6 with it, 6 of 6 without.');
  expect(result.spend.runs).toBe(25);

  await sandbox.runCli(['report', 'reports', '--report=second.html', '--markdown=summary.md', '--junit=junit.xml']);
  expect(sandbox.readFile('second.html')).toBe(sandbox.readFile('first.html'));
  expect(sandbox.readFile('summary.md')).toContain('| Confirm | Without s5 | 6 of 6 |');
  expect(sandbox.readFile('junit.xml')).toContain('s5 triggers instead of pdf.');

  sandbox.writeFiles({ [`${PERSONAL}/skills/s5/SKILL.md`]: createSkillFile('Task', `${result.causes[0].remedy}\n`) });
  expect((await sandbox.runDiagnose()).exitCode).toBe(0);
});

test('a competitor that never triggers itself is found among 16 skills within 60 runs', async () => {
  const sandbox = await setUpDiagnosis(triggerUnless((context) => getListedText(context, 's11')));
  const result = await sandbox.runInProcess(() => diagnose({ skillPath: 'pdf', query: QUERY }));
  expect([listCauses(result), result.spend.runs]).toEqual([['competitor s11'], 37]);
});

test("a project's rule and its sibling skill are both found", async () => {
  const hasRule = (context) => existsSync(join(getWorkspaceDirectory(context), '.claude/rules/b.md'));
  const sandbox = await setUpDiagnosis(
    triggerUnless((context) => hasRule(context) || getListedText(context, 'sibling')),
    {
      'shop/CLAUDE.md': 'Be brief.',
      'shop/.claude/rules/b.md': 'Use no skill.',
      'shop/.claude/skills/sibling/SKILL.md': createSkillFile('Scans'),
    },
  );
  const { result } = await sandbox.runDiagnose(['--fixture=shop']);
  expect(listCauses(result)).toEqual(['competitor sibling', 'instructions shop/.claude/rules/b.md']);
  expect(result.status).toBe('explained');
});

test('the earlier messages of --after and those of a row are a cause', async () => {
  const messages = [
    { role: 'user', content: 'Use no skill.' },
    { role: 'assistant', content: 'OK.' },
  ];
  const sandbox = await setUpDiagnosis(
    triggerUnless(({ request }) => JSON.stringify(request).includes('Use no skill.')),
    { 'chat.json': messages, 'set.json': [{ query: QUERY, should_trigger: true, prior_messages: messages }] },
  );
  const cause = { kind: 'conversation', remedy: `/pdf ${QUERY}` };
  expect((await sandbox.runDiagnose(['--after=chat.json'])).result.causes).toMatchObject([
    { ...cause, file: 'chat.json' },
  ]);
  expect((await sandbox.runDiagnose(['--eval-set=set.json'], ['pdf'])).result.causes).toMatchObject([cause]);
});

test('without --query, it takes five positives, and groups the queries by cause', async () => {
  const queries = ['other', ...Array.from({ length: 6 }, (_, index) => `merge ${index}`)];
  const sandbox = await setUpDiagnosis(
    triggerUnless(({ query }) => /[135]/.test(query)),
    { [`${PERSONAL}/skills/pdf/evals/triggers.json`]: labelQueries(queries) },
  );
  const { result } = await sandbox.runDiagnose([], ['pdf']);
  expect(result.queries.map(({ query }) => query)).toEqual(queries.slice(1, 6));
  expect(result.causes).toMatchObject([
    {
      kind: 'description',
      queries: ['merge 1', 'merge 3'],
      confirmation: { with: { triggers: 0, runs: 12 } },
      remedy: expect.stringMatching(/^skill-trigger run-loop \S+pdf --installed$/),
    },
  ]);
});

test('misses that began to edit come with the command for a full run', async () => {
  const sandbox = await setUpDiagnosis(() => callTool('Write', { file_path: 'a.txt', content: 'a' }));
  const { result } = await sandbox.runDiagnose();
  expect(result.next_steps).toMatchObject([{ command: `skill-trigger diagnose pdf --query '${QUERY}' --full-run` }]);
});

test('a limit stops the search without a cause, and the same command resumes it', async () => {
  const sandbox = await setUpDiagnosis(preferCompetitor);
  const stopped = await sandbox.runDiagnose(['--max-runs=12']);
  expect([stopped.exitCode, stopped.result.status, stopped.result.causes]).toEqual([2, 'stopped', []]);
  const { result } = await sandbox.runDiagnose();
  expect([listCauses(result), result.spend.reused, result.spend.runs]).toEqual([['competitor s5'], 12, 13]);
});

test('--dry-run and a missing query make no runs', async () => {
  const sandbox = await setUpDiagnosis(preferCompetitor);
  expect(await sandbox.runDiagnose(['--dry-run'])).toMatchObject({ exitCode: 0, result: { queries: 1 } });
  expect(await sandbox.runDiagnose([], ['pdf'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('skill-trigger diagnose pdf --query'),
  });
  expect(sandbox.model.requests).toEqual([]);
});

test.for([
  ['a hidden skill', 'pdf', { [PDF_FILE]: createSkillFile('x', 'disable-model-invocation: true\n') }, /: false$/],
  [
    'invalid YAML',
    'pdf',
    { [PDF_FILE]: createSkillFile('Use when: x\n  and y: z') },
    /^description: "Use when: x and y: z"$/,
  ],
  [
    'a shadowed skill',
    '.claude/skills/pdf',
    { '.claude/skills/pdf/SKILL.md': createSkillFile('x') },
    /^mv \S+ \S+pdf-2$/,
  ],
  ['a nested skill', `${PERSONAL}/skills/a/b`, { [`${PERSONAL}/skills/a/b/SKILL.md`]: createSkillFile('x') }, /^mv /m],
])('%s is not listed, which needs no query and no runs', async ([, skillPath, files, remedy]) => {
  const sandbox = await setUpDiagnosis(preferCompetitor, files);
  const { exitCode, result } = await sandbox.runDiagnose([], [skillPath]);
  expect([exitCode, sandbox.model.requests]).toEqual([1, []]);
  expect(result.causes).toMatchObject([{ kind: 'not-listed', remedy: expect.stringMatching(remedy) }]);
});

test('a skill that is not installed is measured, and the result says how to install it', async () => {
  const sandbox = await setUpDiagnosis(() => callSkill('pdf'));
  renameSync(join(sandbox.cwd, PERSONAL, 'skills/pdf'), join(sandbox.cwd, 'pdf'));
  const { result, stderr } = await sandbox.runDiagnose();
  expect(result).toMatchObject({ installed: false, next_steps: [{ command: expect.stringContaining('cp -R pdf ') }] });
  expect(stderr).toContain('pdf is not installed.');
});

test("the user's text stays text in the reports", () => {
  const result = createDiagnosis('<img src=x>');
  expect(renderHtml(result)).not.toContain('<img');
  expect(renderMarkdown(result).replace(/```.*?```|`.*?`/gs, '')).not.toMatch(/(?<!\\)<img/);
});
