import { expect, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { replyWithStructuredOutput } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const SKILLS = {
  'skills/pdf/SKILL.md': `${createSkillFile('Merge and split PDF files')}\n- Merge scans into one file\n- Fill in a form\n`,
  'skills/sheets/SKILL.md': createSkillFile('Work with spreadsheets'),
};
const createRow = (query, should_trigger, belongs_to) => ({ query, should_trigger, belongs_to, why: 'a reason' });

test('creates a model-labeled eval set from a prompt that lists the competitors', async () => {
  const queries = [
    createRow('total column C', false, 'sheets'),
    createRow('join my scans', true),
    createRow('one too many', true),
  ];
  const sandbox = await setUpSandbox(SKILLS, () => replyWithStructuredOutput({ queries }));
  const { exitCode } = await sandbox.runCli(['suggest', 'skills/pdf', '--positives=1', '--negatives=1']);
  expect(exitCode).toBe(0);
  expect(sandbox.model.requests.map(({ query }) => query.includes('Work with spreadsheets'))).toEqual([true]);
  expect(JSON.parse(sandbox.readFile('skills/pdf/evals/triggers.json'))).toEqual([
    { query: 'join my scans', should_trigger: true, note: 'model-labelled: a reason' },
    { query: 'total column C', should_trigger: false, note: 'model-labelled: a reason' },
  ]);
});

test('a second request replaces duplicates, slash commands and contradictory rows', async () => {
  const originalText = 'query,should_trigger,note\nJoin my scans,true,mine\n';
  const firstResponseRows = [
    createRow('join my scans!', false),
    createRow('/pdf go', true),
    createRow('total it', true, 'sheets'),
    createRow('cut it', true),
  ];
  const sandbox = await setUpSandbox({ ...SKILLS, 'skills/pdf/triggers.csv': originalText }, ({ query }) =>
    replyWithStructuredOutput({
      queries: query.includes('"cut it"') ? [createRow('fix my printer', false)] : firstResponseRows,
    }),
  );
  await sandbox.runCli(['suggest', 'skills/pdf', '--positives=1', '--negatives=1']);
  expect(sandbox.readFile('skills/pdf/triggers.csv')).toBe(
    `${originalText}cut it,true,model-labelled: a reason\nfix my printer,false,model-labelled: a reason\n`,
  );
});

test('an eval set that cannot be extended is rejected before any request', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, 'skills/pdf/triggers.yaml': 'should_trigger:\n  - join my scans\n' });
  const { exitCode, stderr } = await sandbox.runCli(['suggest', 'skills/pdf']);
  expect([exitCode, sandbox.model.requests]).toEqual([2, []]);
  expect(stderr).toContain('triggers.yaml: cannot add a query that should not trigger');
});

test('--offline marks its rows simulated', async () => {
  const sandbox = await setUpSandbox(SKILLS);
  const { added } = JSON.parse((await sandbox.runCli(['suggest', 'skills/pdf', '--offline', '--positives=3'])).stdout);
  expect(added.map(({ note }) => note.split(':')[0])).toEqual(Array(13).fill('simulated'));
  expect(sandbox.model.requests).toEqual([]);
});

test.each([
  ['mine', ['--offline'], 'contains real queries'],
  ['simulated: a statement', [], 'contains simulated queries'],
])('real and simulated rows are not mixed when the existing note is "%s"', async (note, flags, message) => {
  const originalText = `query,should_trigger,note\njoin my scans,true,${note}\n`;
  const sandbox = await setUpSandbox({ ...SKILLS, 'skills/pdf/triggers.csv': originalText });
  const { exitCode, stderr } = await sandbox.runCli(['suggest', 'skills/pdf', ...flags]);
  expect([exitCode, sandbox.readFile('skills/pdf/triggers.csv'), sandbox.model.requests]).toEqual([
    2,
    originalText,
    [],
  ]);
  expect(stderr).toContain(message);
});

test('reports missing queries, and prints a run-eval command with the same competitors', async () => {
  const sandbox = await setUpSandbox(SKILLS, () =>
    replyWithStructuredOutput({ queries: [createRow('join my scans', true)] }),
  );
  const { stderr } = await sandbox.runCli(['suggest', 'skills/pdf', '--alone', '--with', 'skills/sheets']);
  expect(stderr).toContain('Only 1 of the 20');
  expect(stderr).toContain('run-eval skills/pdf --with skills/sheets --alone');
});

test('run-eval without an eval set prints a working suggest command', async () => {
  const sandbox = await setUpSandbox(SKILLS, () =>
    replyWithStructuredOutput({ queries: [createRow('join my scans', true)] }),
  );
  const { exitCode, stderr } = await sandbox.runCli(['run-eval', 'skills']);
  expect([exitCode, sandbox.model.requests]).toEqual([2, []]);
  const [, command] = /skill-trigger (suggest .*)/.exec(stderr);
  await sandbox.runCli([...command.split(' '), '--positives=1', '--negatives=0']);
  expect(JSON.parse(sandbox.readFile('skills/pdf/evals/triggers.json'))).toMatchObject([{ query: 'join my scans' }]);
});

test('--dry-run plans only the skills without an eval set, and sends nothing', async () => {
  const sandbox = await setUpSandbox({ ...SKILLS, 'skills/pdf/triggers.csv': 'query,should_trigger\nJoin,true\n' });
  const { exitCode, stdout } = await sandbox.runCli(['suggest', 'skills', '--dry-run']);
  expect([exitCode, sandbox.model.requests]).toEqual([0, []]);
  expect(JSON.parse(stdout)).toMatchObject({ skills: ['sheets'], most_asks: 2, most_runs: 0 });
});
