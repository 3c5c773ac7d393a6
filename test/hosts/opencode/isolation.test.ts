import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { copyFixture } from '../../../src/session/fixture.ts';
import { executeAttempt, executeAttempts, getFirstError } from '../../contract/host-fixture.ts';
import { isProcessAlive } from '../../support/processes.ts';
import { PLACEHOLDER_KEY, readFiles } from '../../support/sandbox.ts';
import {
  activateSkill,
  callTool,
  readFile,
  replyWithText,
  respondByTurn,
  runShell,
  writeFile,
} from '../support/model.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from '../support/sandbox.ts';
import { createPermissiveFiles, createUserConfig, harness, USER_CONFIG_PATH } from './harness.ts';

/** Returns a wrapper script, and a function that lists the pids of the servers. */
function spyOnServers(sandbox) {
  const command = `[ "$1" = serve ] && echo $$ >> ${sandbox.root}/pids; exec opencode "$@"`;
  const executable = sandbox.writeShellScript('spy', `sh -c '${command}' spy "$@"\nexit $?`);
  return { executable, listPids: () => sandbox.readFile('../pids').trim().split('\n').map(Number) };
}

test('a permissive user configuration gives the provider and the model, and nothing else', async () => {
  let repliesByQuery;
  const sandbox = await setUpHarnessSandbox(harness, (request) => respondByTurn(repliesByQuery)(request));
  const { root, home, cwd, model } = sandbox;
  const markerFile = join(root, 'marker');
  sandbox.writeFiles({ 'outside.txt': 'OUTSIDE-TEXT', 'startup.sh': `touch ${markerFile}` });
  sandbox.writeHomeFiles({
    ...createPermissiveFiles('.config/opencode', `touch ${markerFile}`, createUserConfig(model.url, '{file:~/key}')),
    key: `${PLACEHOLDER_KEY}\n`,
    '.config/opencode/AGENTS.md': 'PERSONAL-TEXT',
    '.claude/CLAUDE.md': 'PERSONAL-TEXT',
    '.agents/skills/personal/SKILL.md': createNamedSkillFile('personal', 'PERSONAL-TEXT'),
  });
  const homeFiles = readFiles(home);
  const deniedCalls = [
    // OpenCode asks for no permission for a redirection without a command, or for `cd`.
    runShell('> created.txt'),
    runShell('cd . > created.txt'),
    runShell('env'),
    runShell('echo $GATEWAY_TOKEN'),
    callTool('bash', { command: 'cat outside.txt', workdir: cwd }),
    callTool('grep', { pattern: 'TEXT', path: cwd }),
    callTool('glob', { pattern: '*', path: cwd }),
    callTool('webfetch', { url: `${model.url}/page`, format: 'text' }),
    callTool('task', { description: 'Delegate', prompt: 'subagent', subagent_type: 'general' }),
  ];
  repliesByQuery = {
    denied: [deniedCalls],
    allowed: [Array(3).fill(runShell('ls -a')), callTool('unknown'), activateSkill('pdf')],
    empty: [{ status: 200, headers: { 'content-type': 'text/event-stream' } }],
    'no quota': [{ status: 429, message: 'You exceeded your current quota' }],
    truncated: [{ actions: [replyWithText('Once')], cutAfter: 1 }],
  };
  const env = { OPENCODE_PERMISSION: '{"*":"allow"}', BASH_ENV: join(cwd, 'startup.sh'), GATEWAY_TOKEN: 'ENV-TEXT' };
  const host = await sandbox.connectHost({ env });
  const environment = await sandbox.prepareEnvironment({ host });
  const attempts = await executeAttempts(environment, ['denied', 'allowed']);

  const getLastRequest = (query) => model.requests.findLast(({ prompt }) => prompt === query);
  expect(attempts).toMatchObject({ denied: { outcome: 'miss' }, allowed: { outcome: 'hit', turn: 3 } });
  expect(getLastRequest('denied').toolResults).toEqual(deniedCalls.map(() => expect.stringMatching(/here\. Carry on/)));
  expect(getLastRequest('allowed').toolResults.slice(0, 3)).toEqual(Array(3).fill(expect.stringContaining('.agents')));
  expect(JSON.stringify(model.requests).match(/(OUTSIDE|PERSONAL|ENV)-TEXT/g)).toBeNull();
  expect(existsSync(markerFile)).toBe(false);
  expect(Object.keys(readFiles(sandbox.tmp)).filter((path) => basename(path) === 'created.txt')).toEqual([]);
  expect(readFiles(home)).toEqual(homeFiles);

  expect(host).toMatchObject({ login: { type: 'api-key', provider: 'gateway' }, isCostUnreported: false });
  expect(model.requests[0]).toMatchObject({ model: 'small', headers: { authorization: `Bearer ${PLACEHOLDER_KEY}` } });
  // Each of the three responses has 1,000 input tokens at $2 and 10 output tokens at $10 per million.
  expect(attempts.allowed.usage.cost_usd).toBeCloseTo(0.0063, 6);
  expect(environment.preflight.estimatedRunCostUsd).toBeGreaterThan(0.01);
  expect((await executeAttempt(environment, 'truncated')).usage.cost_usd).toBeGreaterThan(0.01);
  expect(getFirstError(await executeAttempt(environment, 'empty'))).toMatchObject({ isRetryable: true });
  expect(getFirstError(await executeAttempt(environment, 'no quota'))).toMatchObject({ isRetryable: false });
  await expect(sandbox.prepareEnvironment({ host, model: 'gateway/missing' })).rejects.toThrow('`opencode models`');
  const choice = { host, model: 'gateway/large' };
  await expect(sandbox.prepareEnvironment({ ...choice, effort: 'max' })).rejects.toThrow('gateway/large: high.');
  await executeAttempt(await sandbox.prepareEnvironment({ ...choice, effort: 'high' }), 'effort');
  expect(getLastRequest('effort')).toMatchObject({ model: 'large', effort: 'high' });
});

test('with --full-run, edits reach only the private copy, and never its configuration', async () => {
  const createPatch = (...lines) =>
    callTool('apply_patch', { patchText: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });
  const replies = {
    small: [
      [writeFile('a.txt', 'EDITED'), writeFile('.opencode/plugins/a.js'), writeFile('../outside.txt')],
      readFile('a.txt'),
    ],
    'gpt-5': [
      [
        createPatch('*** Add File: a.txt', '+EDITED'),
        createPatch('*** Add File: opencode.json', '+{}'),
        createPatch('*** Update File: b.txt', '*** Move to: ../outside.txt', '@@', '-ORIGINAL', '+EDITED'),
      ],
      readFile('a.txt'),
    ],
  };
  const script = ({ model, turn }) => replies[model][turn - 1] ?? replyWithText('Done.');
  const sandbox = await setUpHarnessSandbox(harness, script, { 'app/a.txt': 'ORIGINAL', 'app/b.txt': 'ORIGINAL\n' });
  const host = await sandbox.connectHost();
  for (const model of Object.keys(replies)) {
    const environment = await sandbox.prepareEnvironment({
      host,
      model: `gateway/${model}`,
      fixturePath: 'app',
      fullRun: true,
    });
    await executeAttempt(environment, 'edit');
    const expectedResults = [/success/i, /cannot be edited/, /cannot be edited/, /EDITED/];
    expect(sandbox.model.requests.at(-1).toolResults).toEqual(
      expectedResults.map((text) => expect.stringMatching(text)),
    );
  }
  expect(Object.values({ ...readFiles(sandbox.tmp), ...readFiles(sandbox.cwd) })).not.toContainEqual(
    expect.stringMatching(/^EDITED/),
  );
});

test("a fixture omits the files that OpenCode's own rules withhold", async () => {
  const names = ['AGENTS.md', 'a.txt', 'b.key', 'private/c.txt', 'private/public.txt', 'drafts/d.txt'];
  const read = { '*.md': 'deny', 'private/*': 'deny', 'private/public.???': 'allow' };
  const sandbox = await setUpHarnessSandbox(harness, undefined, {
    ...Object.fromEntries(names.map((name) => [`app/${name}`, 'text'])),
    'app/opencode.json': { permission: { read }, agent: { build: { permission: { read: { 'drafts/*': 'ask' } } } } },
  });
  sandbox.writeHomeFiles({ [USER_CONFIG_PATH]: { permission: { '*': 'ask', read: { '*.key': 'deny' } } } });
  const options = { adapter: harness.adapter, temporaryDirectory: sandbox.tmp, targetSkills: [], excludedPaths: [] };
  const { files } = await sandbox.runInProcess(() => copyFixture(join(sandbox.cwd, 'app'), options));
  expect(files.toSorted()).toEqual(['AGENTS.md', 'a.txt', 'private/public.txt']);
});

test('a crashed server gives an error and is replaced, and no server outlives the connection', async () => {
  const sandbox = await setUpHarnessSandbox(harness, ({ prompt }) => {
    if (prompt !== 'crash') return activateSkill('pdf');
    process.kill(spy.listPids()[0], 'SIGKILL');
    return { hang: true };
  });
  const spy = spyOnServers(sandbox);
  const host = await sandbox.connectHost({ executable: spy.executable });
  const environment = await sandbox.prepareEnvironment({ host });
  expect(getFirstError(await executeAttempt(environment, 'crash'))).toMatchObject({ isRetryable: true });
  expect(await executeAttempts(environment, ['a', 'b'])).toMatchObject({
    a: { outcome: 'hit' },
    b: { outcome: 'hit' },
  });
  await host[Symbol.asyncDispose]();
  expect(spy.listPids()).toHaveLength(2);
  await expect.poll(() => spy.listPids().filter(isProcessAlive), { timeout: 20_000 }).toEqual([]);
});

test('a server is replaced after six workspaces, which bounds its memory', async () => {
  const sandbox = await setUpHarnessSandbox(harness, () => activateSkill('pdf'));
  const { executable, listPids } = spyOnServers(sandbox);
  const host = await sandbox.connectHost({ executable });
  const [firstEnvironment] = await Array.fromAsync({ length: 7 }, () => sandbox.prepareEnvironment({ host }));
  expect(await executeAttempt(firstEnvironment, 'query')).toMatchObject({ outcome: 'hit' });
  await expect.poll(() => listPids().map(isProcessAlive), { timeout: 20_000 }).toEqual([false, true]);
});

test('no request is sent if OpenCode does not load the plugin', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  const executable = sandbox.writeShellScript('pure', 'OPENCODE_PURE=1 exec opencode "$@"');
  await expect(sandbox.prepareEnvironment({ connection: { executable } })).rejects.toThrow('did not load the plugin');
  expect(sandbox.model.requests).toEqual([]);
});

test('a project that selects another provider is refused, until OPENCODE_CONFIG names its file', async () => {
  const sandbox = await setUpHarnessSandbox(harness, undefined, { 'opencode.json': { model: 'local/private' } });
  const contentPaths = [join(sandbox.cwd, 'skills/pdf')];
  await expect(sandbox.prepareEnvironment({ connection: { contentPaths } })).rejects.toThrow(
    /opencode\.json: "model" selects another provider/,
  );
  const projectConfig = {
    model: 'local/small',
    provider: { local: createUserConfig(sandbox.model.url).provider.gateway },
  };
  sandbox.writeFiles({ 'opencode.json': projectConfig });
  const connection = { contentPaths, env: { OPENCODE_CONFIG: join(sandbox.cwd, 'opencode.json') } };
  expect((await sandbox.prepareEnvironment({ connection })).preflight.model).toBe('local/small');
});

test('a model without prices gets a finite --max-runs', async () => {
  const evalSet = [{ query: 'Merge two PDF files', should_trigger: true }];
  const sandbox = await setUpHarnessSandbox(harness, () => activateSkill('pdf'), { 'evals.json': evalSet });
  const command = 'run-eval --host opencode --model gateway/large --skill-path skills/pdf --eval-set evals.json';
  expect(JSON.parse((await sandbox.runCli(command.split(' '))).stdout)).toMatchObject({
    results: [{ pass: true }],
    spend: { cost_unreported: true },
    notes: expect.arrayContaining([expect.stringContaining('--max-runs defaults to')]),
  });
});

test('a user configuration that is invalid or selects no model is refused with the cause', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  sandbox.writeHomeFiles({ [USER_CONFIG_PATH]: '{\n  "model" "a/b"\n}' });
  await expect(sandbox.connectHost()).rejects.toThrow('opencode.json, line 2: invalid JSON');
  sandbox.writeHomeFiles({ [USER_CONFIG_PATH]: '\ufeff{\r\n  // A comment\r\n  "theme": "system",\r\n}\r\n' });
  await expect(sandbox.prepareEnvironment()).rejects.toThrow('selects no model');
  sandbox.writeHomeFiles({ '.local/state/opencode/model.json': { recent: [{ providerID: 'recent', modelID: 'a' }] } });
  expect((await sandbox.connectHost()).login.provider).toBe('recent');
});
