import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { startLoopbackServer } from '../../../src/hosts/shared/loopback-server.ts';
import { executeAttempt, executeAttempts, getFirstError } from '../../contract/host-fixture.ts';
import { replyWithText } from '../support/model.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { createProviderConfig, harness } from './harness.ts';

const ACCOUNT_CLAIMS = {
  'https://api.openai.com/auth': { chatgpt_account_id: 'account', chatgpt_user_id: 'user', chatgpt_plan_type: 'plus' },
};

function createToken(name, lifetimeSeconds) {
  const claims = { ...ACCOUNT_CLAIMS, name, exp: Math.round(Date.now() / 1000) + lifetimeSeconds };
  return [{ alg: 'none' }, claims, 'signature']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
}

const listBearerTokens = ({ model }) =>
  model.requests.map(({ headers }) => headers.authorization?.replace('Bearer ', ''));

function useOpenAiProvider(sandbox, auth) {
  const { url } = sandbox.model;
  const config = { openai_base_url: `${url}/v1`, chatgpt_base_url: `${url}/backend-api` };
  sandbox.writeHomeFiles({ '.codex/config.toml': stringify(config), ...(auth && { '.codex/auth.json': auth }) });
}

/** Stores a ChatGPT login whose refresh token is single-use. The model accepts only the refreshed access token. */
async function setUpSubscription(lifetimeSeconds) {
  const [oldToken, newToken] = [createToken('old', lifetimeSeconds), createToken('new', 3600)];
  const sandbox = await setUpHarnessSandbox(harness, ({ headers }) =>
    headers.authorization === `Bearer ${newToken}` ? replyWithText('Done.') : { status: 401 },
  );
  const refreshTokens = [];
  const authServer = await startLoopbackServer(/\/oauth\/token/, async ({ refresh_token }, response) => {
    if (refreshTokens.push(refresh_token) > 1)
      return response.writeHead(401).end('{"error":{"code":"refresh_token_reused"}}');
    // Another command reads the login while the old token is already invalid.
    await sleep(1500);
    response.end(JSON.stringify({ id_token: newToken, access_token: newToken, refresh_token: 'second' }));
  });
  onTestFinished(() => authServer.close());
  useOpenAiProvider(sandbox, {
    auth_mode: 'chatgpt',
    tokens: { id_token: oldToken, access_token: oldToken, refresh_token: 'first', account_id: 'account' },
    last_refresh: new Date().toISOString(),
  });
  sandbox.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = `${authServer.url}/oauth/token`;
  return { sandbox, refreshTokens, newToken };
}

test.each([
  ['has expired', -60],
  ['is rejected during parallel runs', 3600],
])("a ChatGPT token that %s is refreshed once, in the user's file", async (_, lifetimeSeconds) => {
  const { sandbox, refreshTokens, newToken } = await setUpSubscription(lifetimeSeconds);
  const host = await sandbox.connectHost();
  expect(host.login).toMatchObject({ type: 'subscription', description: 'ChatGPT subscription (plus)' });
  const attempts = await executeAttempts(await sandbox.prepareEnvironment({ host }), ['one', 'two', 'three']);
  expect(Object.values(attempts).map(({ reason }) => reason)).toEqual(Array(3).fill('answered without a tool'));
  expect(refreshTokens).toEqual(['first']);
  expect(JSON.parse(sandbox.readFile(join(sandbox.home, '.codex/auth.json'))).tokens).toMatchObject({
    access_token: newToken,
    refresh_token: 'second',
  });
  expect(host.redactSecrets(newToken)).toBe('[redacted]');
});

test('two commands at once refresh the token once', async () => {
  const { sandbox, refreshTokens } = await setUpSubscription(-60);
  const args = 'run-eval --host codex --skill-path skills/pdf --query hello'.split(' ');
  const outputs = await Promise.all([1, 2].map(() => sandbox.runCli(args)));
  expect(refreshTokens, outputs.map(({ stderr }) => stderr).join()).toEqual(['first']);
  expect(listBearerTokens(sandbox)).toHaveLength(2);
});

test('a stored API key is used, CODEX_API_KEY precedes it, and an exhausted limit is final', async () => {
  const body = { error: { type: 'usage_limit_reached', message: 'The usage limit has been reached' } };
  const sandbox = await setUpHarnessSandbox(harness, () => ({ status: 429, body }));
  useOpenAiProvider(sandbox, { auth_mode: 'apikey', OPENAI_API_KEY: 'stored-key' });
  for (const env of [{}, { CODEX_API_KEY: 'variable-key' }]) {
    const attempt = await executeAttempt(await sandbox.prepareEnvironment({ connection: { env } }), 'hello');
    expect(getFirstError(attempt)).toMatchObject({
      isRetryable: false,
      message: expect.stringContaining('usage limit'),
    });
  }
  expect(listBearerTokens(sandbox)).toEqual(['stored-key', 'variable-key']);
});

test("a provider's token command runs once, with the user's home directory", async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  const auth = { command: 'sh', args: ['-c', 'cat ~/token && rm ~/token'] };
  const config = {
    ...createProviderConfig(sandbox.model.url, { auth }),
    model: 'own-model',
    model_reasoning_effort: 'high',
  };
  sandbox.writeHomeFiles({ token: 'command-token\n', '.codex/config.toml': stringify(config) });
  const environment = await sandbox.prepareEnvironment();
  await executeAttempts(environment, ['one', 'two']);
  expect(listBearerTokens(sandbox)).toEqual(['command-token', 'command-token']);
  expect([environment.preflight, ...sandbox.model.requests]).toMatchObject(
    Array(3).fill({ model: 'own-model', effort: 'high' }),
  );
});

test.each([
  ['', /Codex has no valid login\. Run `codex login`/],
  ['model_provider = "amazon-bedrock"', /provider "amazon-bedrock" is not supported/],
  [stringify(createProviderConfig('http://127.0.0.1:9', { env_key: 'UNSET_KEY' })), /needs the variable UNSET_KEY/],
  ['\nmodel = ', /config\.toml, line 2: /],
  ['model = 5', /config\.toml, model: /],
])('the configuration %j is refused with its cause', async (config, expectedMessage) => {
  const sandbox = await setUpHarnessSandbox(harness);
  sandbox.writeHomeFiles({ '.codex/config.toml': config });
  await expect(sandbox.connectHost()).rejects.toThrow(expectedMessage);
});
