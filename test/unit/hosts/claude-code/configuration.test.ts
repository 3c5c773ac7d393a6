import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCodeConfiguration as configuration } from '../../../../src/hosts/claude-code/configuration/index.ts';
import { listInstalledSkills } from '../../../../src/runner/host-configuration.ts';
import { parseSkill } from '../../../../src/skills/read-skill.ts';
import { createSkillFiles } from '../../../support/inspect.ts';
import { setUpSandbox } from '../../../support/setup.ts';

const SKILLS = '.claude/skills';

test('listInstalledSkills returns the skill with the highest precedence for each name', async () => {
  const sandbox = await setUpSandbox({
    '.git/HEAD': '',
    ...createSkillFiles(SKILLS, 'a', 'Project'),
    ...createSkillFiles(SKILLS, 'b', 'Ancestor'),
    ...createSkillFiles(`app/${SKILLS}`, 'b', 'Nearest'),
    'app/.claude/commands/b.md': 'Command',
    'app/.claude/commands/c.md': 'Command',
  });
  sandbox.writeHomeFiles(createSkillFiles(SKILLS, 'a', 'Personal'));
  const additionalSkills = ['c', 'd'].map((name) => parseSkill('Additional', `/${name}/SKILL.md`));
  const skills = await sandbox.runInProcess(() =>
    listInstalledSkills(configuration, join(sandbox.cwd, 'app'), additionalSkills),
  );
  expect(skills.map(({ listedName, routing }) => `${listedName} ${routing.description}`)).toEqual([
    'a Personal',
    'b Nearest',
    'c Command',
    'd Additional',
  ]);
});

test('an override has the value and the location of the settings file with the highest precedence', async () => {
  const sandbox = await setUpSandbox({ '.claude/settings.local.json': { skillOverrides: { a: 'name-only' } } });
  sandbox.writeHomeFiles({ '.claude/settings.json': { skillOverrides: { a: 'off', b: 'off' } } });
  const overrides = await sandbox.runInProcess(() => configuration.readSkillOverrides(sandbox.cwd));
  expect(Object.fromEntries(overrides)).toMatchObject({
    a: { isNameOnly: true, location: { file: join(sandbox.cwd, '.claude/settings.local.json'), line: 3 } },
    b: { isNameOnly: false, value: 'off', location: { file: join(sandbox.home, '.claude/settings.json'), line: 4 } },
  });
});

test('an invalid usage counter is read as zero', async () => {
  const sandbox = await setUpSandbox();
  sandbox.writeHomeFiles({ '.claude.json': { skillUsage: { a: { usageCount: 2, lastUsedAt: 5 }, b: null } } });
  expect(Object.fromEntries(await sandbox.runInProcess(configuration.readUsageCounts))).toEqual({
    a: { useCount: 2, lastUsedTime: 5 },
    b: { useCount: 0, lastUsedTime: 0 },
  });
});

test.each([
  ['.claude/skills', true],
  ['.claude/commands/drafts', true],
  ['config/skills', true],
  ['config/commands/drafts', true],
  ['link', true],
  ['.claude/skills/drafts', false],
  ['skills', false],
])('isSkillSearchDirectory(%j) is %s', async (path, expected) => {
  const sandbox = await setUpSandbox();
  const configDirectory = join(sandbox.cwd, 'config');
  mkdirSync(join(configDirectory, 'skills'), { recursive: true });
  symlinkSync(join(configDirectory, 'skills'), join(sandbox.cwd, 'link'));
  const isSearched = await sandbox.runInProcess(() => configuration.isSkillSearchDirectory(join(sandbox.cwd, path)), {
    env: { CLAUDE_CONFIG_DIR: configDirectory },
  });
  expect(isSearched).toBe(expected);
});
