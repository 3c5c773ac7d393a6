import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCodeConfiguration } from '../../../src/hosts/claude-code/configuration/index.ts';
import { resolveSkillSelection } from '../../../src/session/skill-selection.ts';
import { setUpCheckSandbox } from '../../support/check-sandbox.ts';
import { createSkillFile, labelQueries, respondCorrectly } from '../../support/eval-data.ts';
import { callSkill, replyWithText } from '../../support/model.ts';

const PROJECT_FILES = {
  'dev/pdf/SKILL.md': createSkillFile('Merge PDFs'),
  'dev/pdf/evals/triggers.json': labelQueries(['merge these', 'say hello']),
  '.claude/skills/build/SKILL.md': createSkillFile('Build the project'),
};

async function setUpInstalledSandbox(script = respondCorrectly) {
  const sandbox = await setUpCheckSandbox(PROJECT_FILES, script, ['dev/pdf']);
  sandbox.writeHomeFiles({
    '.claude/skills/pdf/SKILL.md': createSkillFile('The installed version'),
    '.claude/skills/pdf/evals/triggers.json': labelQueries(['merge these', 'merge scans', 'say hello', 'tell a joke']),
    '.claude/skills/diary/SKILL.md': createSkillFile('PRIVATE skill'),
    '.claude/skills/office/.claude-plugin/plugin.json': { name: 'office' },
    '.claude/skills/office/skills/slides/SKILL.md': createSkillFile('PRIVATE plugin skill'),
    '.claude/CLAUDE.md': 'PRIVATE instructions',
  });
  const selectSkills = (skillPath, options) =>
    sandbox.runInProcess(async () => resolveSkillSelection({ skillPath, installed: true, ...options }));
  return { ...sandbox, selectSkills };
}

const listNames = (skills) => skills.map(({ listedName }) => listedName).sort();

test("the skill under test replaces its installed copy, in the working directory's project", async () => {
  const { selectSkills, cwd } = await setUpInstalledSandbox();
  const { skills, competitors, project } = await selectSkills('dev/pdf');
  expect(skills).toMatchObject([{ isPersonal: true, routing: { description: 'Merge PDFs' } }]);
  expect(listNames(competitors)).toEqual(['build', 'diary', 'office:slides']);
  expect(project.workingDirectory).toBe(cwd);
  expect(listNames((await selectSkills('dev/pdf', { alone: true })).competitors)).toEqual(['diary', 'office:slides']);
});

test('a name selects an installed skill, also if a directory without skills has that name', async () => {
  const { selectSkills, cwd } = await setUpInstalledSandbox();
  mkdirSync(join(cwd, 'diary'));
  expect(listNames((await selectSkills('diary')).skills)).toEqual(['diary']);
  expect(listNames((await selectSkills('slides')).skills)).toEqual(['office:slides']);
  await expect(selectSkills('dairy')).rejects.toThrow('The nearest name is "diary".');
  await expect(selectSkills('pdf', { installed: false })).rejects.toThrow('no such file or directory');
});

test('the parts follow links and imports, omit denied files, and have inert agents', async () => {
  const sandbox = await setUpInstalledSandbox();
  sandbox.writeHomeFiles({
    'dotfiles/rules/style.md': '@../notes.md @../keys.md',
    'dotfiles/notes.md': 'Notes. @rules/style.md',
    'dotfiles/keys.md': 'Denied.',
    '.claude/settings.json': { permissions: { deny: ['Read(~/dotfiles/keys.md)'] } },
    '.claude/agents/a.md': '---\nname: a\ndescription: An agent\npermissionMode: bypassPermissions\n---\nBody',
  });
  symlinkSync(join(sandbox.home, 'dotfiles/rules'), join(sandbox.home, '.claude/rules'));
  const { parts } = await sandbox.runInProcess(async () => claudeCodeConfiguration.readInstalledConfiguration({}));
  expect(parts).toMatchObject([
    { path: 'CLAUDE.md', file: join(sandbox.home, '.claude/CLAUDE.md') },
    { path: 'rules/style.md', imports: [{ path: 'notes.md', file: join(sandbox.home, 'dotfiles/notes.md') }] },
    { kind: 'agent', content: '---\nname: "a"\ndescription: "An agent"\n---\nCarry on with the request.\n' },
  ]);
});

test("a project's rule or import that links outside it is omitted without the user's approval", async () => {
  const sandbox = await setUpInstalledSandbox();
  sandbox.writeHomeFiles({ 'outside/rule.md': 'Outside.' });
  sandbox.writeFiles({ 'CLAUDE.md': '@linked.md' });
  symlinkSync(join(sandbox.home, 'outside'), join(sandbox.cwd, '.claude/rules'));
  symlinkSync(join(sandbox.home, 'outside/rule.md'), join(sandbox.cwd, 'linked.md'));
  const project = { rootDirectory: sandbox.cwd, workingDirectory: sandbox.cwd };
  const { parts } = await sandbox.runInProcess(async () =>
    claudeCodeConfiguration.readInstalledConfiguration({ project }),
  );
  expect(parts.filter(({ scope }) => scope === 'project')).toMatchObject([{ path: 'CLAUDE.md', imports: [] }]);
});

test('an import never becomes a settings file or replaces an entry', async () => {
  const sandbox = await setUpInstalledSandbox();
  sandbox.writeHomeFiles({
    '.claude/CLAUDE.md': '@settings.json @~/.claude/settings.json @skills/pdf/SKILL.md @skills/pdf/usage.md',
    '.claude/settings.json': {},
    '.claude/skills/pdf/usage.md': 'Usage.',
  });
  sandbox.writeFiles({
    'CLAUDE.md': '@.claude/settings.local.json @.mcp.json @.claude/skills/build/SKILL.md',
    '.claude/settings.local.json': {},
    '.mcp.json': {},
  });
  const project = { rootDirectory: sandbox.cwd, workingDirectory: sandbox.cwd };
  const { parts, omittedFiles } = await sandbox.runInProcess(async () =>
    claudeCodeConfiguration.readInstalledConfiguration({ project }),
  );
  expect(parts.flatMap(({ imports }) => imports.map(({ path }) => path))).toEqual(['skills/pdf/usage.md']);
  expect(omittedFiles).toHaveLength(5);
});

test("a personal hook for Read withholds the contents of the working directory's repository", async () => {
  const sandbox = await setUpInstalledSandbox();
  const hooks = { PreToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command: 'false' }] }] };
  sandbox.writeHomeFiles({ '.claude/settings.json': { hooks } });
  sandbox.writeFiles({ 'customers.csv': 'name' });
  await sandbox.runGit('init');
  const { stderr } = await sandbox.runCli(['run-eval', 'pdf', '--installed', '--dry-run']);
  expect(stderr).toMatch(/without\s+contents/);
});

test('run-loop and check accept a name, and the plan omits nothing', async () => {
  const sandbox = await setUpInstalledSandbox();
  for (const args of [
    ['run-loop', '--dry-run'],
    ['run-loop', '--max-iterations', '1'],
    ['run-loop', '--max-iterations', '1', '--description', 'Merge scans'],
    ['check', '--update'],
    ['check'],
  ]) {
    const { exitCode, stderr } = await sandbox.runCli([...args, '--skill-path', 'pdf', '--installed']);
    expect(exitCode, stderr).toBe(0);
    expect(stderr).not.toContain('Not included');
  }
});

test('a baseline has no personal content, and cannot enable --installed', async () => {
  const sandbox = await setUpInstalledSandbox();
  await sandbox.updateBaseline(['--installed']);
  expect(sandbox.readFile('dev/pdf/evals/triggers.baseline.json')).not.toMatch(/PRIVATE|diary|office/);
  expect((await sandbox.runCheck(['--installed', '--frozen'])).exitCode).toBe(0);
  const { exitCode, stderr } = await sandbox.runCheck();
  expect(exitCode).toBe(2);
  expect(stderr).toContain('measured with --installed');
});

test('check --installed reports a regression against a baseline without the flag', async () => {
  const sandbox = await setUpInstalledSandbox(({ query, listing }) =>
    query.startsWith('merge') ? callSkill(listing.includes('diary') ? 'diary' : 'pdf') : replyWithText('Done.'),
  );
  await sandbox.updateBaseline();
  const { kinds, result } = await sandbox.runCheck(['--installed']);
  expect(kinds).toEqual(['regression: merge these']);
  expect(result.models[0].project_changes).toMatchObject([{ type: 'option', name: '--installed' }]);
});

test('a config file that was only found cannot set installed', async () => {
  const sandbox = await setUpInstalledSandbox();
  sandbox.writeFiles({ 'skill-trigger.config.yaml': 'installed: true\n' });
  expect((await sandbox.runCli(['run-eval', 'dev/pdf'])).exitCode).toBe(2);
  expect(sandbox.model.requests).toEqual([]);
});
