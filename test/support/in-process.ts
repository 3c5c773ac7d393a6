import { constants } from 'node:os';
import { join } from 'node:path';
import { format } from 'node:util';
import PQueue from 'p-queue';
import { vi } from 'vitest';

/** The working directory and the environment belong to the whole process. */
const queue = new PQueue({ concurrency: 1 });

/** Mutates `process.env`, because `os.homedir` and child processes do not see a replaced object. */
function replaceEnvironment(env) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** env-paths reads the home directory once, on import, but reads these variables on each call. */
function getXdgVariables(home) {
  return {
    XDG_CACHE_HOME: join(home, '.cache'),
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_STATE_HOME: join(home, '.local/state'),
  };
}

export function runInProcess(action, { cwd, env }) {
  return queue.add(async () => {
    const original = { cwd: process.cwd(), env: { ...process.env } };
    process.chdir(cwd);
    replaceEnvironment({ ...getXdgVariables(env.HOME), ...env });
    try {
      return await action();
    } finally {
      replaceEnvironment(original.env);
      process.chdir(original.cwd);
    }
  });
}

function captureOutput() {
  const output = { stdout: '', stderr: '' };
  const spies = new DisposableStack();
  for (const [stream, consoleMethod] of Object.entries({ stdout: 'log', stderr: 'error' })) {
    const appendText = (text) => Boolean(Object.assign(output, { [stream]: output[stream] + text }));
    spies.use(vi.spyOn(process[stream], 'write').mockImplementation(appendText));
    spies.use(vi.spyOn(console, consoleMethod).mockImplementation((...values) => appendText(`${format(...values)}\n`)));
  }
  return Object.assign(output, { [Symbol.dispose]: () => spies.dispose() });
}

/** Returns the part of an execa subprocess that tests use: a promise of the result, with a `kill` method. */
export function runCliInProcess(args, options) {
  const controller = new AbortController();
  const result = runInProcess(async () => {
    using output = captureOutput();
    const { runCli } = await import('../../src/cli/main.ts');
    const exitCode = await runCli(args, controller.signal);
    const [stdout, stderr] = [output.stdout, output.stderr].map((text) => text.replace(/\n$/, ''));
    return { exitCode, failed: exitCode !== 0, stdout, stderr };
  }, options);
  function kill(signalName = 'SIGTERM') {
    if (signalName === 'SIGKILL') throw new Error('SIGKILL needs a separate process. Use sandbox.spawnCli.');
    controller.abort(128 + constants.signals[signalName]);
  }
  return Object.assign(result, { kill });
}
