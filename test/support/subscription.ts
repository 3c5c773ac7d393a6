/**
 * A made-up subscription login. With a custom `ANTHROPIC_BASE_URL`, Claude Code skips its first-party requests (token
 * refresh, feature flags, server-managed settings). Here it has none, and a loopback HTTPS proxy answers for every host.
 *
 *     const sandbox = await setUpSandbox(files, script);
 *     const provider = await setUpSubscription(sandbox, { managedSettings: { skillOverrides: { pdf: 'off' } } });
 *     await sandbox.runCli(['run-eval', ...]);
 *     expect(provider.requests.map(({ path }) => path)).toContain('/api/claude_code/settings');
 */
import { request as sendRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { setUpHttpsProxy } from './https-proxy.ts';

const CERTIFICATE_HOSTS = ['*.anthropic.com', 'claude.ai', '*.claude.ai', '*.claude.com'];
const SCOPES = ['user:inference', 'user:profile', 'user:sessions:claude_code', 'user:mcp_servers'];
const TOKEN_LIFETIME_SECONDS = 28_800;
const ACCOUNT = {
  accountUuid: '00000000-0000-4000-8000-000000000001',
  organizationUuid: '00000000-0000-4000-8000-000000000002',
  emailAddress: 'subscriber@example.test',
  organizationName: 'Test organization',
};

/** Returns the made-up tokens that are valid after `refreshCount` refreshes. */
export const getTokens = (refreshCount = 0) => ({
  accessToken: `sk-ant-oat01-made-up-${refreshCount}`,
  refreshToken: `sk-ant-ort01-made-up-${refreshCount}`,
});

/** Returns `[status, body]` for a request other than a Messages API request. */
async function answerRequest(provider, { path, headers, body }) {
  if (path === '/v1/oauth/token') {
    if (!body.includes(getTokens(provider.refreshCount).refreshToken)) return [400, { error: 'invalid_grant' }];
    // The old refresh token is invalid from now on, even if the client exits before it reads the response.
    const { accessToken: access_token, refreshToken: refresh_token } = getTokens(++provider.refreshCount);
    await sleep(provider.refreshDelayMs);
    return [200, { access_token, refresh_token, expires_in: TOKEN_LIFETIME_SECONDS, scope: SCOPES.join(' ') }];
  }
  if (path.startsWith('/api/eval')) {
    const flags = headers.authorization ? provider.featureFlags : provider.anonymousFeatureFlags;
    const features = Object.entries(flags).map(([name, value]) => [name, { defaultValue: value }]);
    return [200, { features: Object.fromEntries(features) }];
  }
  if (path === '/api/claude_code/settings' && provider.managedSettings)
    return [200, { uuid: ACCOUNT.organizationUuid, checksum: 'sha256:made-up', settings: provider.managedSettings }];
  return [404, {}];
}

/**
 * Logs `sandbox` in, and removes the API key and base URL from `sandbox.env`. Messages API requests reach
 * `sandbox.model`. Returns the provider, whose fields can be changed between commands:
 *
 * - `subscriptionType`: `pro`, `max`, `team` or `enterprise`. Only the last two get `managedSettings`;
 * - `isTokenExpired`, `refreshDelayMs`, `refreshCount`: refresh tokens are single-use;
 * - `featureFlags` for requests with the token, and `anonymousFeatureFlags` for the others;
 * - `requests`: every `{ host, method, path, headers, body }` that the proxy received.
 */
export async function setUpSubscription(sandbox, options = {}) {
  const provider = {
    subscriptionType: 'managedSettings' in options ? 'enterprise' : 'max',
    isTokenExpired: false,
    refreshDelayMs: 0,
    featureFlags: { made_up_flag: 'account' },
    anonymousFeatureFlags: { made_up_flag: 'anonymous' },
    ...options,
    refreshCount: 0,
    requests: [],
  };
  await setUpHttpsProxy(sandbox, CERTIFICATE_HOSTS, async (incoming, response) => {
    const { method, headers, url } = incoming;
    const request = {
      host: headers.host,
      method,
      path: url.split('?')[0],
      headers,
      body: await text(incoming).catch(() => ''),
    };
    provider.requests.push(request);
    if (request.path === '/v1/messages') {
      const modelRequest = sendRequest(`${sandbox.model.url}${url}`, { method, headers, agent: false }, (reply) =>
        reply.on('error', () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      response.on('close', () => modelRequest.destroy());
      return modelRequest.on('error', () => response.destroy()).end(request.body);
    }
    const [status, body] = await answerRequest(provider, request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });

  const expiresAt = Date.now() + (provider.isTokenExpired ? -1 : 1) * TOKEN_LIFETIME_SECONDS * 1000;
  sandbox.writeHomeFiles({
    '.claude/.credentials.json': {
      claudeAiOauth: { ...getTokens(), expiresAt, scopes: SCOPES, subscriptionType: provider.subscriptionType },
    },
    '.claude.json': { oauthAccount: ACCOUNT, hasCompletedOnboarding: true },
  });
  delete sandbox.env.ANTHROPIC_API_KEY;
  delete sandbox.env.ANTHROPIC_BASE_URL;
  return provider;
}
