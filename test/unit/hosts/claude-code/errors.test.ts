import { expect, test } from 'vitest';
import { getStatusEvents } from '../../../../src/hosts/claude-code/errors.ts';

const classifyLimit = (rate_limit_info) => getStatusEvents({ type: 'rate_limit_event', rate_limit_info });
const createWarning = (utilization) => ({ status: 'allowed_warning', rateLimitType: 'seven_day', utilization });

test.each([
  ['a warning at 37%', createWarning(0.37)],
  ['a warning at 51%', createWarning(0.51)],
  ['a warning at 89%', createWarning(0.89)],
  ["another model's full window", { ...createWarning(0.5), unifiedWindows: { seven_day_opus: { utilization: 1 } } }],
  ['available extra usage', { status: 'allowed', overageStatus: 'allowed', isUsingOverage: false }],
  ['a 429 that names no usage window', { status: 'rejected', isUsingOverage: false }],
])('%s does not stop the command', (_, rateLimit) => {
  expect(classifyLimit(rateLimit)).toEqual([]);
});

test.each([
  [createWarning(0.9), 'Your subscription has used 90% of its weekly usage limit.'],
  [
    { ...createWarning(0.4), unifiedWindows: { five_hour: { utilization: 0.97 } } },
    'Your subscription has used 97% of its 5-hour usage limit.',
  ],
  [
    { status: 'rejected', rateLimitType: 'five_hour', overageStatus: 'allowed', isUsingOverage: true },
    "Your subscription's usage limit is exhausted, so further runs are billed as extra usage.",
  ],
])('%j is a quota warning', (rateLimit, message) => {
  expect(classifyLimit(rateLimit)).toEqual([{ type: 'near-quota', message }]);
});

test.each([
  [429, 600, [{ type: 'throttled' }]],
  [500, 600, []],
  [429, 20_000, [{ type: 'throttled', retryAfterMs: 20_000 }]],
  [503, 70_000, [{ type: 'throttled', retryAfterMs: 70_000 }]],
])('a retry of a %i after %i ms gives %j', (error_status, retry_delay_ms, expectedEvents) => {
  const event = { type: 'system', subtype: 'api_retry', attempt: 1, error_status, retry_delay_ms };
  expect(getStatusEvents(event)).toEqual(expectedEvents);
});
