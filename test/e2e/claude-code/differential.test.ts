import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpSandbox, useInProcessCli } from '../../support/setup.ts';
import { setUpSubscription } from '../../support/subscription.ts';

useInProcessCli();

const PDF_SKILL = createSkillFile('Merge PDFs', 'when_to_use: For <any> scan\nallowed-tools: Bash\n');

const createSkills = (directory) => ({
  [`${directory}/docx/SKILL.md`]: createSkillFile('Write Word files', 'name: docx\n'),
  [`${directory}/pdf/SKILL.md`]: PDF_SKILL,
  [`${directory}/pdf-tools/SKILL.md`]: createSkillFile('Inspect PDF internals'),
  [`${directory}/xlsx/SKILL.md`]: createSkillFile('Edit spreadsheets', 'name: sheets\n'),
});

/** Each function configures one login. A sandbox starts with a gateway: a custom base URL and a key. */
const LOGINS = {
  gateway: () => {},
  subscription: setUpSubscription,
  async 'API key'(sandbox) {
    const { ANTHROPIC_API_KEY } = sandbox.env;
    await setUpSubscription(sandbox);
    sandbox.writeHomeFiles({ '.claude/.credentials.json': {}, '.claude.json': {} });
    Object.assign(sandbox.env, { ANTHROPIC_API_KEY });
  },
};

/** Each function writes one layout, and returns the options of `captureRequestPair` and the `expectedEntries`. */
const LAYOUTS = {
  personal(sandbox) {
    sandbox.writeHomeFiles({
      ...createSkills('.claude/skills'),
      '.claude/commands/audit.md': createSkillFile('Audit the code'),
      '.claude/settings.json': { skillOverrides: { docx: 'off', simplify: 'name-only' }, language: 'French' },
    });
    return { args: [join(sandbox.home, '.claude/skills/pdf')], expectedEntries: ['- pdf: Merge', '- simplify\n'] };
  },
  project(sandbox) {
    sandbox.writeFiles({
      ...createSkills('.claude/skills'),
      '.claude/commands/audit.md': createSkillFile('Audit the code'),
      '.claude/settings.json': {
        model: 'claude-opus-4-6[1m]',
        effortLevel: 'low',
        skillListingMaxDescChars: 300,
        skillOverrides: { docx: 'off', 'pdf-tools': 'off' },
        permissions: { deny: ['WebSearch'] },
        env: { CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: '1' },
      },
      '.claude/settings.local.json': { skillOverrides: { 'pdf-tools': 'name-only' }, outputStyle: 'Explanatory' },
    });
    return { args: ['.claude/skills/xlsx'], expectedEntries: ['- xlsx (sheets): Edit', '- pdf-tools\n'] };
  },
  async monorepo(sandbox) {
    sandbox.writeFiles({
      ...createSkills('.claude/skills'),
      '.claude/commands/audit.md': createSkillFile('Audit the code'),
      '.claude/settings.json': { skillOverrides: { docx: 'off' } },
      'CLAUDE.md': 'Answer in French.',
      'apps/shop/CLAUDE.md': 'Use pnpm.',
      'apps/shop/.claude/settings.json': { model: 'sonnet' },
      'apps/shop/.claude/skills/release/SKILL.md': createSkillFile('Release the shop'),
      'apps/shop/.claude/skills/pdf/SKILL.md': createSkillFile('Print invoices'),
      'apps/shop/.claude/commands/ship.md': createSkillFile('Ship it'),
    });
    const script = 'git init; git add -A; git -c user.name=T -c user.email=t@example.com commit -m First; touch new';
    await sandbox.runProgram('sh', ['-ec', script]);
    return {
      args: ['apps/shop/.claude/skills/release'],
      plainDirectory: join(sandbox.cwd, 'apps/shop'),
      rootDepth: 2,
      expectedEntries: ['- release: Release', '- docx: Write', '- pdf: Print'],
    };
  },
  plugin(sandbox) {
    sandbox.writeFiles({
      ...createSkills('office/skills'),
      'office/.claude-plugin/plugin.json': { name: 'office' },
      'office/commands/ship.md': createSkillFile('Ship it'),
    });
    return {
      args: ['office/skills/pdf'],
      plainArgs: ['--plugin-dir', 'office'],
      expectedEntries: ['- office:xlsx (office:sheets): Edit', '- office:ship: Ship'],
    };
  },
  marketplace(sandbox) {
    const plugin = { name: 'office', source: './', strict: false, skills: ['./skills/xlsx', './skills/pdf'] };
    sandbox.writeFiles({
      ...createSkills('market/skills'),
      'market/.claude-plugin/marketplace.json': { name: 'market', owner: { name: 'test' }, plugins: [plugin] },
    });
    async function preparePlain() {
      await sandbox.runClaude(['plugin', 'marketplace', 'add', './market']);
      await sandbox.runClaude(['plugin', 'install', 'office@market']);
    }
    return { args: ['market/skills/pdf'], preparePlain, expectedEntries: ['Edit spreadsheets\n- office:pdf: Merge'] };
  },
  'not installed'(sandbox) {
    sandbox.writeFiles({ 'skills/pdf/SKILL.md': PDF_SKILL, 'app/CLAUDE.md': 'Answer in French.' });
    const modelArgs = ['--model', 'sonnet', '--effort', 'low'];
    return {
      args: ['skills/pdf', '--fixture', 'app', ...modelArgs],
      plainArgs: modelArgs,
      plainDirectory: join(sandbox.cwd, 'app'),
      preparePlain: () => sandbox.writeFiles({ 'app/.claude/skills/pdf/SKILL.md': PDF_SKILL }),
      expectedEntries: ['- pdf: Merge'],
    };
  },
};

const CASES = Object.keys(LAYOUTS).flatMap((layout) => Object.keys(LOGINS).map((login) => [layout, login]));
/** By default each layout runs with one login, and each login with two layouts. */
const isSelected = (_, index) => process.env.ALL_DIFFERENTIAL_CASES || index % 3 === Math.floor(index / 3) % 3;

test.each(CASES.filter(isSelected))('the request equals that of plain claude -p: %s, %s', async (layout, login) => {
  const sandbox = await setUpSandbox();
  await LOGINS[login](sandbox);
  const { expectedEntries, ...options } = await LAYOUTS[layout](sandbox);
  const { actual, expected, listing } = await captureRequestPair(sandbox, options);
  expect(actual).toEqual(expected);
  for (const entry of expectedEntries) expect(listing).toContain(entry);
});
