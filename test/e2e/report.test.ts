import { expect, test } from 'vitest';
import { createCheckResult } from '../support/sample-results.ts';
import { setUpSandbox } from '../support/setup.ts';

test('report renders a saved result as HTML, Markdown and JUnit XML without a model request', async () => {
  const sandbox = await setUpSandbox({ 'saved/results.json': createCheckResult() });
  const flags = ['--report=page.html', '--markdown=summary.md', '--junit=junit.xml'];
  const { exitCode } = await sandbox.runCli(['report', 'saved', ...flags]);
  expect(exitCode).toBe(0);
  expect(sandbox.readFile('page.html')).toContain('<p class="headline">The check failed</p>');
  expect(sandbox.readFile('summary.md')).toContain('| regression | `fill in this tax form` |');
  expect(sandbox.readFile('junit.xml')).toContain('<failure message="1 query regressed.">');
  expect(sandbox.model.requests).toEqual([]);
});
