import { once } from 'node:events';
import { expect, test } from 'vitest';
import { GUARD_HOOKS } from '../../../src/hosts/claude-code/guard.ts';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { spawnClaude } from '../../../src/hosts/claude-code/process.ts';
import { getProcessPolicy } from '../../../src/util/platform.ts';
import { respondCorrectly } from '../../support/eval-data.ts';
import { SUBSCRIPTION_ENV } from '../../support/eval-sandbox.ts';
import { getToolResults, listFiles } from '../../support/model.ts';
import { spyOnClaude } from '../../support/processes.ts';
import { PINNED_CLAUDE, readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { executeAttempts, getFirstError, setUpHostSandbox } from '../host-fixture.ts';

const RESET_TIME = Math.floor(Date.now() / 1000) + 3 * 3600;
const RESET_TEXT = new Date(RESET_TIME * 1000).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });
const SUBSCRIPTION = { connection: { env: SUBSCRIPTION_ENV } };
const UNAUTHORIZED = { status: 401, type: 'authentication_error' };
const MODEL_NOT_FOUND = { status: 404, type: 'not_found_error', message: 'model: no such model' };

const createBadRequest = (message) => ({ status: 400, type: 'invalid_request_error', message });
const createLimitHeaders = (status, utilization) => ({
  'anthropic-ratelimit-unified-status': status,
  'anthropic-ratelimit-unified-reset': RESET_TIME,
  'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  'anthropic-ratelimit-unified-5h-utilization': utilization,
  'anthropic-ratelimit-unified-5h-reset': RESET_TIME,
  ...(status === 'allowed_warning' &&
    utilization >= 0.9 && { 'anthropic-ratelimit-unified-5h-surpassed-threshold': 0.9 }),
});

/** Each case is `query: [reply, remedy]`. The cases of one login share its preflight. */
test.each([
  [
    'an API key',
    {},
    {
      'invalid key': [UNAUTHORIZED, 'claude auth login'],
      'forbidden key': [{ status: 403, type: 'permission_error' }, 'claude auth login'],
      'no credit': [createBadRequest('Your credit balance is too low to access the API.'), 'Add credit'],
      'spending limit': [createBadRequest('You have reached your specified API usage limits.'), 'Raise the limit'],
      'default model not found': [MODEL_NOT_FOUND, '--model'],
    },
  ],
  [
    'a subscription',
    SUBSCRIPTION,
    {
      'expired login': [UNAUTHORIZED, 'claude auth login'],
      'usage limit': [
        { status: 429, type: 'rate_limit_error', headers: createLimitHeaders('rejected', 1) },
        `exhausted. It resets on ${RESET_TEXT}`,
      ],
    },
  ],
  ['no login', { connection: { env: { ANTHROPIC_API_KEY: undefined } } }, { any: [{}, 'claude auth login'] }],
  ['an unknown model', { model: 'claude-nonesuch' }, { any: [MODEL_NOT_FOUND, '--model'] }],
])('with %s, a permanent error is not retryable and names the remedy', async (_, options, cases) => {
  const sandbox = await setUpHostSandbox(claudeCodeAdapter, ({ query }) => cases[query][0]);
  const attempts = await executeAttempts(await sandbox.prepareEnvironment(options), Object.keys(cases));
  for (const [query, [, remedy]] of Object.entries(cases)) {
    expect(getFirstError(attempts[query]), query).toMatchObject({
      isRetryable: false,
      message: expect.stringContaining(remedy),
    });
    expect(sandbox.model.requests.filter((context) => context.query === query).length, query).toBeLessThan(5);
  }
});

test('a subscription reports usage from 90%, extra usage, and the delay of a long Retry-After', async () => {
  const headersByQuery = {
    'merge these': createLimitHeaders('allowed_warning', 0.95),
    hum: createLimitHeaders('allowed_warning', 0.95),
    half: createLimitHeaders('allowed_warning', 0.51),
    extra: { ...createLimitHeaders('rejected', 1), 'anthropic-ratelimit-unified-overage-status': 'allowed' },
  };
  const sandbox = await setUpHostSandbox(claudeCodeAdapter, (context) =>
    context.query === 'throttled'
      ? { status: 429, type: 'rate_limit_error', headers: { 'retry-after': '70' } }
      : { blocks: [respondCorrectly(context)], headers: headersByQuery[context.query] },
  );
  const environment = await sandbox.prepareEnvironment(SUBSCRIPTION);
  const attempts = await executeAttempts(environment, Object.keys(headersByQuery));
  expect(attempts).toMatchObject({ 'merge these': { outcome: 'hit' }, hum: { outcome: 'miss' } });
  const warning = `Your subscription has used 95% of its 5-hour usage limit. It resets on ${RESET_TEXT}.`;
  expect(
    Object.values(attempts).map(({ events }) => events.find(({ type }) => type === 'near-quota')?.message),
  ).toEqual([warning, warning, undefined, expect.stringContaining('billed as extra usage')]);

  await using hostProcess = await environment.startProcess({ evalCase: { query: 'throttled' } });
  const { value: firstEvent } = await hostProcess.streamEvents().next();
  expect(firstEvent).toEqual({ type: 'throttled', retryAfterMs: expect.toSatisfy((delayMs) => delayMs >= 70_000) });
});

test('with the process policy of Windows, the CLI exits at the end of its input, without a signal', async () => {
  const sandbox = await setUpSandbox({}, () => {
    controller.abort();
    return { hang: true };
  });
  const controller = new AbortController();
  const launch = { executable: PINNED_CLAUDE, args: [], cwd: sandbox.cwd, env: sandbox.env, signal: controller.signal };
  const claude = spawnClaude(launch, { ...getProcessPolicy('win32'), signalDelayMs: 60_000 });
  await claude.sendRequest({ subtype: 'initialize' });
  claude.sendMessage({ type: 'user', message: { role: 'user', content: 'hello' } });
  await once(controller.signal, 'abort');
  expect(await claude.terminate()).toMatch(/^claude exited with exit code [01]$/);
  expect(Object.keys(readFiles(sandbox.home)).filter((path) => path.startsWith('.claude/sessions'))).toEqual([]);
});

test('without a watchdog, a CLI whose input has closed runs no tool', async () => {
  const sandbox = await setUpSandbox({}, listFiles);
  const input = [
    { type: 'control_request', request_id: 'initialize', request: { subtype: 'initialize', hooks: GUARD_HOOKS } },
    { type: 'user', message: { role: 'user', content: 'hello' } },
  ];
  const args = '-p --input-format stream-json --output-format stream-json --verbose --max-turns 2'.split(' ');
  await sandbox.runClaude(args, { input: input.map((message) => `${JSON.stringify(message)}\n`).join('') });
  expect(getToolResults(sandbox.model.requests.at(-1))).toEqual([expect.stringMatching(/hook/i)]);
});

test('a process that receives a signal after its first turn is a retryable error', async () => {
  const sandbox = await setUpHostSandbox(claudeCodeAdapter, ({ query: signalName, turn, request }) => {
    if (turn === 1) return listFiles();
    const { session_id } = JSON.parse(request.metadata.user_id);
    process.kill(spy.listProcesses().find(({ args }) => args.includes(session_id)).pid, signalName);
    return { hang: true };
  });
  const spy = spyOnClaude(sandbox);
  const environment = await sandbox.prepareEnvironment({ connection: { executable: spy.path } });
  const attempts = await executeAttempts(environment, ['SIGKILL', 'SIGTERM', 'SIGINT']);
  for (const [signalName, attempt] of Object.entries(attempts)) {
    expect(attempt.outcome, signalName).toBe('error');
    expect(getFirstError(attempt), signalName).toMatchObject({ isRetryable: true });
  }
});
