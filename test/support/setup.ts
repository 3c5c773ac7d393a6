/**
 * Tests are split into projects by directory:
 *
 * - `unit`: functions and classes. No host process.
 * - `integration`: commands and API functions run in this process, against `FakeHost`.
 * - `contract`: facts about the pinned Claude Code, and the suite that every host adapter must pass.
 * - `e2e`: the real command with the pinned Claude Code. Each run starts a process, which takes about 0.4 s of CPU.
 * - `browser`: the HTML reports in Chromium.
 *
 * The API is the same in every project, so a test file can be moved without changes:
 *
 *     const sandbox = await setUpSandbox({ 'skills/pdf/SKILL.md': createSkillFile('Merge PDFs') }, ({ query }) =>
 *       query.startsWith('merge') ? callSkill('pdf') : replyWithText('Done.'),
 *     );
 *     const { exitCode, stdout, stderr } = await sandbox.runCli(['run-eval', '--query', 'merge these']);
 *     const result = await sandbox.runInProcess(() => runEval({ ... }));
 *     expect(sandbox.model.requests).toHaveLength(1);
 *
 * `model.ts` documents scripts, `eval-sandbox.ts` has a sandbox for `run-eval`, and `fake-host.ts` lists what the fake
 * omits and how to override its services. In the integration project, concurrent `runCli` calls run one at a time, and
 * their `kill` supports every signal that the command handles, but not SIGKILL.
 *
 * Test files share a process and its modules, unless they call `vi.mock`. Restore any global state after the test.
 */
import { afterAll, beforeAll, inject, onTestFinished } from 'vitest';
import { runCliInProcess, runInProcess } from './in-process.ts';
import { replyWithText, startModel } from './model.ts';
import { createSandbox } from './sandbox.ts';

let isCliInProcess = false;

/**
 * Makes `runCli` run in this process for the calling file, as in the integration project, but with the pinned Claude
 * Code. This saves 0.6 s of imports for each command. `spawnCli` still starts a process.
 */
export function useInProcessCli() {
  beforeAll(() => {
    isCliInProcess = true;
  });
  afterAll(() => {
    isCliInProcess = false;
  });
}

/** Creates a sandbox that contains `files` and is connected to a scripted model. Both are removed after the test. */
export async function setUpSandbox(files = {}, script = () => replyWithText('Done.')) {
  const model = await startModel(script);
  const sandbox = createSandbox(model.url);
  sandbox.writeFiles(files);
  onTestFinished(() => {
    model.close();
    sandbox.remove();
    if (model.scriptErrors.length > 0) throw model.scriptErrors[0];
  });
  const mergeOptions = ({ cwd = sandbox.cwd, env = {} } = {}) => ({ cwd, env: { ...sandbox.env, ...env } });
  return {
    ...sandbox,
    model,
    /** Calls `action` with the working directory and environment of the sandbox. `options` can override both. */
    runInProcess: (action, options) => runInProcess(action, mergeOptions(options)),
    ...((isCliInProcess || inject('usesFakeHost')) && {
      runCli: (args, options) => runCliInProcess(args, mergeOptions(options)),
    }),
  };
}
