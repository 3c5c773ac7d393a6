import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { UserError } from '../../../src/util/errors.ts';
import { createSkillFile, DESCRIPTION, respondCorrectly } from '../../support/eval-data.ts';
import { installFakeQualityCases } from '../../support/fake-quality-cases.ts';
import { callSkill, replyWithText } from '../../support/model.ts';
import {
  CASE_FILES,
  formatDocument,
  getCheckStatuses,
  listArchives,
  runCommand,
  runPack,
  SKILL_FILES,
} from '../../support/release.ts';
import { setUpSandbox } from '../../support/setup.ts';

const setUpSuite = (files) => setUpSandbox({ ...SKILL_FILES, ...CASE_FILES, ...files }, respondCorrectly);
const UNGRADED_RUN = { passed: null, reason: 'API Error: 400' };

test('reuses cached runs until a file of the skill changes', async () => {
  const { runCase } = installFakeQualityCases();
  const sandbox = await setUpSuite();
  await runPack(sandbox);
  expect([(await runPack(sandbox)).requests, runCase.mock.calls.length]).toEqual([[], 1]);
  sandbox.writeFiles({ 'pdf/notes.md': 'A new file.' });
  expect([(await runPack(sandbox)).requests, runCase.mock.calls.length]).toEqual([[], 2]);
});

test('reuses the runs of cases whose directory names are long or not ASCII', async () => {
  installFakeQualityCases();
  const caseFiles = ['結合', 'join-'.repeat(20)].flatMap((name) =>
    Object.entries(CASE_FILES).map(([path, content]) => [path.replace('/join/', `/${name}/`), content]),
  );
  const sandbox = await setUpSandbox({ ...SKILL_FILES, ...Object.fromEntries(caseFiles) }, respondCorrectly);
  expect((await runPack(sandbox)).result.spend).toMatchObject({ runs: 4, reused: 0 });
  expect((await runPack(sandbox)).result.spend).toMatchObject({ runs: 0, reused: 4 });
});

test('executes the first run alone, and the others concurrently', async () => {
  const activeCounts = [];
  let activeCount = 0;
  installFakeQualityCases(async () => {
    activeCounts.push(++activeCount);
    await sleep(50);
    activeCount -= 1;
  });
  await runPack(await setUpSuite(), '--runs-per-case=3', '--num-workers=4');
  expect(activeCounts).toEqual([1, 1, 2]);
});

test('a failed case exits with 1, and its tool errors are counted', async () => {
  const reason = 'kept: mcp__files__remove called 1x';
  installFakeQualityCases(() => ({ passed: false, reason, tool_calls: 1, tool_errors: 1 }));
  const sandbox = await setUpSuite();
  const { exitCode, result, stderr } = await runPack(sandbox);
  expect(stderr).toContain(`join: ${reason}`);
  expect(getCheckStatuses(result.verification)).toMatchObject({ pass_rate: 'failed' });
  expect(result.verification.metrics).toMatchObject({ pass_rate: 0, tool_error_rate: 1, schema_valid_rate: null });
  expect([exitCode, listArchives(sandbox)]).toEqual([1, []]);
});

test('a suite in which no run loads the skill fails, although its graders pass', async () => {
  installFakeQualityCases(() => ({ used_skill: false }));
  const { exitCode, result } = await runPack(await setUpSuite());
  expect(getCheckStatuses(result.verification)).toMatchObject({ pass_rate: 'passed', skill_used: 'failed' });
  expect(exitCode).toBe(1);
});

test('an ungraded run exits with 2 at any threshold, after two attempts for the whole suite', async () => {
  const { runCase } = installFakeQualityCases(() => UNGRADED_RUN);
  const sandbox = await setUpSuite();
  const { exitCode, stderr } = await runPack(sandbox, '--min-pass-rate=0', '--runs-per-case=10');
  expect(stderr).toContain('join could not be graded: API Error: 400');
  expect([exitCode, runCase.mock.calls.length, listArchives(sandbox)]).toEqual([2, 2, []]);
});

test('retries an ungraded run once', async () => {
  const runs = [UNGRADED_RUN];
  installFakeQualityCases(() => runs.shift());
  const { exitCode, result } = await runPack(await setUpSuite());
  expect([exitCode, result.spend.errors]).toEqual([0, 1]);
});

test('starts no further run after the engine throws', async () => {
  const { runCase } = installFakeQualityCases(() => Promise.reject(new UserError('The report is missing.')));
  const { exitCode, stderr } = await runPack(await setUpSuite(), '--runs-per-case=5');
  expect(stderr).toContain('The report is missing.');
  expect([exitCode, runCase.mock.calls.length]).toEqual([2, 1]);
});

test('a suite that the host cannot load exits with 2 before any model request', async () => {
  const { runCase, validateSuite } = installFakeQualityCases();
  validateSuite.mockRejectedValue(new UserError('The suite is invalid.'));
  const { exitCode, stderr, requests } = await runPack(await setUpSuite());
  expect(stderr).toContain('The suite is invalid.');
  expect([exitCode, requests.length, runCase.mock.calls.length]).toEqual([2, 0, 0]);
});

const HOOKS = 'hooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n          command: touch x\n';

test.each([
  ['SKILL.md: the cases in evals/ would run', 'SKILL.md', createSkillFile(DESCRIPTION, `version: 1.0.0\n${HOOKS}`)],
  ['scaffold_script would run with your privileges', 'evals/join/case.yaml', 'context:\n  scaffold_script: a.sh'],
  ['Grant it with --allow-tools Write', 'evals/join/prompt.md', formatDocument('allowed_tools: [Write]', 'Go')],
  ['pack does not publish artifacts', 'evals/join/prompt.md', formatDocument('artifact_publish: true', 'Go')],
  ['Review it, then pass --allow-scripts', 'promptfooconfig.yaml', 'providers: [echo]'],
])('a missing permission exits with 2 before the host loads the suite: %s', async (message, path, content) => {
  const { validateSuite } = installFakeQualityCases();
  const { exitCode, stderr, requests } = await runPack(await setUpSuite({ [`pdf/${path}`]: content }));
  expect(stderr).toContain(message);
  expect([exitCode, requests.length, validateSuite.mock.calls.length]).toEqual([2, 0, 0]);
});

const PLUGIN_ARGUMENTS = ['pack', 'skills/pdf', '--runs-per-query=1', '--allow-tools', 'Write'];
const PLUGIN_FILES = {
  '.claude-plugin/plugin.json': { name: 'docs', version: '3.0.0' },
  'hooks/hooks.json': { hooks: {} },
  'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION),
  'skills/pdf/evals/triggers.json': SKILL_FILES['pdf/evals/triggers.json'],
  'evals/deep/join/case.yaml': 'runs: 1\nexecution: { prompt: Join them, allowed_tools: [Skill, Write] }',
};

test("runs the cases of the skill's plugin, and requires --allow-scripts for its hooks", async () => {
  const { runCase, validateSuite } = installFakeQualityCases();
  const sandbox = await setUpSandbox(PLUGIN_FILES, ({ query }) =>
    query.startsWith('merge') ? callSkill('docs:pdf') : replyWithText('Done.'),
  );
  const rejected = await runCommand(sandbox, PLUGIN_ARGUMENTS);
  expect(rejected.stderr).toContain('hooks.json: the cases in evals/ would run its hooks');
  expect(validateSuite).not.toHaveBeenCalled();

  const { exitCode, stderr, result } = await runCommand(sandbox, [...PLUGIN_ARGUMENTS, '--allow-scripts']);
  expect(exitCode, stderr).toBe(0);
  expect(result.package.file).toMatch(/pdf-3\.0\.0\.zip$/);
  expect(result.verification.cases.map(({ name }) => name)).toEqual(['deep/join']);
  expect(runCase.mock.calls[0][2]).toMatchObject({ allowScripts: true, allowTools: ['Write'] });
});

test("a broken link in a plugin's cases exits with 2", async () => {
  installFakeQualityCases();
  const sandbox = await setUpSandbox(PLUGIN_FILES);
  symlinkSync('missing.md', join(sandbox.cwd, 'evals/deep/join/input.md'));
  const { exitCode, stderr } = await runCommand(sandbox, PLUGIN_ARGUMENTS);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('input.md: This link is broken')]);
});

test('stops at the cost limit, and the same command then executes only the remaining runs', async () => {
  const { runCase } = installFakeQualityCases();
  const sandbox = await setUpSuite();
  const flags = ['--runs-per-case=3', '--num-workers=1'];
  const stopped = await runPack(sandbox, ...flags, '--max-cost-usd=0.012');
  expect(stopped.stderr).toContain('Stopped at --max-cost-usd 0.012');
  expect([stopped.exitCode, runCase.mock.calls.length, listArchives(sandbox)]).toEqual([2, 1, []]);
  const resumed = await runPack(sandbox, ...flags);
  expect([resumed.exitCode, resumed.requests.length, runCase.mock.calls.length]).toEqual([0, 0, 3]);
});
