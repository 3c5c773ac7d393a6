import { randomUUID } from 'node:crypto';
import { execa } from 'execa';
import { getProcessPolicy } from '../../util/platform.ts';
import { startWatchdog } from '../../util/watchdog.ts';
import { createLineReader, describeExit, EXIT_TIMEOUT_MS } from '../shared/json-line-process.ts';
import { createSpawnError } from './executable.ts';
import type { ClaudeEvent } from './protocol.ts';
import { removeSessionFiles } from './user-state.ts';

export interface Launch {
  executable: string;
  args: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  signal: AbortSignal;
  /** If set, the CLI saves a transcript with this id in its configuration directory. */
  savedSessionId?: string;
}

/** A `claude -p` process with stream-json input and output. It waits for its prompt, so it can be spawned early. */
export interface ClaudeProcess {
  /** Resolves to undefined once the process has exited. */
  readEvent(): Promise<ClaudeEvent | undefined>;
  sendMessage(message: object): void;
  /** Sends a control request and waits for its response. Discards other events, so use it only before the prompt. */
  sendRequest<Response>(request: { subtype: string } & Record<string, unknown>): Promise<Response | undefined>;
  /** Answers a control request of the process. */
  sendResponse(requestId: string, response: object): void;
  /** Terminates the process, and describes how it exited. */
  terminate(): Promise<string>;
}

const STREAM_ARGUMENTS = [
  '-p',
  '--input-format',
  'stream-json',
  '--output-format',
  'stream-json',
  '--verbose',
  '--include-partial-messages',
];
const REQUEST_TIMEOUT_MS = 60_000;
/** How long termination waits for the response to the first request, which follows any refresh of the login. */
const STARTUP_TIMEOUT_MS = 30_000;
export const INTERRUPT_REQUEST = { type: 'control_request', request_id: 'stop', request: { subtype: 'interrupt' } };

export function spawnClaude(
  { executable, args, cwd, env, signal, savedSessionId }: Launch,
  policy = getProcessPolicy(),
): ClaudeProcess {
  signal.throwIfAborted();
  const sessionId = savedSessionId ?? randomUUID();
  const child = execa(
    executable,
    [...STREAM_ARGUMENTS, ...(savedSessionId ? [] : ['--no-session-persistence']), '--session-id', sessionId, ...args],
    {
      cwd,
      env,
      extendEnv: false,
      reject: false,
      buffer: { stdout: false },
      detached: policy.isDetached,
      forceKillAfterDelay: EXIT_TIMEOUT_MS,
    },
  );
  let hasResponded = false;
  let isExitRequested = false;
  signal.addEventListener('abort', handleAbort);
  // A descendant of the process can keep its pipes open.
  child.nodeChildProcess.once('exit', () =>
    setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), EXIT_TIMEOUT_MS).unref(),
  );

  const readEvent = createLineReader<ClaudeEvent>(child.stdout);

  function sendMessage(message: object): void {
    if (child.stdin.writable) child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  function sendResponse(request_id: string, response: object): void {
    sendMessage({ type: 'control_response', response: { subtype: 'success', request_id, response } });
  }

  /** A refresh token is single-use, so ending a process before it has stored the new one would log the user out. */
  function handleAbort(): void {
    if (hasResponded) requestExit();
    else setTimeout(requestExit, STARTUP_TIMEOUT_MS).unref();
  }

  /** If `executable` is a wrapper script, only it receives the signal. The CLI then exits at the end of its input. */
  function requestExit(): void {
    if (isExitRequested) return;
    isExitRequested = true;
    signal.removeEventListener('abort', handleAbort);
    sendMessage(INTERRUPT_REQUEST);
    child.stdin.end();
    // For a process that never started, Node.js would signal pid 0, which is the whole process group.
    if (child.pid === undefined) return;
    if (policy.signalDelayMs === 0) child.kill();
    else setTimeout(() => child.kill(), policy.signalDelayMs).unref();
  }

  /** Until now, a process without a parent would have exited by itself, at the end of its input. */
  function recordFirstResponse(): void {
    hasResponded = true;
    if (signal.aborted) requestExit();
    else startWatchdog(child.nodeChildProcess, policy);
  }

  async function terminateProcess(): Promise<string> {
    requestExit();
    child.stdout.unpipe().resume();
    const result = await child;
    await removeSessionFiles(env, cwd, sessionId);
    if (child.pid === undefined) throw createSpawnError(executable, result.code);
    return describeExit('claude', result);
  }

  async function sendRequest<Response>(request: object): Promise<Response | undefined> {
    const request_id = randomUUID();
    using _timer = setTimeout(requestExit, REQUEST_TIMEOUT_MS);
    sendMessage({ type: 'control_request', request_id, request });
    for (let event = await readEvent(); event; event = await readEvent()) {
      if (event.type !== 'control_response' || event.response.request_id !== request_id) continue;
      if (!hasResponded) recordFirstResponse();
      return event.response.response as Response;
    }
    return undefined;
  }

  // Only the first call can reject. A second rejection during disposal would hide the first in a `SuppressedError`.
  let termination: Promise<string> | undefined;
  function terminateOnce(): Promise<string> {
    if (termination) return termination.catch(String);
    termination = terminateProcess();
    return termination;
  }

  return { readEvent, sendMessage, sendRequest, sendResponse, terminate: terminateOnce };
}
