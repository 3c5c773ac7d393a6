import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { extractListing } from '../../src/hosts/claude-code/listing.ts';
import { createNumberedSkills, createSkillFiles, runInspect } from '../support/inspect.ts';
import { replyWithText, startModel } from '../support/model.ts';
import { writeFiles } from '../support/sandbox.ts';
import { setUpSandbox, useInProcessCli } from '../support/setup.ts';
import { formatSkillFile } from '../support/skill-edge-cases.ts';

useInProcessCli();

const SKILLS = '.claude/skills';
const SMALL_BUDGET_MODEL = 'claude-sonnet-4-5';

function updateJsonFile(file, edit) {
  writeFiles('', { [file]: edit(JSON.parse(readFileSync(file, 'utf8'))) });
}

/** Installs from a local marketplace, and from one that is recorded as remote, so that its installed copies are loaded. */
async function installPlugins(sandbox) {
  const createEntry = (name) => ({ name, source: `./${name}` });
  const owner = { name: 'm' };
  sandbox.writeFiles({
    'local/.claude-plugin/marketplace.json': { name: 'local', owner, plugins: ['live', 'off'].map(createEntry) },
    'remote/.claude-plugin/marketplace.json': {
      name: 'remote',
      owner,
      plugins: [{ name: 'copy', source: './', strict: false, skills: ['./skills/a'] }],
    },
    ...createSkillFiles('local/live/skills', 'a'),
    ...createSkillFiles('local/off/skills', 'a'),
    'local/live/commands/git/undo.md': formatSkillFile('description: Undoes'),
    ...createSkillFiles('remote/skills', 'a', 'As installed'),
    ...createSkillFiles('remote/skills', 'unlisted'),
  });
  for (const name of ['local', 'remote']) await sandbox.runClaude(['plugin', 'marketplace', 'add', `./${name}`]);
  for (const id of ['live@local', 'off@local', 'copy@remote']) await sandbox.runClaude(['plugin', 'install', id]);
  const pluginsDirectory = join(sandbox.home, '.claude/plugins');
  const installLocation = join(pluginsDirectory, 'marketplaces/remote');
  mkdirSync(join(pluginsDirectory, 'marketplaces'), { recursive: true });
  renameSync(join(sandbox.cwd, 'remote'), installLocation);
  updateJsonFile(join(pluginsDirectory, 'known_marketplaces.json'), (marketplaces) => ({
    ...marketplaces,
    remote: {
      ...marketplaces.remote,
      source: { source: 'git', url: `${sandbox.model.url}/remote.git` },
      installLocation,
    },
  }));
  updateJsonFile(join(sandbox.home, '.claude/settings.json'), ({ enabledPlugins }) => ({ enabledPlugins }));
  sandbox.writeFiles(createSkillFiles('local/live/skills', 'a', 'As edited'));
  writeFiles(installLocation, createSkillFiles('skills', 'a', 'Not yet installed'));
}

test('the entries equal the listing of Claude Code in that directory, including those without a description', async () => {
  const sandbox = await setUpSandbox({
    ...createSkillFiles(SKILLS, 'both', 'Of the project'),
    ...createSkillFiles(SKILLS, 'near', 'Further up'),
    ...createSkillFiles(SKILLS, 'muted'),
    ...createSkillFiles(SKILLS, 'named'),
    ...createSkillFiles(`app/${SKILLS}`, 'near', 'Nearest'),
    ...createNumberedSkills(`app/${SKILLS}`, 150, 500),
    '.claude/commands/ship.md': 'Ships',
    '.claude/settings.local.json': { skillOverrides: { named: 'name-only' } },
    'app/.claude/settings.json': { enabledPlugins: { 'off@local': false }, skillOverrides: { muted: 'off' } },
  });
  await sandbox.runProgram('git', ['init']);
  await installPlugins(sandbox);
  const skillUsage = Object.fromEntries(
    ['s9', 'live:a', 'copy:a'].map((name) => [name, { usageCount: 50, lastUsedAt: Date.now() }]),
  );
  updateJsonFile(join(sandbox.home, '.claude.json'), (state) => ({ ...state, skillUsage }));
  sandbox.writeHomeFiles({
    ...createSkillFiles(SKILLS, 'both', 'Personal'),
    ...createSkillFiles(`${SKILLS}/kit/skills`, 'inner'),
    [`${SKILLS}/kit/.claude-plugin/plugin.json`]: { name: 'kit' },
  });

  const cwd = join(sandbox.cwd, 'app');
  const { result, problems } = await runInspect(sandbox, ['--installed', '--model', SMALL_BUDGET_MODEL], { cwd });
  await sandbox.runClaude(['-p', 'Hello', '--model', SMALL_BUDGET_MODEL], { cwd });
  const hostListing = extractListing(sandbox.model.requests[0].request);
  const entries = result.skills.flatMap(({ entry }) => entry ?? []);
  const others = result.others.map(({ name }) => hostListing.find((listed) => listed.name === name)?.line);
  expect([...entries, ...others].sort()).toEqual(hostListing.map(({ line }) => line).sort());
  expect(entries).toEqual(
    expect.arrayContaining([
      '- both: Personal',
      '- live:a: As edited',
      '- copy:a: As installed',
      '- s8',
      `- s9: ${'x'.repeat(500)}`,
    ]),
  );
  expect(result.skills.find(({ name }) => name === 'kit:inner').scope).toBe('plugin');
  expect(
    problems.filter((text) => !/SKILL.md:3 bare-name/.test(text)).map((text) => text.replace(sandbox.cwd, '..')),
  ).toEqual([
    '.claude/settings.json:6 hidden',
    '../.claude/settings.local.json:3 bare-name',
    `../${SKILLS}/both/SKILL.md:2 shadowed`,
    `../${SKILLS}/near/SKILL.md:2 shadowed`,
  ]);
});

function listModificationTimes(directory) {
  return readdirSync(directory, { recursive: true }).map((name) => [name, statSync(join(directory, name)).mtimeMs]);
}

test('inspect runs no hook, helper or server, sends no request and changes no file of the user', async () => {
  const endpoint = await startModel(() => replyWithText('Done.'));
  onTestFinished(endpoint.close);
  const sandbox = await setUpSandbox(createSkillFiles(SKILLS, 'mail'));
  const markerDirectory = join(sandbox.root, 'markers');
  mkdirSync(markerDirectory);
  const formatMarkerCommand = (name) => `touch ${join(markerDirectory, name)}; echo key`;
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: formatMarkerCommand('hook') }] }] };
  const servers = { mcpServers: { s: { command: 'sh', args: ['-c', formatMarkerCommand('server')] } } };
  const createSettings = (env) => ({
    hooks,
    apiKeyHelper: formatMarkerCommand('helper'),
    enableAllProjectMcpServers: true,
    env,
  });
  sandbox.writeFiles({
    '.claude/settings.json': createSettings({ ANTHROPIC_BASE_URL: endpoint.url }),
    '.mcp.json': servers,
  });
  sandbox.writeHomeFiles({
    '.claude.json': servers,
    '.claude/settings.json': createSettings({ ANTHROPIC_BASE_URL: endpoint.url }),
    ...createSkillFiles(`${SKILLS}/kit/skills`, 'inner'),
    [`${SKILLS}/kit/.claude-plugin/plugin.json`]: { name: 'kit', hooks: { hooks }, ...servers },
  });
  const provider = {
    CLAUDE_CODE_USE_BEDROCK: '1',
    CLAUDE_CODE_SKIP_BEDROCK_AUTH: '1',
    ANTHROPIC_BEDROCK_BASE_URL: endpoint.url,
    ANTHROPIC_MODEL: 'claude-sonnet-4-5',
  };
  sandbox.writeFiles({ '.claude/settings.local.json': { env: provider } });

  const before = [sandbox.home, sandbox.cwd].map(listModificationTimes);
  const { exitCode, result } = await runInspect(sandbox, ['--installed']);
  expect([exitCode, result.stamp.model]).toEqual([0, 'claude-sonnet-4-5']);
  expect(result.skills.map(({ entry }) => entry)).toEqual(['- kit:inner: About inner', '- mail: About mail']);
  expect([sandbox.home, sandbox.cwd].map(listModificationTimes)).toEqual(before);
  expect([...readdirSync(markerDirectory), ...endpoint.requests, ...sandbox.model.requests]).toEqual([]);

  // As a control, Claude Code itself uses this configuration.
  sandbox.writeFiles({ '.claude/settings.local.json': {} });
  await sandbox.runClaude(['-p', 'Hello']);
  expect([existsSync(join(markerDirectory, 'hook')), endpoint.requests.length > 0]).toEqual([true, true]);
});
