import { expect, onTestFinished, test, vi } from 'vitest';
import { readEvents } from '../../../src/runner/read-events.ts';

test('a delay that the provider requested extends the idle timeout once', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const interrupt = vi.fn();
  const interruptCounts = [];
  async function* streamEvents() {
    yield { type: 'throttled', retryAfterMs: 70_000 };
    vi.advanceTimersByTime(79_000);
    interruptCounts.push(interrupt.mock.calls.length);
    yield { type: 'heartbeat' };
    vi.advanceTimersByTime(10_000);
    interruptCounts.push(interrupt.mock.calls.length);
  }
  await readEvents({ streamEvents, interrupt }, 10, () => false);
  expect(interruptCounts).toEqual([0, 1]);
});
