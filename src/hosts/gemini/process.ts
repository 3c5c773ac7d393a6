import { EventEmitter, on } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { HostEvent, HostProcess } from '../../runner/host.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { EXIT_TIMEOUT_MS, type JsonLineProcess } from '../shared/json-line-process.ts';
import type { Env } from '../shared/variables.ts';
import { classifyFailure } from './errors.ts';
import { createUsageEvent, EventTranslator } from './event-translator.ts';
import { authorizeToolCall } from './guard.ts';
import { type HookCall, STOP_RESPONSE, startHookServer } from './hook-server.ts';
import type { StreamEvent } from './stream.ts';

export interface Launch {
  args: string[];
  env: Env;
  /** The value that the policy of this process requires in an approved command. */
  approvalToken: string;
  /** Called before the process starts, and after it has exited. */
  synchronizeLogin(): void;
}

/**
 * The CLI waits for a hook before each request and each tool call. After `interrupt`, the next hook stops the run, which
 * then reports its usage. A signal ends it only if no hook follows.
 */
export async function startGeminiProcess(request: ProcessRequest, launch: Launch): Promise<HostProcess> {
  const { args, env, approvalToken, synchronizeLogin } = launch;
  const translator = new EventTranslator(request);
  const emitter = new EventEmitter();
  const inputs = on(emitter, 'input', { close: ['close'] }) as AsyncIterable<[StreamEvent | HookCall]>;
  const hookServer = await startHookServer(async (call) => {
    // The lines that the CLI printed before it started the hook must be read first.
    await setImmediate();
    emitter.emit('input', call);
  });
  let child: JsonLineProcess<StreamEvent> | undefined;
  let isInterrupted = false;
  let expectsHook = false;
  let timer: NodeJS.Timeout | undefined;

  async function forwardLines(source: JsonLineProcess<StreamEvent>): Promise<void> {
    for (let line = await source.readLine(); line; line = await source.readLine()) emitter.emit('input', line);
  }

  function* emitEvents(events: HostEvent[]): Generator<HostEvent> {
    for (const event of events) if (!isInterrupted) yield event;
  }

  function answerHook({ input, sendResponse }: HookCall): void {
    if (isInterrupted) sendResponse(STOP_RESPONSE);
    else if (input.hook_event_name !== 'BeforeTool') sendResponse({});
    else sendResponse(authorizeToolCall(input.tool_name, input.tool_input, request.workspace.directory, approvalToken));
  }

  return {
    async *streamEvents() {
      if (isInterrupted) return;
      synchronizeLogin();
      child = request.spawn<StreamEvent>(args, { env: { ...env, ...hookServer.env }, input: request.prompt });
      const closeInputs = () => emitter.emit('close');
      forwardLines(child).then(closeInputs, closeInputs);
      let result: Extract<StreamEvent, { type: 'result' }> | undefined;
      for await (const [input] of inputs) {
        if ('sendResponse' in input) {
          yield* emitEvents(translator.translateHookInput(input.input));
          answerHook(input);
          expectsHook &&= input.input.hook_event_name !== 'BeforeModel';
          continue;
        }
        if (input.type === 'result') result = input;
        expectsHook ||= input.type === 'tool_use';
        // An error is classified after the exit, because only the exit code has its status.
        if (result?.status !== 'error') yield* emitEvents(translator.translateEvent(input));
        if (result?.status === 'success') break;
      }
      const exitDescription = await child.terminate();
      if (result?.status !== 'success') yield* emitEvents(classifyFailure(exitDescription, result?.error?.message));
      if (result?.stats) yield createUsageEvent(result.stats);
    },
    interrupt() {
      isInterrupted = true;
      timer ??= setTimeout(() => child?.requestExit(), expectsHook ? EXIT_TIMEOUT_MS : 0);
    },
    async [Symbol.asyncDispose]() {
      clearTimeout(timer);
      hookServer[Symbol.dispose]();
      await child?.terminate();
      synchronizeLogin();
    },
  };
}
