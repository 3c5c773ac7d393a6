import { expect, test } from 'vitest';
import { createSkillFiles } from '../support/inspect.ts';
import { setUpSandbox } from '../support/setup.ts';

test('the plan gives the typical cost with the prompt cache beside the cost without it', async () => {
  const rows = Array.from({ length: 20 }, (_, index) => ({ query: `query ${index}`, should_trigger: index < 10 }));
  const sandbox = await setUpSandbox({ ...createSkillFiles('skills', 'pdf'), 'skills/pdf/triggers.json': rows });
  const { stdout, stderr } = await sandbox.runCli(['run-eval', '--dry-run']);
  const plan = JSON.parse(stdout);
  expect(plan.typical_cost_usd / plan.estimated_cost_usd).toBeGreaterThan(0.1);
  expect(plan.typical_cost_usd / plan.estimated_cost_usd).toBeLessThan(0.3);
  expect(stderr).toMatch(/typically\s+\$\d/);
});
