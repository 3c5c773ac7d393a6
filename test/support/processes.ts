import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { PINNED_CLAUDE, readFiles } from './sandbox.ts';

/** Creates a `claude` wrapper that records its arguments and environment, and then executes the pinned Claude Code. */
export function spyOnClaude(sandbox) {
  const logDirectory = join(sandbox.root, 'process-log');
  mkdirSync(logDirectory);
  const body = `echo "$@" > "${logDirectory}/$$.args"; env > "${logDirectory}/$$.env"; exec "${PINNED_CLAUDE}" "$@"`;
  function listProcesses() {
    const logs = readFiles(logDirectory);
    const pids = new Set(Object.keys(logs).map((name) => Number.parseInt(name, 10)));
    return [...pids].map((pid) => ({ pid, args: logs[`${pid}.args`], env: logs[`${pid}.env`] }));
  }
  return { path: sandbox.writeShellScript('spy', body), listProcesses };
}

export function isProcessAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
