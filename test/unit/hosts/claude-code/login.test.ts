import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { buildCachedHelper, cacheApiKey } from '../../../../src/hosts/claude-code/api-key-cache.ts';
import { getEndpointIdentity, readUserConnection } from '../../../../src/hosts/claude-code/connection.ts';
import { describeLogin, getSubscriptionPlan, readStoredAccount } from '../../../../src/hosts/claude-code/login.ts';
import { connectProject } from '../../../../src/hosts/claude-code/project-connection.ts';
import { setUpSandbox } from '../../../support/setup.ts';

const GATEWAY_URL = 'https://gateway.example.test';
const GATEWAY = { env: { ANTHROPIC_BASE_URL: GATEWAY_URL } };
const LOCAL_FILE = '.claude/settings.local.json';

describe('the endpoint identity', () => {
  const getIdentity = (env, rest = {}) => getEndpointIdentity({ env, settings: {}, ...rest });
  const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: '1' };

  test.each([
    [{}, { ANTHROPIC_CUSTOM_HEADERS: 'x-backend: b' }],
    [{}, { ANTHROPIC_BETAS: 'context-1m' }],
    [{}, { ANTHROPIC_VERTEX_PROJECT_ID: 'other' }],
    [BEDROCK, { AWS_REGION: 'eu-west-1' }],
  ])('of %j changes with %j', (env, change) => {
    expect(getIdentity({ ...env, ...change })).not.toEqual(getIdentity(env));
  });

  test('changes with a managed gateway and a headers helper, and not with a key or an unused cloud profile', () => {
    expect(getIdentity({}, { managedSettings: GATEWAY })).not.toEqual(getIdentity({}));
    expect(getIdentity({}, { settings: { customHeadersHelper: 'print-headers' } })).not.toEqual(getIdentity({}));
    expect(getIdentity({ ANTHROPIC_API_KEY: 'a', ANTHROPIC_AUTH_TOKEN: 'b', AWS_PROFILE: 'c' })).toEqual(
      getIdentity({}),
    );
  });
});

test("login, proxy and shell variables are inherited, and a parent process's variables are not", async () => {
  const { home } = await setUpSandbox();
  const suffixes = [
    'ENABLE_PROXY_AUTH_HELPER',
    'SUBPROCESS_ENV_SCRUB',
    'ALWAYS_ENABLE_EFFORT',
    'AWS_CHAIN_RESOLVE_TIMEOUT_MS',
    'PROVIDER_MANAGED_BY_HOST',
    'SHELL',
    'SHELL_PREFIX',
    'CUSTOM_HEADERS_HELPER_TTL_MS',
  ];
  const names = ['CLAUDE_SECURESTORAGE_CONFIG_DIR', ...suffixes.map((suffix) => `CLAUDE_CODE_${suffix}`)];
  const env = { HOME: home, ...Object.fromEntries(names.map((name) => [name, '1'])) };

  expect(readUserConnection({ ...env, CLAUDECODE: '1', CLAUDE_CODE_ENTRYPOINT: 'cli' }).env).toEqual(env);
});

test.each([
  [{}, { '.claude/.credentials.json': { claudeAiOauth: { subscriptionType: 'pro' } } }, 'pro'],
  [{}, { '.claude.json': { oauthAccount: { organizationType: 'claude_max' } } }, 'max'],
  [{ CLAUDE_CODE_OAUTH_TOKEN: 'token' }, {}, ''],
  [
    { ANTHROPIC_API_KEY: 'key' },
    { '.claude/.credentials.json': { claudeAiOauth: { subscriptionType: 'pro' } } },
    undefined,
  ],
  [{}, {}, undefined],
])('the variables %j and the files %j give the subscription plan %j', async (env, files, plan) => {
  const sandbox = await setUpSandbox();
  sandbox.writeHomeFiles(files);
  expect(getSubscriptionPlan(readStoredAccount(readUserConnection({ HOME: sandbox.home, ...env })))).toBe(plan);
});

test('the description of a login names the gateway without its password', () => {
  const connection = { env: { ANTHROPIC_BASE_URL: 'https://user:secret@gateway.example.test/v1' }, settings: {} };
  expect(describeLogin({ tokenSource: 'ANTHROPIC_AUTH_TOKEN' }, connection)).toEqual({
    type: 'token',
    provider: 'gateway',
    description: 'token from ANTHROPIC_AUTH_TOKEN; gateway gateway.example.test',
  });
});

describe('apiKeyHelper', () => {
  async function setUpHelper(env = {}) {
    const sandbox = await setUpSandbox({ 'calls.log': '' });
    const apiKeyHelper = `echo call >> '${sandbox.cwd}/calls.log'; echo "key-$(grep -c call '${sandbox.cwd}/calls.log')"`;
    const resources = new DisposableStack();
    onTestFinished(() => resources.dispose());
    const context = { temporaryDirectory: sandbox.tmp, signal: new AbortController().signal };
    const { settings } = await cacheApiKey(
      { env: { ...sandbox.env, ...env }, settings: { apiKeyHelper } },
      context,
      resources,
    );
    /** Calls the helper `callCount` times from one new process. */
    const readKeys = async (callCount) =>
      (await sandbox.runProgram('sh', ['-c', `${'sh -c "$0"; '.repeat(callCount)}true`, settings.apiKeyHelper])).stdout;
    return readKeys;
  }

  test('runs once for many processes, and again when one of them asks for a new key', async () => {
    const readKeys = await setUpHelper();
    const outputs = [await readKeys(1), await readKeys(1), await readKeys(2), await readKeys(1)];
    expect(outputs).toEqual(['key-1', 'key-1', 'key-1key-2', 'key-2']);
  });

  test('runs again after its refresh interval', async () => {
    const readKeys = await setUpHelper({ CLAUDE_CODE_API_KEY_HELPER_TTL_MS: '1000' });
    await vi.waitFor(async () => expect(await readKeys(1)).toMatch(/key-[2-9]/), { timeout: 20_000, interval: 300 });
  });

  test('is read with a cmd.exe command on Windows', () => {
    expect(buildCachedHelper('get-key', 'C:\\a b', 'win32')).toBe('type "C:\\a b"\\key 2>nul || get-key');
  });
});

describe("a project's endpoint and login", () => {
  async function setUpProject(files, { isTrusted = true } = {}) {
    const sandbox = await setUpSandbox(files);
    await sandbox.runProgram('git', ['init', '--quiet']);
    sandbox.writeHomeFiles({ '.claude.json': { projects: { [sandbox.cwd]: { hasTrustDialogAccepted: isTrusted } } } });
    const connect = (context, env) =>
      sandbox.runInProcess(
        () => connectProject(readUserConnection(process.env), { contentPaths: ['skills/pdf'], ...context }),
        { env },
      );
    return { ...sandbox, connect };
  }

  test('are followed from an untracked local file in a trusted directory, which overrides the shared file', async () => {
    const shared = { env: { ANTHROPIC_BASE_URL: 'https://shared.example.test', NODE_OPTIONS: '--require=./x.js' } };
    const { connect } = await setUpProject({ [LOCAL_FILE]: GATEWAY, '.claude/settings.json': shared });
    const { connection } = await connect();
    expect(connection.settings.env).toEqual(GATEWAY.env);
  });

  test('are refused from a local file in an untrusted directory', async () => {
    const { connect } = await setUpProject({ [LOCAL_FILE]: GATEWAY }, { isTrusted: false });
    await expect(connect()).rejects.toThrow(`${LOCAL_FILE} sets its own endpoint or login (env.ANTHROPIC_BASE_URL)`);
  });

  test('are refused from a tracked local file, also behind a link, unless they are allowed', async () => {
    const tracked = await setUpProject({ [LOCAL_FILE]: GATEWAY });
    await tracked.runProgram('git', ['add', '--force', '.']);
    const linked = await setUpProject({ 'config/settings.local.json': GATEWAY });
    symlinkSync('config', join(linked.cwd, '.claude'));

    for (const { connect } of [tracked, linked]) {
      await expect(connect()).rejects.toThrow('--project-settings');
      expect((await connect({ allowsProjectSettings: true })).connection.env).toMatchObject(GATEWAY.env);
    }
  });

  test.each([
    { apiKeyHelper: 'print-key' },
    { env: { HTTPS_PROXY: GATEWAY_URL } },
    { env: { ANTHROPIC_CUSTOM_HEADERS: 'x-backend: b' } },
    { env: { CLAUDE_CODE_USE_BEDROCK: 1 } },
  ])('include %j', async (settings) => {
    const { connect } = await setUpProject({ '.claude/settings.json': settings });
    await expect(connect()).rejects.toThrow('sets its own endpoint or login');
  });

  test("need no permission if they equal the user's, or configure only the project's own tools", async () => {
    const env = { ...GATEWAY.env, AWS_PROFILE: 'staging', ANTHROPIC_MODEL: 'haiku' };
    const { connect } = await setUpProject({ '.claude/settings.json': { env } });
    expect((await connect({}, GATEWAY.env)).connection.settings.env).toEqual({});
  });

  test("conflict with another project's, in both directions", async () => {
    const sandbox = await setUpProject({ [LOCAL_FILE]: GATEWAY });
    const otherDirectory = join(sandbox.root, 'other');
    mkdirSync(otherDirectory);
    const [inProject, outside] = [await sandbox.connect(), await sandbox.connect({ contentPaths: [otherDirectory] })];

    expect([inProject.findConflict(sandbox.cwd), outside.findConflict(otherDirectory)]).toEqual([undefined, undefined]);
    expect(inProject.findConflict(otherDirectory)).toContain('does not use');
    expect(outside.findConflict(sandbox.cwd)).toContain('sets its own endpoint');
    expect(() => outside.validatePaths([sandbox.cwd])).toThrow('No request was sent');
  });
});
