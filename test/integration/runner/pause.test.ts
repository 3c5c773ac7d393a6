import { expect, test } from 'vitest';
import { runEval } from '../../../src/index.ts';
import { createPositiveQueries, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';

const createRateLimit = (seconds) => ({ status: 429, type: 'rate_limit_error', headers: { 'retry-after': seconds } });

test('after a 429 with Retry-After, no run sends a request until the delay has passed, and all runs finish', async () => {
  const arrivalTimes = [];
  const sandbox = await setUpEvalSandbox(createPositiveQueries(5), (context) =>
    arrivalTimes.push(performance.now()) === 1 ? createRateLimit(0.6) : respondCorrectly(context),
  );
  const { exitCode, stderr, result } = await sandbox.runEval({ 'num-workers': 4 });
  expect(arrivalTimes[1] - arrivalTimes[0]).toBeGreaterThanOrEqual(600);
  expect(stderr).toContain('all runs pause for 1 s');
  expect({ exitCode, passed: result.summary.passed }).toEqual({ exitCode: 0, passed: 5 });
});

test('an abort ends a pause', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(2), () => createRateLimit(600));
  const controller = new AbortController();
  const onProgress = ({ message }) =>
    message?.includes('pause') && setTimeout(() => controller.abort(new Error('Enough')), 50);
  const options = { skillPath: 'skills/pdf', evalSet: 'queries.json', signal: controller.signal, onProgress };
  await expect(sandbox.runInProcess(() => runEval(options))).rejects.toThrow('Enough');
  expect(sandbox.model.requests).toHaveLength(1);
});

test('a Retry-After of hours stops the command resumably', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(3), () => createRateLimit(7200));
  const output = await sandbox.runEval();
  expect(output.stderr).toContain('no further request for about 120 minutes. Finished runs are cached');
  expect(output).toMatchObject({ exitCode: 2, requests: { length: 1 } });
});
