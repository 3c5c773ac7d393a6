import type { Readable } from 'node:stream';
import { execa } from 'execa';
import jsonlParser from 'stream-json/jsonl/parser.js';
import { getProcessPolicy } from '../../util/platform.ts';
import { startWatchdog } from '../../util/watchdog.ts';
import type { Env } from './variables.ts';

export interface SpawnOptions {
  /** An undefined value removes a variable. */
  env?: Env;
  /** Written to stdin, which is then closed. Without it, stdin stays open for `sendLine`. */
  input?: string;
  /** Delays the termination while it is pending, for at most 30 s. Use it for a step that can refresh the login. */
  terminationBarrier?: Promise<unknown>;
}

export interface JsonLineLaunch extends SpawnOptions {
  executable: string;
  args: string[];
  cwd: string;
  signal: AbortSignal;
}

export interface JsonLineProcess<Line> extends AsyncDisposable {
  /** Skips lines that are not JSON. Resolves to undefined once the process has exited. */
  readLine(): Promise<Line | undefined>;
  sendLine(message: object): void;
  readonly stderr: Readable;
  /** Sends SIGTERM to the process group, and SIGKILL after a timeout. The remaining lines can still be read. */
  requestExit(): void;
  /** Requests the exit, discards the remaining lines, and describes how the process exited. */
  terminate(): Promise<string>;
}

export const EXIT_TIMEOUT_MS = 3000;
const BARRIER_TIMEOUT_MS = 30_000;
const MAX_STDERR_LENGTH = 1500;

/** Returns a function that resolves to the next JSON line of `stdout`, and to undefined after the last. */
export function createLineReader<Line>(stdout: Readable): () => Promise<Line | undefined> {
  const parser = stdout.pipe(jsonlParser.asStream({ errorIndicator: undefined }));
  stdout.once('close', () => parser.end());
  const lines: AsyncIterator<{ value: Line | null }> = parser[Symbol.asyncIterator]();
  return async function readLine(): Promise<Line | undefined> {
    const line = await lines.next();
    return line.done ? undefined : (line.value.value ?? readLine());
  };
}

export function describeExit(name: string, result: { exitCode?: number; signal?: string; stderr?: string }): string {
  const stderrText = result.stderr?.trim().slice(-MAX_STDERR_LENGTH);
  return `${name} exited with ${result.signal ?? `exit code ${result.exitCode}`}${stderrText ? `: ${stderrText}` : ''}`;
}

/** `name` identifies the process in messages. */
export function spawnJsonLineProcess<Line>(name: string, launch: JsonLineLaunch): JsonLineProcess<Line> {
  const { executable, args, cwd, env, input, signal, terminationBarrier } = launch;
  signal.throwIfAborted();
  const { isDetached } = getProcessPolicy();
  const child = execa(executable, args, {
    ...{ cwd, env, extendEnv: false, reject: false },
    buffer: { stdout: false },
    detached: isDetached,
  });
  if (input !== undefined) child.stdin.end(input);
  startWatchdog(child.nodeChildProcess);
  let hasExited = false;
  let isExitRequested = false;

  /** An npm launcher does not pass a signal on to the binary that it started. */
  function signalGroup(signalName: NodeJS.Signals): void {
    if (child.pid === undefined || hasExited) return;
    if (!isDetached) return void execa('taskkill', ['/pid', String(child.pid), '/t', '/f'], { reject: false });
    try {
      process.kill(-child.pid, signalName);
    } catch {
      // The group has no process left.
    }
  }

  function sendSignals(): void {
    signalGroup('SIGTERM');
    setTimeout(signalGroup, EXIT_TIMEOUT_MS, 'SIGKILL').unref();
  }

  function requestExit(): void {
    if (isExitRequested) return;
    isExitRequested = true;
    if (terminationBarrier) {
      terminationBarrier.then(sendSignals, sendSignals);
      setTimeout(sendSignals, BARRIER_TIMEOUT_MS).unref();
    } else sendSignals();
  }

  signal.addEventListener('abort', requestExit);
  // A descendant of the process can keep its pipes open.
  child.nodeChildProcess.once('exit', () => {
    if (isDetached && !isExitRequested) signalGroup('SIGTERM');
    setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), EXIT_TIMEOUT_MS).unref();
  });
  const exit = child.then((result) => {
    if (isDetached) signalGroup('SIGKILL');
    hasExited = true;
    signal.removeEventListener('abort', requestExit);
    return child.pid === undefined ? `${name} did not start (${result.code})` : describeExit(name, result);
  });

  function terminate(): Promise<string> {
    requestExit();
    child.stdout.unpipe().resume();
    return exit;
  }

  return {
    readLine: createLineReader(child.stdout),
    sendLine(message) {
      if (child.stdin.writable) child.stdin.write(`${JSON.stringify(message)}\n`);
    },
    stderr: child.stderr,
    requestExit,
    terminate,
    [Symbol.asyncDispose]: async () => void (await terminate()),
  };
}
