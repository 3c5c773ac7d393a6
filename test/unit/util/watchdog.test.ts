import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ROOT } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

test.each([
  ['a child', false, 'exec sleep 60'],
  ['a detached wrapper and its child', true, 'sleep 60; true'],
])('after kill -9 of the parent, the watchdog terminates %s', async (_, detached, script) => {
  const sandbox = await setUpSandbox();
  const program = `
    import { spawn } from 'node:child_process';
    import { startWatchdog } from ${JSON.stringify(join(ROOT, 'src/util/watchdog.ts'))};
    startWatchdog(spawn('sh', ['-c', ${JSON.stringify(script)}], { detached: ${detached}, stdio: 'inherit' }));
    process.kill(process.pid, 'SIGKILL');`;
  // The descendants inherit stdout, so the result arrives only after all of them have exited.
  const result = await Promise.race([
    sandbox.runProgram('node', ['--input-type=module', '-e', program]),
    sleep(30_000, 'timeout', { ref: false }),
  ]);
  expect(result).toMatchObject({ signal: 'SIGKILL', stderr: '' });
});
