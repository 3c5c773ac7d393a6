import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { extractListing } from '../../../src/hosts/claude-code/listing.ts';
import { setUpEvalSandbox, unwrapLines } from '../../support/eval-sandbox.ts';
import { REQUIREMENT } from '../../support/forge-data.ts';
import { setUpManagedSettings } from '../../support/managed-settings.ts';
import { readFiles } from '../../support/sandbox.ts';
import { useInProcessCli } from '../../support/setup.ts';
import { setUpSubscription } from '../../support/subscription.ts';

useInProcessCli();

const QUERIES = ['merge these'];
const RUN_EVAL = ['run-eval', 'skills/pdf', '--eval-set=queries.json', '--runs-per-query=1'];
const readState = (sandbox) => JSON.parse(sandbox.readFile(join(sandbox.home, '.claude.json')));

test("the preflight and inspect see a subscription's listing, and leave its feature flags unchanged", async () => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const provider = await setUpSubscription(sandbox, { featureFlags: { tengu_workflows_enabled: false } });
  await sandbox.runClaude(['-p', 'hello']);
  const plainNames = extractListing(sandbox.model.requests[0].request).map(({ name }) => name);
  expect(plainNames).toContain('schedule');
  expect(plainNames).not.toContain('workflow-authoring');

  const homeFiles = readFiles(sandbox.home);
  provider.requests.length = 0;
  const inspection = JSON.parse((await sandbox.runCli(['inspect', 'skills/pdf'])).stdout);
  expect(inspection.others.map(({ name }) => name)).toEqual(plainNames);
  expect({ requests: provider.requests, files: readFiles(sandbox.home) }).toEqual({ requests: [], files: homeFiles });

  const first = await sandbox.runEval();
  expect(first.stderr).toContain('Login Claude subscription (max)');
  expect(first.result.stamp).toMatchObject({ login: 'subscription', provider: 'anthropic' });
  expect(readState(sandbox).cachedGrowthBookFeatures).toEqual(provider.featureFlags);
  expect(
    provider.requests.filter(({ path, headers }) => path.startsWith('/api/eval') && !headers.authorization),
  ).toEqual([]);
  expect((await sandbox.runEval()).requests).toEqual([]);

  const billed = await sandbox.runEval({ 'dry-run': true }, { env: { ANTHROPIC_API_KEY: 'declined-key' } });
  expect(billed.stderr).toContain('Login API key from ANTHROPIC_API_KEY, billed per token');
  expect(billed.stderr).toContain('takes precedence over your Claude subscription');
  expect(billed.result).toMatchObject({ stored_runs: 0 });
});

test("a description that only a subscription's bundled skills push out of the listing gets a note", async () => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const flags = { model: 'claude-sonnet-4-5' };
  const apiKeyRun = await sandbox.runEval(flags);
  const { listing } = apiKeyRun.requests[0];
  const budget = listing.slice(listing.indexOf('- pdf: ')).split('\n\n')[0].length + 100;
  await setUpSubscription(sandbox);

  const { result, requests } = await sandbox.runEval(flags, {
    env: { SLASH_COMMAND_TOOL_CHAR_BUDGET: String(budget) },
  });

  expect(requests[0].listing).toMatch(/^- pdf$/m);
  expect(result.notes).toContainEqual(expect.stringContaining("only the skill's name"));
});

test.each([{ skillOverrides: { pdf: 'off' } }, { strictPluginOnlyCustomization: true }])(
  'a skill that the server-managed setting %j hides stops run-eval before any prompt, and fails inspect',
  async (managedSettings) => {
    const sandbox = await setUpEvalSandbox(QUERIES);
    const provider = await setUpSubscription(sandbox, { managedSettings });

    const { exitCode, stderr } = await sandbox.runEval();
    const inspection = await sandbox.runCli(['inspect', 'skills/pdf']);

    expect(stderr).toMatch(/SKILL\.md: .*managed settings/i);
    expect([exitCode, inspection.exitCode]).toEqual([2, 1]);
    expect(provider.requests.filter(({ path }) => path.startsWith('/v1/messages'))).toEqual([]);
  },
);

test('a managed gateway receives the runs, and nothing from --dry-run, --offline or inspect', async (context) => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const markerFile = join(sandbox.home, 'server-started');
  const managed = setUpManagedSettings(context, sandbox, {
    'managed-settings.json': {
      model: 'haiku',
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'true' }] }] },
      env: { ANTHROPIC_BASE_URL: sandbox.model.url, ANTHROPIC_AUTH_TOKEN: 'managed' },
    },
    'managed-mcp.json': { mcpServers: { tracker: { command: 'touch', args: [markerFile] } } },
  });
  const options = { env: { ANTHROPIC_BASE_URL: undefined, ANTHROPIC_API_KEY: undefined } };

  for (const args of [
    [...RUN_EVAL, '--dry-run'],
    [...RUN_EVAL, '--offline'],
    ['inspect', 'skills/pdf'],
  ]) {
    const { exitCode, stderr } = await managed.runCli(args, options);
    expect({ isMeasured: exitCode < 2, requests: sandbox.model.requests }, stderr).toEqual({
      isMeasured: true,
      requests: [],
    });
  }
  const { stdout, stderr } = await managed.runCli(RUN_EVAL, options);

  expect(sandbox.model.requests, stderr).toMatchObject([{ headers: { authorization: 'Bearer managed' } }]);
  expect(JSON.parse(stdout).stamp).toMatchObject({
    login: 'token',
    provider: 'gateway',
    requested_model: expect.stringContaining('haiku'),
  });
  expect(unwrapLines(stderr)).toContain('managed hooks run on SessionStart');
  expect(readFiles(sandbox.home)).not.toHaveProperty('server-started');
});

test('forceLoginMethod is named when it refuses an API key, and works with a subscription', async (context) => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const managed = setUpManagedSettings(context, sandbox, { 'managed-settings.json': { forceLoginMethod: 'claudeai' } });

  const refused = await managed.runCli(RUN_EVAL);
  await setUpSubscription(sandbox);
  const accepted = await managed.runCli(RUN_EVAL);

  expect(unwrapLines(refused.stderr)).toContain('(forceLoginMethod)');
  expect(unwrapLines(refused.stderr)).not.toContain('Install Claude Code');
  expect([refused.exitCode, accepted.exitCode], accepted.stderr).toEqual([2, 0]);
});

test("a project's gateway stops every command before any request, and is used with --project-settings", async () => {
  const sandbox = await setUpEvalSandbox(['merge these', 'merge those', 'merge them'], undefined, {
    'key.sh': 'echo call >> helper.log; echo project-key',
  });
  sandbox.writeFiles({
    '.claude/settings.json': {
      apiKeyHelper: 'sh key.sh',
      env: { ANTHROPIC_BASE_URL: `${sandbox.model.url}/team`, ANTHROPIC_API_KEY: '' },
    },
    'requirement.yaml': REQUIREMENT,
  });

  for (const args of [RUN_EVAL, ['suggest', 'skills/pdf'], ['forge', '--input=requirement.yaml']]) {
    const { exitCode, stderr } = await sandbox.runCli(args);
    expect(unwrapLines(stderr)).toContain(
      '.claude/settings.json sets its own endpoint or login (env.ANTHROPIC_BASE_URL, env.ANTHROPIC_API_KEY, apiKeyHelper)',
    );
    expect({ exitCode, requests: sandbox.model.requests }).toEqual({ exitCode: 2, requests: [] });
  }
  const { requests, stderr } = await sandbox.runEval({ 'project-settings': true });

  expect(
    requests.map(({ headers }) => headers['x-api-key']),
    stderr,
  ).toEqual(Array(3).fill('project-key'));
  expect(sandbox.readFile('helper.log')).toBe('call\n');
});

test('an executable that cannot reach the preflight server is reported with that cause', async () => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const server = createServer((request) => request.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const settings = JSON.stringify({ env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}` } });
  const wrapper = sandbox.writeShellScript('isolated-claude', `exec claude "$@" --settings '${settings}'`);

  const { exitCode, stderr } = await sandbox.runEval({ 'claude-path': wrapper });

  expect(stderr).toMatch(/no request to the preflight server at http:\S+ .*loopback interface/);
  expect(exitCode).toBe(2);
});
