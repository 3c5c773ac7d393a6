import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readUserConnection } from '../../../src/hosts/claude-code/connection.ts';
import { runPreflight } from '../../../src/hosts/claude-code/preflight.ts';
import { createWorkspace } from '../../../src/hosts/claude-code/workspace.ts';
import { SUBSCRIPTION_ENV } from '../../support/eval-sandbox.ts';
import { PINNED_CLAUDE } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { setUpSubscription } from '../../support/subscription.ts';

const claudeAiOauth = {
  accessToken: 'sk-ant-oat01-login-stored',
  expiresAt: Date.now() + 86_400_000,
  scopes: ['user:inference'],
};

test.each([
  ['variables', { ANTHROPIC_API_KEY: 'login-key', ANTHROPIC_CUSTOM_HEADERS: 'x-team: login-header' }, () => ({})],
  ['an OAuth token', SUBSCRIPTION_ENV, () => ({})],
  [
    'a stored subscription',
    { ANTHROPIC_API_KEY: undefined },
    () => ({ '.claude/.credentials.json': { claudeAiOauth } }),
  ],
  [
    'settings',
    {},
    (markerFile) => ({
      '.claude/settings.json': {
        apiKeyHelper: `touch ${markerFile}; echo login-helper`,
        env: { ANTHROPIC_AUTH_TOKEN: 'login-token' },
      },
    }),
  ],
  [
    '.claude.json',
    {},
    (_, url) => ({
      '.claude.json': {
        primaryApiKey: 'login-primary',
        env: { ANTHROPIC_AUTH_TOKEN: 'login-token', ANTHROPIC_BASE_URL: url },
      },
    }),
  ],
])('the preflight sends no credentials from %s, and nothing to the model', async (_, env, createHomeFiles) => {
  const sandbox = await setUpSandbox();
  const markerFile = join(sandbox.root, 'marker');
  sandbox.writeHomeFiles(createHomeFiles(markerFile, sandbox.model.url));
  const receivedHeaders = [];
  const recordHeaders = ({ request }) => request.method === 'POST' && receivedHeaders.push(request.headers);
  subscribe('http.server.request.start', recordHeaders);
  onTestFinished(() => void unsubscribe('http.server.request.start', recordHeaders));
  const connection = readUserConnection({ ...sandbox.env, ...env });
  const context = {
    executable: PINNED_CLAUDE,
    connection,
    temporaryDirectory: sandbox.tmp,
    signal: new AbortController().signal,
  };

  const { listing } = await runPreflight(context, createWorkspace(sandbox.tmp, []), {});

  expect(listing.map(({ name }) => name)).toContain('simplify');
  expect(receivedHeaders).toMatchObject([{ 'x-api-key': 'placeholder' }]);
  expect(JSON.stringify(receivedHeaders)).not.toContain('login');
  expect({ helperRan: existsSync(markerFile), requests: sandbox.model.requests }).toEqual({
    helperRan: false,
    requests: [],
  });
});

test('the preflight has the skills and the model of the process with the real login', async () => {
  const sandbox = await setUpSandbox({
    'team/.claude/skills/deploy/SKILL.md': '---\ndescription: Deploy a service\n---\n',
  });
  await setUpSubscription(sandbox);
  // Only the preflight sets CLAUDE_CONFIG_DIR, so these flags stand for what a provider adds to the real login.
  const realFlags = `--add-dir "${sandbox.cwd}/team" --model haiku --settings '{"skillOverrides":{"simplify":"off"}}'`;
  const executable = sandbox.writeShellScript(
    'provider',
    `[ -n "$CLAUDE_CONFIG_DIR" ] || set -- "$@" ${realFlags}\nexec claude "$@"`,
  );
  const context = {
    executable,
    connection: readUserConnection(sandbox.env),
    account: { subscriptionType: 'Claude Max' },
    temporaryDirectory: sandbox.tmp,
    signal: new AbortController().signal,
  };

  const { listing, model } = await runPreflight(context, createWorkspace(sandbox.tmp, []), {});

  expect(model).toContain('haiku');
  expect(listing).toContainEqual(
    expect.objectContaining({ name: 'deploy', text: expect.stringContaining('Deploy a service') }),
  );
  expect(listing.map(({ name }) => name)).not.toContain('simplify');
});
