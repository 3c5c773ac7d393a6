import type { Usage } from '../../formats/evaluation.ts';
import type { HostEvent, HostProcess } from '../../runner/host.ts';
import type { JsonLineProcess } from './json-line-process.ts';

export interface LineTranslator<Line> {
  /** Also receives the lines that follow an interruption, whose events are discarded. */
  translateLine(line: Line): HostEvent[];
  /** Returns the events that the end of the output implies, such as `end` for a host that has no closing line. */
  translateExit?(): HostEvent[];
  /** Called after the process has exited. */
  getUsage(): Usage | undefined;
}

/**
 * Adapts a CLI that sends its prompt as soon as it starts, so `spawn` is called by `streamEvents`. An exit without an
 * `end` or `error` event is a retryable error.
 */
export function createStreamProcess<Line>(
  spawn: () => JsonLineProcess<Line>,
  translator: LineTranslator<Line>,
): HostProcess {
  let child: JsonLineProcess<Line> | undefined;
  let isInterrupted = false;
  let hasEnded = false;

  function* emitEvents(events: HostEvent[]): Generator<HostEvent> {
    for (const event of events) {
      if (isInterrupted) return;
      hasEnded ||= event.type === 'end' || event.type === 'error';
      yield event;
    }
  }

  return {
    async *streamEvents() {
      if (isInterrupted) return;
      child = spawn();
      for (let line = await child.readLine(); line !== undefined; line = await child.readLine())
        yield* emitEvents(translator.translateLine(line));
      const message = await child.terminate();
      if (!hasEnded) yield* emitEvents(translator.translateExit?.() ?? []);
      if (!hasEnded) yield* emitEvents([{ type: 'error', isRetryable: true, message }]);
      const usage = translator.getUsage();
      if (usage) yield { type: 'usage', usage };
    },
    interrupt() {
      isInterrupted = true;
      child?.requestExit();
    },
    [Symbol.asyncDispose]: async () => await child?.[Symbol.asyncDispose](),
  };
}

/** Returns a process that disposes of `resources`, which must contain `hostProcess`. */
export function attachResources(hostProcess: HostProcess, resources: AsyncDisposableStack): HostProcess {
  return {
    streamEvents: () => hostProcess.streamEvents(),
    interrupt: () => hostProcess.interrupt(),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
