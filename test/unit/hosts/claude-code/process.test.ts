import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findExecutable } from '../../../../src/hosts/claude-code/executable.ts';
import { spawnClaude } from '../../../../src/hosts/claude-code/process.ts';
import { getProcessPolicy } from '../../../../src/util/platform.ts';
import { setUpSandbox } from '../../../support/setup.ts';

const EXIT_AFTER_INPUT = 'cat >/dev/null; sleep 0.2';

test.each([
  ['Linux signals a process at once', getProcessPolicy('linux'), 'exec sleep 60', 'SIGTERM'],
  ['Windows lets a process exit at the end of its input', getProcessPolicy('win32'), EXIT_AFTER_INPUT, 'exit code 0'],
  [
    'Windows kills a process that ignores it',
    { ...getProcessPolicy('win32'), signalDelayMs: 50 },
    'exec sleep 60',
    'SIGTERM',
  ],
])('%s', async (_, policy, script, expectedStatus) => {
  const { cwd, env, writeShellScript } = await setUpSandbox();
  const launch = {
    executable: writeShellScript('claude', script),
    args: [],
    cwd,
    env,
    signal: new AbortController().signal,
  };
  expect(await spawnClaude(launch, policy).terminate()).toBe(`claude exited with ${expectedStatus}`);
});

test("Windows searches the directories of Path, and not the project's own", async () => {
  const sandbox = await setUpSandbox();
  symlinkSync(sandbox.writeShellScript('claude', ''), join(sandbox.cwd, 'claude'));
  const env = { Path: `${sandbox.home};;${sandbox.root}` };
  expect(await sandbox.runInProcess(() => findExecutable('claude', env, 'win32'))).toBe(join(sandbox.root, 'claude'));
});
