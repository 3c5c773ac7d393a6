import { expect, test } from 'vitest';
import { RemainingTimeEstimator } from '../../../src/cli/remaining-time.ts';

const createRunEvent = (runs, seconds, waiting) => ({ type: 'run', spend: { runs, seconds }, waiting });
const SINGLE_BATCH_PLAN = { type: 'plan', most_runs: 60, typical_cost_usd: 1 };
const LOOP_PLAN = { type: 'plan', most_runs: 200 };
const FIRST_ITERATION = [LOOP_PLAN, createRunEvent(40, 20, 0), { type: 'step', stage: { completed: 1, total: 6 } }];

test.each([
  ['one batch', [SINGLE_BATCH_PLAN, createRunEvent(10, 10, 30)], 'about 30 s left'],
  ['a finished batch', [SINGLE_BATCH_PLAN, createRunEvent(40, 20, 0)], undefined],
  ['a plan with later runs', [LOOP_PLAN, createRunEvent(20, 10, 20)], 'up to 90 s left'],
  ['a loop between batches', [...FIRST_ITERATION, createRunEvent(43, 30, 0)], 'up to 90 s left'],
  [
    'a loop that is slower than its stages so far',
    [...FIRST_ITERATION, createRunEvent(130, 130, 20)],
    'about 20 s left in this step',
  ],
  [
    'a step without a bound',
    [SINGLE_BATCH_PLAN, { type: 'step' }, createRunEvent(40, 40, 12)],
    'about 12 s left in this step',
  ],
])('estimates the time left for %s', (_, events, expectedText) => {
  const estimator = new RemainingTimeEstimator();
  for (const event of events) estimator.recordEvent(event);
  expect(estimator.formatEstimate(events.at(-1))).toBe(expectedText);
});
