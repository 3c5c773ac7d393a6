import type { Usage } from '../formats/evaluation.ts';
import { createUsage } from '../statistics/usage.ts';
import type { HostEvent, HostProcess } from './host.ts';

const MODEL_OUTPUT_EVENTS = new Set<HostEvent['type']>([
  'message-start',
  'text-delta',
  'text',
  'heartbeat',
  'tool-start',
  'tool-call',
]);

export function isModelOutput(event: HostEvent): boolean {
  return MODEL_OUTPUT_EVENTS.has(event.type);
}

/**
 * Passes every event of `hostProcess` to `handleEvent`, interrupts the process once that returns true, and returns its
 * usage. When the model produces no output for `timeoutSeconds`, `handleEvent` receives a retryable error. A
 * delay that the provider requested does not count.
 */
export async function readEvents(
  hostProcess: HostProcess,
  timeoutSeconds: number,
  handleEvent: (event: HostEvent) => boolean,
): Promise<Usage> {
  let usage = createUsage();
  let idleTimer: NodeJS.Timeout | undefined;
  function restartIdleTimer(extraMs = 0): void {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(
      () => {
        handleEvent({ type: 'error', isRetryable: true, message: `no response for ${timeoutSeconds} s` });
        hostProcess.interrupt();
      },
      timeoutSeconds * 1000 + extraMs,
    );
  }
  restartIdleTimer();
  try {
    for await (const event of hostProcess.streamEvents()) {
      if (event.type === 'usage') usage = event.usage;
      if (isModelOutput(event)) restartIdleTimer();
      if (event.type === 'throttled' && event.retryAfterMs) restartIdleTimer(event.retryAfterMs);
      if (handleEvent(event)) hostProcess.interrupt();
    }
    return usage;
  } finally {
    clearTimeout(idleTimer);
  }
}
