import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { respondCorrectly } from '../../support/eval-data.ts';
import { installFakeQualityCases } from '../../support/fake-quality-cases.ts';
import { runPack, SKILL_FILES } from '../../support/release.ts';
import { setUpSandbox } from '../../support/setup.ts';

beforeEach(() => {
  installFakeQualityCases();
});

/** Returns a row in the format of promptfoo 0.126. */
const createRow = (fields) => ({
  ...{ testIdx: 0, testCase: {}, prompt: { raw: 'hi' }, provider: { id: 'echo' }, response: { output: 'hi' } },
  ...{ success: true, failureReason: 0, cost: 1, gradingResult: { componentResults: [{}] } },
  ...fields,
});

test.each([
  ['a passing test', 0, [createRow()]],
  ['a failed assertion', 1, [createRow(), createRow({ success: false, failureReason: 1, error: 'Expected "bye"' })]],
  ['a provider error', 2, [createRow(), createRow({ success: false, failureReason: 2, error: 'No key' })]],
  ['a test without assertions', 2, [createRow({ gradingResult: { reason: 'No assertions' } })]],
  ['no tests', 2, []],
])('with %s, exits with %i after one execution on a copy without sharing', async (_, expectedExitCode, results) => {
  const sandbox = await setUpSandbox(
    { ...SKILL_FILES, 'pdf/promptfooconfig.yaml': '', 'rows.json': { results: { results } } },
    respondCorrectly,
  );
  const logFile = join(sandbox.root, 'log');
  const executable = sandbox.writeShellScript(
    'promptfoo',
    `[ "$1" = eval ] || exit 0; touch marker; (echo "$@"; env) >> ${logFile}; cp ${sandbox.cwd}/rows.json "$5"`,
  );
  const { exitCode, result, stderr } = await runPack(sandbox, '--allow-scripts', `--promptfoo-path=${executable}`);
  expect(exitCode, stderr).toBe(expectedExitCode);
  expect(Math.floor(result.spend.cost_usd)).toBe(results.length);
  expect(sandbox.readFile(logFile).match(/--no-share.*?PROMPTFOO_DISABLE_TELEMETRY=1/gs)).toHaveLength(1);
  expect(existsSync(join(sandbox.cwd, 'pdf/marker'))).toBe(false);
});

test('a missing promptfoo executable exits with 2 before any model request', async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'pdf/evals/promptfooconfig.yaml': '' });
  const { exitCode, stderr, requests } = await runPack(sandbox, '--allow-scripts', '--promptfoo-path=./absent');
  expect(stderr).toContain('promptfoo cannot be started');
  expect([exitCode, requests.length]).toEqual([2, 0]);
});
