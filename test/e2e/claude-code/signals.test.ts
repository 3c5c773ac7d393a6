import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPositiveQueries, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { listFiles } from '../../support/model.ts';
import { isProcessAlive, spyOnClaude } from '../../support/processes.ts';
import { ROOT, STACK_TRACE } from '../../support/sandbox.ts';
import { getTokens, setUpSubscription } from '../../support/subscription.ts';

const POLL_OPTIONS = { timeout: 30_000 };

/** One run finishes. The second request of the other run resolves `blocked`, and gets no response. */
async function setUpBlockedRun() {
  const blocked = Promise.withResolvers();
  let isResumed = false;
  const sandbox = await setUpEvalSandbox(createPositiveQueries(2), (context) => {
    if (isResumed || sandbox.model.requests.length === 1) return respondCorrectly(context);
    if (context.turn === 1) return listFiles();
    blocked.resolve();
    return { hang: true };
  });
  const spy = spyOnClaude(sandbox);
  async function expectToResume() {
    isResumed = true;
    const { result, requests } = await sandbox.runEval();
    expect(result).toMatchObject({ summary: { passed: 2 }, spend: { runs: 1, reused: 1 } });
    expect(requests).toHaveLength(1);
  }
  const listLiveProcesses = () => spy.listProcesses().filter(({ pid }) => isProcessAlive(pid));
  return {
    ...sandbox,
    spy,
    blocked,
    listLiveProcesses,
    expectToResume,
    flags: { 'claude-path': spy.path, 'num-workers': 1 },
  };
}

test.each([
  ['Ctrl-C', (pid) => process.kill(-pid, 'SIGINT'), 130],
  ['SIGTERM', (pid) => process.kill(pid, 'SIGTERM'), 143],
])(
  'after %s no process or workspace remains, and the same command repeats no finished run',
  async (_, sendSignal, expectedExitCode) => {
    const sandbox = await setUpBlockedRun();
    const subprocess = sandbox.startEval(sandbox.flags, { detached: true });
    await sandbox.blocked.promise;
    sendSignal(subprocess.pid);
    const { exitCode, stderr, stdout } = await subprocess;
    expect({ exitCode, stdout }).toEqual({ exitCode: expectedExitCode, stdout: '' });
    expect(stderr).toContain('Interrupted. Finished runs are cached');
    expect(stderr).not.toMatch(STACK_TRACE);
    expect(sandbox.listLiveProcesses()).toEqual([]);
    expect(readdirSync(sandbox.tmp)).toEqual([]);
    await sandbox.expectToResume();
  },
);

test('after kill -9 every process exits, no finished run is repeated, and the workspace is removed', async () => {
  const sandbox = await setUpBlockedRun();
  const subprocess = sandbox.startEval(sandbox.flags);
  await sandbox.blocked.promise;
  subprocess.kill('SIGKILL');
  await subprocess;
  await expect.poll(sandbox.listLiveProcesses, POLL_OPTIONS).toEqual([]);
  expect(sandbox.model.requests).toHaveLength(3);
  const listWorkspaces = () => readdirSync(sandbox.tmp).filter((name) => name.startsWith('skill-trigger'));
  await expect.poll(listWorkspaces, POLL_OPTIONS).toEqual([]);
  // This directory remains if the watchdog is killed too.
  const staleDirectory = join(sandbox.tmp, `skill-trigger-${subprocess.pid}-abcdef`);
  mkdirSync(staleDirectory);
  utimesSync(staleDirectory, new Date(0), new Date(0));
  await sandbox.expectToResume();
  expect(listWorkspaces()).toEqual([]);
});

test('Ctrl-C during a slow token refresh does not lose the new token', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const provider = await setUpSubscription(sandbox, { isTokenExpired: true, refreshDelayMs: 3500 });
  const subprocess = sandbox.startEval({}, { detached: true });
  await expect.poll(() => provider.refreshCount, POLL_OPTIONS).toBe(1);
  process.kill(-subprocess.pid, 'SIGINT');
  const { exitCode, stderr } = await subprocess;
  expect({ exitCode, requests: sandbox.model.requests }).toEqual({ exitCode: 130, requests: [] });
  expect(stderr).toContain('so that a login refresh is not lost');
  const { claudeAiOauth } = JSON.parse(sandbox.readFile(join(sandbox.home, '.claude/.credentials.json')));
  expect(claudeAiOauth).toMatchObject(getTokens(1));
});

test('a claude that a wrapper such as claude.cmd started exits with the command', async () => {
  const sandbox = await setUpBlockedRun();
  const wrapper = sandbox.writeShellScript('wrapper', `"${sandbox.spy.path}" "$@"\nexit $?`);
  const subprocess = sandbox.startEval({ ...sandbox.flags, 'claude-path': wrapper });
  await sandbox.blocked.promise;
  subprocess.kill('SIGTERM');
  expect((await subprocess).exitCode).toBe(143);
  await expect.poll(sandbox.listLiveProcesses, POLL_OPTIONS).toEqual([]);
});

test("the API reports progress, and an AbortSignal rejects it with the signal's reason", async () => {
  const sandbox = await setUpBlockedRun();
  const program = `
    import { runEval } from ${JSON.stringify(join(ROOT, 'src/index.ts'))};
    const controller = new AbortController();
    process.once('message', () => controller.abort(new Error('Enough')));
    const events = [];
    const options = { skillPath: 'skills/pdf', evalSet: ['queries.json'], runsPerQuery: 1, numWorkers: 1 };
    const getErrorMessage = () =>
      runEval({ ...options, claudePath: process.argv[1], signal: controller.signal, onProgress: ({ type }) => events.push(type) })
        .catch((error) => error.message);
    console.log(JSON.stringify({ errorMessages: [await getErrorMessage(), await getErrorMessage()], events }));`;
  const subprocess = sandbox.runProgram('node', ['--input-type=module', '-e', program, sandbox.spy.path], {
    ipc: true,
  });
  await sandbox.blocked.promise;
  await subprocess.sendMessage('stop');
  const { stdout, stderr } = await subprocess;
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual({ errorMessages: ['Enough', 'Enough'], events: ['note', 'plan', 'run'] });
  expect(sandbox.listLiveProcesses()).toEqual([]);
  expect(readdirSync(sandbox.tmp)).toEqual([]);
  await sandbox.expectToResume();
});
