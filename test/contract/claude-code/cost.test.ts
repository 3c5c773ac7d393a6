import { expect, test } from 'vitest';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { respondCorrectly } from '../../support/eval-data.ts';
import { executeAttempt, setUpHostSandbox } from '../host-fixture.ts';

test('an interrupted run reports the same cost as a plain claude -p with the same token counts', async () => {
  const sandbox = await setUpHostSandbox(claudeCodeAdapter, respondCorrectly);
  const { stdout } = await sandbox.runClaude(['-p', 'hum', '--output-format', 'json']);
  const { outcome, usage } = await executeAttempt(await sandbox.prepareEnvironment(), 'merge these');
  expect(outcome).toBe('hit');
  expect(usage.cost_usd).toBeCloseTo(JSON.parse(stdout).total_cost_usd, 6);
});
