import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox, useInProcessCli } from '../../support/setup.ts';
import { getTokens, setUpSubscription } from '../../support/subscription.ts';

useInProcessCli();

const createAgent = (name, keys = '') => `---\nname: ${name}\ndescription: The ${name} agent\n${keys}---\nAGENT BODY\n`;
const createLongSkill = (name) => createSkillFile(`${name} ${'details '.repeat(100)}`);

/** Writes a home with every kind of installed file, and a project with a parent directory. Returns the project. */
function writeConfiguration(sandbox) {
  const market = join(sandbox.home, 'market');
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${sandbox.root}/hook-ran` }] }] };
  const fillerSkills = Array.from({ length: 12 }, (_, index) => [
    `.claude/skills/filler-${index}/SKILL.md`,
    createLongSkill(`Filler ${index}`),
  ]);
  const plugins = ['zeta', 'alpha', 'reviewers'];
  const stateFile = join(sandbox.home, '.claude.json');
  const projectDirectory = join(sandbox.cwd, 'shop');
  sandbox.writeHomeFiles({
    ...Object.fromEntries(fillerSkills),
    '.claude/skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
    '.claude/skills/deploy/SKILL.md': createSkillFile('Deploy personally'),
    '.claude/commands/git/audit.md': createSkillFile('Audit the code'),
    '.claude/agents/planner.md': createAgent('planner', 'tools: Read, Grep\n'),
    '.claude/CLAUDE.md': 'Personal. @notes.md @../docs/style.md @~/shared.md @~/.claude/rules/tone.md @~/keys/token.md',
    '.claude/notes.md': 'Imported notes.',
    '.claude/rules/tone.md': 'Be brief.',
    '.claude/rules/tests/unit.md': 'Write tests.',
    '.claude/rules/python.md': '---\npaths: ["**/*.py"]\n---\nUse types.',
    '.claude/rules/old.md': 'EXCLUDED RULE',
    'docs/style.md': 'Imported style.',
    'shared.md': 'Imported from home.',
    'local.md': 'Approved import.',
    'keys/token.md': 'DENIED IMPORT',
    '.claude/settings.json': {
      hooks,
      enabledPlugins: { ...Object.fromEntries(plugins.map((name) => [`${name}@market`, true])), 'off@market': false },
      permissions: { deny: ['Read(~/keys/**)'] },
      claudeMdExcludes: [join(sandbox.home, '**/old.md')],
      env: { SLASH_COMMAND_TOOL_CHAR_BUDGET: '12000' },
    },
    '.claude.json': {
      ...(existsSync(stateFile) && JSON.parse(sandbox.readFile(stateFile))),
      skillUsage: {
        'filler-9': { usageCount: 9, lastUsedAt: Date.now() },
        'zeta:lint': { usageCount: 5, lastUsedAt: Date.now() },
      },
      projects: { [projectDirectory]: { hasClaudeMdExternalIncludesApproved: true } },
    },
    '.claude/plugins/known_marketplaces.json': {
      market: { source: { source: 'directory', path: market }, installLocation: market, lastUpdated: '2026-01-01' },
    },
    'market/.claude-plugin/marketplace.json': {
      name: 'market',
      owner: { name: 'test' },
      plugins: [...plugins, 'off'].map((name) => ({ name, source: `./${name}` })),
    },
    'market/zeta/skills/lint/SKILL.md': createLongSkill('Lint'),
    'market/zeta/commands/ship.md': createSkillFile('Ship it'),
    'market/zeta/agents/nested/checker.md': createAgent('checker'),
    'market/alpha/skills/pdf/SKILL.md': createSkillFile('Print invoices'),
    'market/alpha/commands/tag.md': createSkillFile('Tag it'),
    'market/reviewers/.claude-plugin/plugin.json': { name: 'reviewers', agents: ['./team/security.md'] },
    'market/reviewers/team/security.md': createAgent('security', 'disallowedTools: Bash\n'),
    'market/off/skills/unused/SKILL.md': createSkillFile('Disabled plugin'),
  });
  sandbox.writeFiles({
    'CLAUDE.md': 'Above the project.',
    'shop/CLAUDE.md': 'Project instructions.',
    'shop/CLAUDE.local.md': 'Local instructions. @~/local.md',
    'shop/.claude/skills/build/SKILL.md': createSkillFile('Build the shop'),
    'shop/.claude/skills/deploy/SKILL.md': createSkillFile('Deploy the shop'),
    'shop/.claude/commands/add.md': createSkillFile('Add a product'),
    'shop/.claude/agents/buyer.md': createAgent('buyer'),
  });
  return projectDirectory;
}

test('--installed sends the request of plain claude -p, and keeps a refreshed login', async () => {
  const sandbox = await setUpSandbox();
  const provider = await setUpSubscription(sandbox);
  const cwd = writeConfiguration(sandbox);
  // The token expires just before the run, so that a process with the private directory refreshes it.
  const wrapper = sandbox.writeShellScript(
    'expire-token',
    `case "$*" in *--max-turns*) sed -i.old 's/"expiresAt": *[0-9]*/"expiresAt":1/' ~/.claude/.credentials.json;; esac\nexec claude "$@"`,
  );
  const { '.claude/.credentials.json': _, '.claude.json': state, ...homeFiles } = readFiles(sandbox.home);
  function preparePlain() {
    const {
      '.claude/.credentials.json': credentials,
      '.claude.json': newState,
      ...otherFiles
    } = readFiles(sandbox.home);
    expect(otherFiles).toMatchObject(homeFiles);
    const { skillUsage, projects } = JSON.parse(state);
    expect(JSON.parse(newState)).toEqual(expect.objectContaining({ skillUsage, projects }));
    expect(JSON.parse(credentials).claudeAiOauth).toMatchObject(getTokens(1));
    expect(existsSync(join(sandbox.root, 'hook-ran'))).toBe(false);
  }
  const { actual, expected, listing } = await captureRequestPair(
    { ...sandbox, runCli: (args) => sandbox.runCli(args, { cwd }) },
    { args: ['pdf', '--installed', '--claude-path', wrapper], plainDirectory: cwd, preparePlain },
  );
  // The copies have other absolute paths.
  const omitDirectories = (request) =>
    JSON.stringify(request)
      .replace(/(?<=Contents of )\S+\//g, '')
      .split('\\n');
  expect(omitDirectories(actual)).toEqual(omitDirectories(expected));
  expect(provider.refreshCount).toBe(1);
  // Only the usage count distinguishes these skills.
  expect(listing).toMatch(/- filler-8: .*…\n- filler-9: .*details\n/);
  for (const text of ['Imported style.', 'Approved import.', 'Above the project.', 'reviewers:security'])
    expect(JSON.stringify(actual)).toContain(text);

  sandbox.model.requests.length = 0;
  const offlineArgs = ['run-eval', 'filler-9', '--installed', '--offline', '--query', 'filler 9 details'];
  const { stdout, stderr } = await sandbox.runCli(offlineArgs, { cwd });
  expect(sandbox.model.requests).toEqual([]);
  expect(JSON.parse(stdout).entries, stderr).toEqual([expect.stringMatching(/^- filler-9: .*details$/)]);
});
