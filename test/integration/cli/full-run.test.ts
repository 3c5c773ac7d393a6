import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill, callTool, getToolResults, getWorkspaceDirectory } from '../../support/model.ts';

const READ_CALL = callTool('Read', { file_path: 'notes.txt' });
const WRITE_CALL = callTool('Write', { file_path: 'notes.txt', content: 'edited' });
const triggerAfterEdit = ({ turn }) => [READ_CALL, WRITE_CALL, READ_CALL][turn - 1] ?? callSkill('pdf');
const setUpEditingSandbox = (script = triggerAfterEdit, shouldTrigger = true) =>
  setUpEvalSandbox([], script, {
    'app/notes.txt': 'original',
    'queries.json': [{ query: 'fix it', should_trigger: shouldTrigger }],
  });

test('each full run edits its own copy, which is removed when the run ends', async () => {
  const directories = new Set();
  const existingCounts = [];
  const sandbox = await setUpEditingSandbox((context) => {
    directories.add(getWorkspaceDirectory(context));
    existingCounts.push([...directories].filter((directory) => existsSync(directory)).length);
    return triggerAfterEdit(context);
  });
  const flags = { fixture: 'app', 'full-run': true, 'runs-per-query': 8, 'all-runs': true, 'num-workers': 1 };
  const { result, requests, stderr } = await sandbox.runEval(flags);

  expect(result.results[0], stderr).toMatchObject({ triggers: 8, runs: 8 });
  expect(requests.filter(({ turn }) => turn === 4).map(getToolResults)).toEqual(
    Array(8).fill(['original', 'The file was written.', 'edited']),
  );
  expect(directories.size).toBe(8);
  // One worker has four processes: the others are starting, or removing their copy.
  expect(Math.max(...existingCounts)).toBeLessThanOrEqual(4);
  expect(readFileSync(join(sandbox.cwd, 'app/notes.txt'), 'utf8')).toBe('original');
  expect(stderr).not.toContain('began to edit');
});

test('a positive that an edit ended gets a --full-run command that passes, in the terminal and the report', async () => {
  const sandbox = await setUpEditingSandbox();
  const { stderr, exitCode } = await sandbox.startEval({ fixture: 'app', 'results-dir': 'out' });
  const [command] = /skill-trigger run-eval .* --full-run/.exec(stderr);

  expect(exitCode).toBe(1);
  const [name] = readdirSync(join(sandbox.cwd, 'out')).filter((path) => /^\d/.test(path));
  expect(readFileSync(join(sandbox.cwd, 'out', name, 'report.html'), 'utf8')).toContain(command);
  expect((await sandbox.runCli(command.split(' ').slice(1))).exitCode).toBe(0);
});

test('--query gets the command too, and a negative does not', async () => {
  const sandbox = await setUpEditingSandbox(triggerAfterEdit, false);
  const { stderr } = await sandbox.runCli(['run-eval', 'skills/pdf', '--query=fix']);
  const [command] = /skill-trigger run-eval .* --full-run/.exec(stderr);

  expect((await sandbox.runCli(command.split(' ').slice(1))).exitCode).toBe(0);
  expect((await sandbox.runEval()).stderr).not.toContain('--full-run');
});
