import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createPositiveQueries, getVerdicts, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill, listFiles, replyWithText } from '../../support/model.ts';
import { STACK_TRACE } from '../../support/sandbox.ts';

/** Long enough for another request to arrive, if the executor allowed one. */
const ARRIVAL_TIME_MS = 300;

test.each([429, 529])('after a %i, fewer requests are concurrent and every query gets a verdict', async (status) => {
  const twoActive = Promise.withResolvers();
  let [activeCount, maxActiveCount] = [0, 0];
  const sandbox = await setUpEvalSandbox(createPositiveQueries(5), async (context) => {
    const requestCount = sandbox.model.requests.length;
    if (requestCount === 1) return { status };
    if (requestCount === 2) return respondCorrectly(context);
    maxActiveCount = Math.max(maxActiveCount, ++activeCount);
    if (activeCount === 2) twoActive.resolve();
    await twoActive.promise;
    if (requestCount <= 4) await sleep(ARRIVAL_TIME_MS);
    activeCount--;
    return respondCorrectly(context);
  });
  expect((await sandbox.runEval({ 'num-workers': 4 })).exitCode).toBe(0);
  expect(maxActiveCount).toBe(2);
});

test('one run writes the prompt cache before the others start, and those then run concurrently', async () => {
  const allStarted = Promise.withResolvers();
  let requestCountBeforeFirstResponse;
  const sandbox = await setUpEvalSandbox(createPositiveQueries(4), async (context) => {
    const { requests } = sandbox.model;
    if (requests.length === 1) {
      await sleep(ARRIVAL_TIME_MS);
      requestCountBeforeFirstResponse = requests.length;
    } else {
      if (requests.length === 4) allStarted.resolve();
      await allStarted.promise;
    }
    return respondCorrectly(context);
  });
  expect((await sandbox.runEval()).exitCode).toBe(0);
  expect(requestCountBeforeFirstResponse).toBe(1);
});

test('the verdicts are the same with 1 and 32 workers', async () => {
  const queries = [...createPositiveQueries(6), 'merge wrongly', 'tell a joke', 'name a bird', 'hum wrongly'];
  const wrongReplies = { 'merge wrongly': replyWithText('Done.'), 'hum wrongly': callSkill('pdf') };
  const sandbox = await setUpEvalSandbox(
    queries,
    (context) => wrongReplies[context.query] ?? respondCorrectly(context),
  );
  const expectedVerdicts = Object.fromEntries(queries.map((query) => [query, !(query in wrongReplies)]));
  for (const workerCount of [1, 32]) {
    const { result } = await sandbox.runEval({ 'num-workers': workerCount, fresh: true });
    expect(getVerdicts(result)).toEqual(expectedVerdicts);
  }
});

test.each([
  ['a 429', () => ({ status: 429, type: 'rate_limit_error' }), /429/],
  ['a 529', () => ({ status: 529, type: 'overloaded_error' }), /529/],
  ['a 400', () => ({ status: 400, type: 'invalid_request_error' }), /400/],
  ['an empty response', () => ({ blocks: [] }), /no response/],
  ['a timeout', () => ({ hang: true }), /no response for 0.3 s/],
  [
    'a change of model',
    ({ turn }) => (turn === 1 ? listFiles() : { blocks: [replyWithText('Done.')], model: 'claude-haiku-4-5' }),
    /the model changed to claude-haiku-4-5/,
  ],
])('%s never lets a negative query pass, and is not cached', async (name, faultyScript, reason) => {
  let script = faultyScript;
  const sandbox = await setUpEvalSandbox(['tell a joke'], (context) => script(context));
  const { result, exitCode, stderr } = await sandbox.runEval({
    'max-runs': 1,
    timeout: name === 'a timeout' ? 0.3 : undefined,
  });
  expect(result?.results, stderr).toMatchObject([{ pass: null, runs: 0, triggers: 0, trigger_rate: null }]);
  expect(result.results[0].reason).toMatch(reason);
  expect(result.summary).toMatchObject({ passed: 0, failed: 0, errored: 1, precision: null });
  expect(exitCode).toBe(2);
  script = respondCorrectly;
  expect((await sandbox.runEval()).result).toMatchObject({ summary: { passed: 1 }, spend: { runs: 1, reused: 0 } });
});

test('an endpoint that fails every run stops the command after a few attempts', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(30), () => ({ status: 400, message: 'No such route' }));
  const { result, exitCode } = await sandbox.runEval({ 'num-workers': 1 });
  expect(result.stopped).toMatch(/every run fails.*No such route/);
  expect(result.spend.errors).toBeLessThan(8);
  expect(exitCode).toBe(2);
});

test('an error that is not retryable stops the command, and the finished runs stay cached', async () => {
  let remainingCount = 2;
  const sandbox = await setUpEvalSandbox(createPositiveQueries(5), (context) =>
    remainingCount-- > 0 ? respondCorrectly(context) : { status: 401, message: 'Invalid key' },
  );
  const output = await sandbox.runEval({ 'num-workers': 1 });
  expect(output).toMatchObject({ exitCode: 2, stdout: '', requests: { length: 3 } });
  expect(output.stderr).toContain('Invalid key');
  expect(output.stderr).not.toMatch(STACK_TRACE);
  remainingCount = 3;
  expect((await sandbox.runEval()).result.spend).toMatchObject({ runs: 3, reused: 2 });
});
