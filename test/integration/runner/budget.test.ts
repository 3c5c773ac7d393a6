import { expect, test } from 'vitest';
import { createPositiveQueries, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { overrideFakeHost } from '../../support/fake-host.ts';

test('--max-runs stops resumably, and does not stop a command that needs exactly that many runs', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(4));
  const first = await sandbox.runEval({ 'max-runs': 2 });
  expect(first.stderr).toContain('Stopped at --max-runs 2. Finished runs are cached');
  expect(first).toMatchObject({ exitCode: 2, requests: { length: 2 }, result: { summary: { passed: 2, errored: 2 } } });
  const second = await sandbox.runEval({ 'max-runs': 2 });
  expect(second).toMatchObject({ exitCode: 0, requests: { length: 2 }, result: { spend: { runs: 2, reused: 2 } } });
  expect(second.result.stopped).toBeUndefined();
});

test('--max-cost-usd stops resumably within one run of the limit', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(6));
  const runCostUsd = (await sandbox.runEval({ 'max-runs': 1, 'cache-dir': 'other' })).result.spend.cost_usd;
  const first = await sandbox.runEval({ 'max-cost-usd': 2.5 * runCostUsd, 'num-workers': 6 });
  expect(first.stderr).toContain('Stopped at --max-cost-usd');
  expect(first).toMatchObject({ exitCode: 2, requests: { length: 3 } });
  expect(first.result.spend.cost_usd).toBeCloseTo(3 * runCostUsd, 6);
  expect(await sandbox.runEval()).toMatchObject({ exitCode: 0, requests: { length: 3 } });
});

test.each([
  ['a miss', ['hum', 'sing', 'dance']],
  ['a hit', createPositiveQueries(3)],
])('a usage limit warning that arrives with %s stops resumably', async (_, queries) => {
  const headers = { 'anthropic-ratelimit-unified-status': 'allowed_warning' };
  const sandbox = await setUpEvalSandbox(queries, (context) => ({ blocks: [respondCorrectly(context)], headers }));
  const first = await sandbox.runEval({ 'num-workers': 1 });
  expect(first.stderr).toMatch(/near its usage limit.*--ignore-limit-warning/);
  expect(first).toMatchObject({ exitCode: 2, requests: { length: 1 }, result: { summary: { passed: 1, errored: 2 } } });
  const second = await sandbox.runEval({ 'num-workers': 1, 'ignore-limit-warning': true });
  expect(second).toMatchObject({ exitCode: 0, requests: { length: 2 } });
});

test('a host that reports no cost stops after 1000 runs, unless --max-runs is set', async () => {
  overrideFakeHost({ reportsCost: false });
  const sandbox = await setUpEvalSandbox(createPositiveQueries(101));
  const flags = { 'runs-per-query': 10, 'all-runs': true, 'max-cost-usd': 100 };
  const first = await sandbox.runEval(flags);
  expect(first.result.notes).toContainEqual(expect.stringContaining('reports no cost, so --max-runs defaults to 1000'));
  expect(first.result.stopped).toContain('Stopped at --max-runs 1000.');
  expect(first.requests).toHaveLength(1000);
  const second = await sandbox.runEval({ ...flags, 'max-runs': 3 });
  expect(second.requests).toHaveLength(3);
  expect(second.stderr).not.toContain('reports no cost');
});
