import { expect, test } from 'vitest';
import { DESCRIPTION, respondCorrectly } from '../support/eval-data.ts';
import { setUpEvalSandbox } from '../support/eval-sandbox.ts';
import { callSkill, respondByTurn } from '../support/model.ts';

test("the result keeps skill-creator's fields, and the table lists failures first, each with its reason", async () => {
  const sandbox = await setUpEvalSandbox(
    ['merge these', 'hum', 'merge those', 'print a pdf'],
    respondByTurn({
      'merge these': [callSkill('pdf')],
      'merge those': [callSkill('simplify')],
      'print a pdf': [callSkill('pdf')],
    }),
  );
  const { result, stderr, exitCode } = await sandbox.runEval();
  expect(result).toMatchObject({
    skill_name: 'pdf',
    description: DESCRIPTION,
    results: [
      { query: 'merge these', should_trigger: true, trigger_rate: 1, triggers: 1, runs: 1, pass: true },
      { query: 'hum', should_trigger: false, trigger_rate: 0, triggers: 0, runs: 1, pass: true },
      { query: 'merge those', should_trigger: true, trigger_rate: 0, triggers: 0, runs: 1, pass: false },
      { query: 'print a pdf', should_trigger: false, trigger_rate: 1, triggers: 1, runs: 1, pass: false },
    ],
    summary: { total: 4, passed: 2, failed: 2, errored: 0, precision: 0.5, recall: 0.5, f1: 0.5 },
    stamp: { cli_version: expect.stringMatching(/^\d+\./), model: sandbox.model.requests[0].request.model },
  });
  expect(stderr).toMatch(
    /at most 4 new runs.*merge those ↳ `simplify` triggered instead.*print a pdf ↳ triggered at turn 1.*merge these/,
  );
  expect(exitCode).toBe(1);
});

test('an invalid eval set stops the command before Claude Code is started', async () => {
  const sandbox = await setUpEvalSandbox([], respondCorrectly, {
    'set.csv': 'query,should_trigger\nmerge,true\nhum,maybe\n',
  });
  const { stderr, stdout, exitCode } = await sandbox.runEval({ 'eval-set': 'set.csv', 'claude-path': 'missing' });
  expect(stderr).toMatch(/^set\.csv, \w+ \d: "maybe" is not a label/);
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 2 });
});

test('the host adapter rejects an unknown effort level', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const { stderr, stdout, exitCode } = await sandbox.runEval({ effort: 'most' });
  expect(stderr).toMatch(/^--effort must be one of/);
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 2 });
});
