import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, request as sendRequest } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readStoredLogin } from '../../../src/hosts/copilot/stored-login.ts';
import { executeAttempt, executeAttempts, getFirstError } from '../../contract/host-fixture.ts';
import { readFiles } from '../../support/sandbox.ts';
import { activateSkill } from '../support/model.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

const ACCOUNT = 'https://github.com:made-up:github';
const [STORED_TOKEN, REFRESHED_TOKEN] = ['gho_madeUpStoredToken', 'gho_madeUpRefreshedToken'];
const USER = { host: 'https://github.com', login: 'made-up' };
const CONFIG = { authTokens: { [ACCOUNT]: { token: STORED_TOKEN } }, lastLoggedInUser: USER, loggedInUsers: [USER] };
const CONFIG_TEXT = `// This file is managed automatically.\n${JSON.stringify({ ...CONFIG, trustedFolders: ['/'] }, null, 2)}`;
const WITHOUT_PROVIDER = Object.fromEntries(
  ['OFFLINE', 'PROVIDER_BASE_URL', 'PROVIDER_API_KEY', 'MODEL'].map((name) => [`COPILOT_${name}`, undefined]),
);
const ACCOUNT_MODEL = {
  ...{ id: 'gpt-5.4', name: 'GPT-5.4', model_picker_enabled: true, supported_endpoints: ['/chat/completions'] },
  capabilities: {
    type: 'chat',
    limits: { max_prompt_tokens: 128_000 },
    supports: { tool_calls: true, streaming: true },
  },
};

/** Serves the parts of GitHub's API that a login needs, and forwards model requests. Returns the user's variables. */
async function startGitHubApi(modelUrl) {
  const server = createServer((request, response) => {
    const { url, method, headers } = request;
    if (url === '/chat/completions')
      return request.pipe(
        sendRequest(modelUrl + url, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
        ),
      );
    const body = {
      '/copilot_internal/user': { login: USER.login, copilot_plan: 'individual', endpoints: { api: apiUrl } },
      '/models': { data: [ACCOUNT_MODEL] },
    }[url];
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const apiUrl = `http://127.0.0.1:${server.address().port}`;
  return { ...WITHOUT_PROVIDER, COPILOT_DEBUG_GITHUB_API_URL: apiUrl };
}

test("a stored login selects the account's model, and neither parallel runs nor a rejection change it", async () => {
  const sandbox = await setUpHarnessSandbox(harness, ({ prompt }) =>
    prompt === 'rejected' ? { status: 401 } : activateSkill('pdf'),
  );
  sandbox.writeHomeFiles({ '.copilot/config.json': CONFIG_TEXT });
  const host = await sandbox.connectHost({ env: await startGitHubApi(sandbox.model.url) });
  const environment = await sandbox.prepareEnvironment({ host });
  expect(host.login).toMatchObject({ type: 'subscription' });
  expect(environment.preflight.model).toBe(ACCOUNT_MODEL.id);
  expect(sandbox.model.requests).toEqual([]);

  const attempts = await executeAttempts(environment, ['first', 'second', 'rejected']);
  expect(attempts).toMatchObject({ first: { outcome: 'hit' }, second: { outcome: 'hit' } });
  expect(getFirstError(attempts.rejected)).toMatchObject({
    isRetryable: false,
    message: expect.stringContaining('copilot login'),
  });
  for (const { headers, listing } of sandbox.model.requests) {
    expect(headers.authorization).toBe(`Bearer ${STORED_TOKEN}`);
    expect(listing).toEqual(environment.preflight.listing);
  }
  expect(readFiles(sandbox.home)).toEqual({ '.copilot/config.json': CONFIG_TEXT });
  expect(host.redactSecrets(STORED_TOKEN)).toBe('[redacted]');
});

test("a token that parallel runs refresh is saved in the user's file, and used by the next run", async () => {
  const sandbox = await setUpHarnessSandbox(harness, () => activateSkill('pdf'));
  sandbox.writeHomeFiles({ '.copilot/config.json': CONFIG_TEXT });
  const configFile = join(sandbox.home, '.copilot/config.json');
  // The pinned CLI never refreshes an OAuth token, so a wrapper replaces it while `refreshFile` exists.
  const refreshFile = join(sandbox.cwd, 'refresh');
  const executable = sandbox.writeShellScript(
    'copilot-wrapper',
    `file="$COPILOT_HOME/config.json"
if [ -f ${refreshFile} ]; then text=$(sed s/${STORED_TOKEN}/${REFRESHED_TOKEN}/ "$file"); echo "$text" > "$file"; fi
exec copilot "$@"`,
  );
  const environment = await sandbox.prepareEnvironment({
    connection: { executable, env: await startGitHubApi(sandbox.model.url) },
  });
  sandbox.writeFiles({ refresh: '' });
  await executeAttempts(environment, ['first', 'second']);
  expect(readStoredLogin(configFile).authTokens).toEqual({ [ACCOUNT]: { token: REFRESHED_TOKEN } });
  expect(sandbox.readFile(configFile)).toBe(CONFIG_TEXT.replace(STORED_TOKEN, REFRESHED_TOKEN));

  rmSync(refreshFile);
  await executeAttempt(environment, 'third');
  expect(sandbox.model.requests.at(-1).headers.authorization).toBe(`Bearer ${REFRESHED_TOKEN}`);
});

test('a missing login or model is reported before any run', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  await expect(sandbox.prepareEnvironment({ connection: { env: { COPILOT_MODEL: undefined } } })).rejects.toThrow(
    'Pass --model',
  );
  const connection = { env: await startGitHubApi(sandbox.model.url) };
  await expect(sandbox.prepareEnvironment({ connection })).rejects.toThrow(
    /No authentication information.*copilot login/,
  );
});

test('the provider, model and effort of the settings files are used', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  sandbox.writeHomeFiles({
    '.copilot/settings.json': { model: 'local/small', effortLevel: 'high' },
    '.copilot/providers.json': {
      providers: [{ name: 'local', baseUrl: `${sandbox.model.url}/v1`, apiKey: 'made-up-provider-key' }],
      models: [{ provider: 'local', id: 'small', capabilities: { supports: { reasoningEffort: true } } }],
    },
  });
  const environment = await sandbox.prepareEnvironment({
    connection: { env: { ...WITHOUT_PROVIDER, COPILOT_OFFLINE: 'true' } },
  });
  expect(environment.preflight).toMatchObject({ model: 'local/small', effort: 'high' });
  expect(await executeAttempt(environment, 'query')).toMatchObject({ outcome: 'miss' });
  expect(sandbox.model.requests).toMatchObject([
    { model: 'small', effort: 'high', headers: { authorization: 'Bearer made-up-provider-key' } },
  ]);
});
