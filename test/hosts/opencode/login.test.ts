import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { executeAttempt } from '../../contract/host-fixture.ts';
import { setUpHttpsProxy } from '../../support/https-proxy.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness, USER_CONFIG_PATH } from './harness.ts';

const LOGIN_PATH = '.local/share/opencode/auth.json';
const OTHER_LOGIN = { type: 'api', key: 'made-up-key-of-another-provider' };
const RESPONSE_EVENTS = [
  { type: 'response.created', response: { id: 'response', created_at: 0, model: 'gpt-5.5' } },
  { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } },
];

/** Logs `sandbox` in to a made-up ChatGPT account whose token has expired. Its refresh tokens are single-use. */
async function setUpExpiredLogin(sandbox, delayMs = 1500) {
  const provider = { refreshCount: 0, rejectedCount: 0, modelTokens: [], onRefresh() {} };
  await setUpHttpsProxy(sandbox, ['auth.openai.com', 'chatgpt.com'], async (request, response) => {
    const body = await text(request);
    if (request.url !== '/oauth/token') {
      provider.modelTokens.push(request.headers.authorization);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      return response.end(RESPONSE_EVENTS.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
    }
    if (!body.includes(`refresh-${provider.refreshCount}`)) {
      provider.rejectedCount += 1;
      return response.writeHead(400).end();
    }
    const count = ++provider.refreshCount;
    provider.onRefresh();
    // Other runs reach their request, or the command ends, while the old token is already invalid.
    await sleep(delayMs);
    response.end(JSON.stringify({ access_token: `access-${count}`, refresh_token: `refresh-${count}` }));
  });
  sandbox.writeHomeFiles({
    [USER_CONFIG_PATH]: { model: 'openai/gpt-5.5' },
    [LOGIN_PATH]: {
      openai: { type: 'oauth', access: 'access-0', refresh: 'refresh-0', expires: 1 },
      other: OTHER_LOGIN,
    },
  });
  return provider;
}

function expectRefreshedLogin(sandbox) {
  const file = join(sandbox.home, LOGIN_PATH);
  expect(JSON.parse(sandbox.readFile(file))).toMatchObject({ openai: { refresh: 'refresh-1' }, other: OTHER_LOGIN });
  expect(lstatSync(file).isFile()).toBe(true);
}

test("parallel runs in several workspaces refresh the token once, and it ends up in the user's file", async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  const provider = await setUpExpiredLogin(sandbox);
  const host = await sandbox.connectHost();
  const environments = await Promise.all([1, 2].map(() => sandbox.prepareEnvironment({ host })));
  expect(host.login).toMatchObject({ type: 'subscription', provider: 'openai' });
  expect(environments[0].preflight.listing.map(({ name }) => name)).toContain('pdf');
  expect(provider).toMatchObject({ refreshCount: 0, modelTokens: [] });

  const attempts = await Promise.all([...environments, ...environments].map((each) => executeAttempt(each, 'query')));
  expect(attempts.map(({ reason }) => reason)).toEqual(Array(4).fill('answered without a tool'));
  expect(provider).toMatchObject({ refreshCount: 1, modelTokens: Array(4).fill('Bearer access-1') });
  expectRefreshedLogin(sandbox);
  expect(host.redactSecrets(OTHER_LOGIN.key)).toBe('[redacted]');
});

test('two commands at once refresh the token once', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  const provider = await setUpExpiredLogin(sandbox, 5000);
  const args = 'run-eval --host opencode --skill-path skills/pdf --query hello'.split(' ');
  await Promise.all([1, 2].map(() => sandbox.runCli(args)));
  expect(provider).toMatchObject({ refreshCount: 1, rejectedCount: 0, modelTokens: Array(2).fill('Bearer access-1') });
  expectRefreshedLogin(sandbox);
});

test('Ctrl-C during a refresh does not log the user out', async () => {
  const evalSet = [{ query: 'Merge two PDF files', should_trigger: true }];
  const sandbox = await setUpHarnessSandbox(harness, undefined, { 'evals.json': evalSet });
  const provider = await setUpExpiredLogin(sandbox);
  const command = sandbox.spawnCli('run-eval --host opencode --skill-path skills/pdf --eval-set evals.json'.split(' '));
  provider.onRefresh = () => command.kill('SIGINT');
  expect((await command).exitCode).toBe(130);
  expectRefreshedLogin(sandbox);
});
