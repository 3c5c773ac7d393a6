import { expect, test } from 'vitest';
import { ConcurrencyController } from '../../../src/runner/concurrency.ts';

test('the limit halves once for simultaneous throttling, stays above 0, and recovers slowly', () => {
  const controller = new ConcurrencyController(16);
  const getLimitAfter = (action) => action() ?? controller.requestQueue.concurrency;
  const throttledLimits = [0, 10, 3000, 6000, 9000, 12_000].map((timeMs) =>
    getLimitAfter(() => controller.recordThrottling(timeMs)),
  );
  expect(throttledLimits).toEqual([8, 8, 4, 2, 1, 1]);
  expect(Array.from({ length: 4 }, () => getLimitAfter(() => controller.recordResponse()))).toEqual([2, 2, 2, 3]);
  for (let responseCount = 0; responseCount < 1000; responseCount++) controller.recordResponse();
  expect(controller.requestQueue.concurrency).toBe(16);
});
