import { type ChildProcess, spawn } from 'node:child_process';
import { getProcessPolicy } from './platform.ts';

/** `read` fails only if the pipe closes without a line. `$0` is the child's pid, and `-$0` its process group if it has one. */
const WATCHDOG_SCRIPT = 'read -r _ || kill -s TERM -- "-$0" || kill -s TERM "$0"';
/** `$0` is the directory. The delay lets the processes that write to it exit first. */
const REMOVAL_SCRIPT = 'read -r _ || { sleep 3; rm -rf -- "$0"; }';

/** Starts a shell that waits for a line from this process. The result sends that line. */
function runScriptOnDeath(script: string, argument: string): () => void {
  const watchdog = spawn('/bin/sh', ['-c', script, argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    env: { PATH: process.env.PATH },
  });
  // A watchdog that cannot start, or that was killed, must not stop the command.
  for (const emitter of [watchdog, watchdog.stdin]) emitter?.on('error', () => {});
  watchdog.unref();
  return () => void watchdog.stdin?.end('\n');
}

/** Terminates `child` if this process dies first, as after `kill -9`. Otherwise, it would go on making paid requests. */
export function startWatchdog(child: ChildProcess, { needsWatchdog } = getProcessPolicy()): void {
  if (!needsWatchdog || child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  child.once('exit', runScriptOnDeath(WATCHDOG_SCRIPT, String(child.pid)));
}

/** Removes `directory` if this process dies before it calls the result. The directory can hold a copy of a login. */
export function startRemovalWatchdog(directory: string, { needsWatchdog } = getProcessPolicy()): () => void {
  return needsWatchdog ? runScriptOnDeath(REMOVAL_SCRIPT, directory) : () => {};
}
