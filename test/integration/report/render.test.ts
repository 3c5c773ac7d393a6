import { expect, test } from 'vitest';
import { createCreatorEval, readSavedResult, SAVED_RESULT_NAMES } from '../../support/sample-results.ts';
import { STACK_TRACE } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

const OUTPUT_FLAGS = ['--report=page.html', '--markdown=summary.md', '--junit=junit.xml'];
const OUTPUT_FILES = ['page.html', 'summary.md', 'junit.xml'];

test.for(SAVED_RESULT_NAMES.filter((name) => !name.startsWith('shard')))(
  'renders the saved %s result in every output format, and labels simulated results',
  async (name) => {
    const result = readSavedResult(name);
    const isSimulated = JSON.stringify(result).includes('"simulated":true');
    const sandbox = await setUpSandbox({ 'results.json': result });
    const { exitCode } = await sandbox.runCli(['report', 'results.json', ...OUTPUT_FLAGS]);
    expect(exitCode).toBe(0);
    for (const file of OUTPUT_FILES)
      expect(/Simulated: |\(simulated\)/.test(sandbox.readFile(file)), file).toBe(isSimulated);
    expect(sandbox.model.requests).toEqual([]);
  },
);

test("renders skill-creator's results in every output format", async () => {
  const sandbox = await setUpSandbox({ 'results.json': createCreatorEval() });
  await sandbox.runCli(['report', 'results.json', ...OUTPUT_FLAGS]);
  expect(sandbox.readFile('page.html')).toContain('5 of 6 queries passed');
  expect(sandbox.readFile('summary.md')).toContain('## skill-creator: 5 of 6 pass');
  expect(sandbox.readFile('junit.xml')).toContain('tests="6" failures="1" errors="0"');
});

test('rejects a file that is not a result, without a stack trace', async () => {
  const sandbox = await setUpSandbox({ 'queries.json': [{ query: 'merge these', should_trigger: true }] });
  const { exitCode, stderr } = await sandbox.runCli(['report', 'queries.json']);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/queries\.json: .*not a result/);
  expect(stderr).not.toMatch(STACK_TRACE);
});
