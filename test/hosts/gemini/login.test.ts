import { createCipheriv, scryptSync } from 'node:crypto';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { executeAttempt, executeAttempts, getFirstError } from '../../contract/host-fixture.ts';
import { setUpHttpsProxy } from '../../support/https-proxy.ts';
import { activateSkill, TOKENS } from '../support/model.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

const TOKEN_FILE = '.gemini/oauth_creds.json';
const EXPIRED_TOKEN = { access_token: 'expired-access-token', refresh_token: 'made-up-refresh-token', expiry_date: 1 };
const GOOGLE_HOSTS = ['oauth2.googleapis.com', 'www.googleapis.com', 'cloudcode-pa.googleapis.com'];

/** Answers the token and Code Assist endpoints on a loopback proxy. `account` records the requests. */
async function setUpGoogleAccount() {
  const homeFiles = {
    '.gemini/settings.json': { security: { auth: { selectedType: 'oauth-personal' } }, model: { name: harness.model } },
    [TOKEN_FILE]: EXPIRED_TOKEN,
  };
  const sandbox = await setUpHarnessSandbox({ ...harness, configureUser: () => ({ homeFiles }) });
  const account = { isRevoked: false, issuedTokens: [], modelRequests: [] };
  async function handleRequest(request, response) {
    const body = await text(request);
    const sendJson = (value, status = 200) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (request.url === '/token') {
      if (account.isRevoked) return sendJson({ error: 'invalid_grant' }, 400);
      account.issuedTokens.push(`refreshed-access-token-${account.issuedTokens.length}`);
      return sendJson({ access_token: account.issuedTokens.at(-1), expires_in: 3600 });
    }
    if (!request.url.includes(':streamGenerateContent'))
      return sendJson({ scope: '', currentTier: { id: 'standard-tier' }, cloudaicompanionProject: 'made-up-project' });
    account.modelRequests.push({ authorization: request.headers.authorization, model: JSON.parse(body).model });
    const events = harness.protocol.createEvents([activateSkill('pdf')], {}, TOKENS);
    response.end(events.map((event) => event.replace(/^data: (.*)/, 'data: {"response":$1}')).join(''));
  }
  await setUpHttpsProxy(sandbox, GOOGLE_HOSTS, handleRequest, { handshakeDelayMs: 200 });
  return { sandbox, account };
}

test("a token that parallel runs refresh is stored in the user's file, and a revoked login is a final error", async () => {
  const { sandbox, account } = await setUpGoogleAccount();
  const tokenFile = join(sandbox.home, TOKEN_FILE);
  const host = await sandbox.connectHost();
  expect(host.login).toMatchObject({ type: 'subscription', description: 'Google account' });
  const environment = await sandbox.prepareEnvironment({ host });
  expect(account.issuedTokens).toEqual([]);

  const attempts = await executeAttempts(environment, ['first', 'second']);
  expect(Object.values(attempts).map(({ reason }) => reason)).toEqual(Array(2).fill('triggered at turn 1'));
  const request = { authorization: expect.stringContaining('refreshed-access-token'), model: harness.model };
  expect(account.modelRequests).toEqual([request, request]);
  const storedToken = JSON.parse(sandbox.readFile(tokenFile));
  expect(account.issuedTokens).toContain(storedToken.access_token);
  expect(storedToken.refresh_token).toBe(EXPIRED_TOKEN.refresh_token);

  account.isRevoked = true;
  sandbox.writeHomeFiles({ [TOKEN_FILE]: EXPIRED_TOKEN });
  expect(getFirstError(await executeAttempt(environment, 'third'))).toMatchObject({
    isRetryable: false,
    message: expect.stringContaining('Run `gemini` once and sign in'),
  });
  expect(JSON.parse(sandbox.readFile(tokenFile))).toEqual(EXPIRED_TOKEN);
});

/** Returns the file in which the CLI stores an API key on a system without a keychain. */
function createCredentialFile(apiKey) {
  const entry = { serverName: 'default-api-key', token: { accessToken: apiKey, tokenType: 'ApiKey' } };
  const plainText = JSON.stringify({ 'gemini-cli-api-key': { [entry.serverName]: JSON.stringify(entry) } });
  const key = scryptSync('gemini-cli-oauth', `${hostname()}-${userInfo().username}-gemini-cli`, 32);
  const initializationVector = Buffer.alloc(12);
  const cipher = createCipheriv('aes-256-gcm', key, initializationVector);
  const cipherText = Buffer.concat([cipher.update(plainText), cipher.final()]);
  return [initializationVector, cipher.getAuthTag(), cipherText].map((bytes) => bytes.toString('hex')).join(':');
}

test('an API key that the CLI has stored in a file is used', async () => {
  const configureUser = (modelUrl) => ({
    env: { GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_FORCE_FILE_STORAGE: 'true' },
    homeFiles: {
      '.gemini/settings.json': { security: { auth: { selectedType: 'gemini-api-key' } } },
      '.gemini/gemini-credentials.json': createCredentialFile('made-up-stored-key'),
    },
  });
  const sandbox = await setUpHarnessSandbox({ ...harness, configureUser }, () => activateSkill('pdf'));
  expect(await executeAttempt(await sandbox.prepareEnvironment(), 'query')).toMatchObject({ outcome: 'hit' });
  expect(sandbox.model.requests).toMatchObject([{ headers: { 'x-goog-api-key': 'made-up-stored-key' } }]);
});
