import { expect, test } from 'vitest';
import { createSkillFile } from '../support/eval-data.ts';
import { setUpSandbox } from '../support/setup.ts';

test('suggest --offline writes the queries of the simulated model to a new eval set', async () => {
  const sandbox = await setUpSandbox({
    'skills/pdf/SKILL.md': createSkillFile('Merge and split PDF files'),
    'skills/sheets/SKILL.md': createSkillFile('Work with spreadsheets'),
  });
  const { exitCode } = await sandbox.runCli(['suggest', 'skills/pdf', '--offline', '--positives=1', '--negatives=1']);
  expect([exitCode, sandbox.model.requests]).toEqual([0, []]);
  expect(JSON.parse(sandbox.readFile('skills/pdf/evals/triggers.json'))).toEqual([
    { query: 'Please help: The real body', should_trigger: true, note: 'simulated: a statement of the skill' },
    {
      query: 'Please help: Work with spreadsheets',
      should_trigger: false,
      note: 'simulated: the description of sheets',
    },
  ]);
});
