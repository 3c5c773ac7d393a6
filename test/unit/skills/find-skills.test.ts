import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findSkills } from '../../../src/skills/find-skills.ts';
import { UserError } from '../../../src/util/errors.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { formatSkillFile } from '../../support/skill-edge-cases.ts';

const SKILL = formatSkillFile('description: Sorts');
const PLUGIN = '.claude-plugin/plugin.json';
const MARKETPLACE = '.claude-plugin/marketplace.json';

/** `listNames` returns the names of the skills at a path, and the names of their siblings. */
function createSkillTree(skillDirectories, files = {}) {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  sandbox.writeFiles({
    ...Object.fromEntries(skillDirectories.map((directory) => [`${directory}/SKILL.md`, SKILL])),
    ...files,
  });
  const resolvePath = (path) => join(sandbox.cwd, path);
  const findSkillsAt = (path) => findSkills(resolvePath(path));
  const listNames = (path) => {
    const { skills, siblings } = findSkillsAt(path);
    return [skills, siblings].map((list) => list.map((skill) => skill.listedName).join(' '));
  };
  return { resolvePath, findSkillsAt, listNames, root: sandbox.cwd };
}

test('a skill competes with the others of its skills directory', () => {
  const { listNames } = createSkillTree(['skills/b', 'skills/a', 'skills/c', 'skills/group/deep']);
  for (const path of ['skills/b', 'skills/b/', 'skills/b/SKILL.md']) expect(listNames(path)).toEqual(['b', 'a c']);
  for (const path of ['skills', '.']) expect(listNames(path)).toEqual(['a b c', '']);
});

test('a skill in any other directory has no siblings', () => {
  const { listNames } = createSkillTree(['downloads/a', 'downloads/b']);
  expect(listNames('downloads/a')).toEqual(['a', '']);
  expect(listNames('downloads')).toEqual(['a b', '']);
});

test("a project's skill competes with its commands, and has the repository as its project", () => {
  const { listNames, findSkillsAt, root } = createSkillTree(['app/.claude/skills/a', 'skills/b'], {
    '.git/HEAD': '',
    'app/.claude/commands/git/undo.md': 'Undo',
    'app/.claude/commands/a.md': 'Hidden',
  });
  expect(listNames('app/.claude/skills/a')).toEqual(['a', 'git:undo']);
  expect(findSkillsAt('app').projectDirectory).toBe(root);
  expect(findSkillsAt('skills/b').projectDirectory).toBeUndefined();
});

test('the home directory is not a project, even when it is a repository', () => {
  const { findSkillsAt, root } = createSkillTree(['.claude/skills/a'], { '.git/HEAD': '' });
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, root);
  expect(findSkillsAt('.claude/skills/a').projectDirectory).toBeUndefined();
});

test('a linked skill is listed under the name of its link, and counts once', () => {
  const { resolvePath, listNames } = createSkillTree(['skills/real']);
  mkdirSync(resolvePath('.claude/skills'), { recursive: true });
  mkdirSync(resolvePath('.claude/commands'));
  for (const link of ['link', 'link2']) symlinkSync(resolvePath('skills/real'), resolvePath(`.claude/skills/${link}`));
  symlinkSync(resolvePath('missing'), resolvePath('.claude/skills/broken'));
  symlinkSync(resolvePath('.claude/commands'), resolvePath('.claude/commands/loop'));
  expect(listNames('.claude/skills/link2')).toEqual(['link2', '']);
  expect(listNames('.')).toEqual(['link', '']);
});

test("a plugin's skill competes with the plugin's skills and commands", () => {
  const { listNames } = createSkillTree(['p/skills/a', 'p/more/b', 'p/unlisted/c', 'outside'], {
    [`p/${PLUGIN}`]: { name: 'post', skills: ['./more', './../outside'] },
    'p/commands/ship.md': SKILL,
  });
  expect(listNames('p/more/b')).toEqual(['post:b', 'post:a post:ship']);
  expect(listNames('p/skills')).toEqual(['post:a', 'post:b post:ship']);
  for (const path of ['p', `p/${PLUGIN}`]) expect(listNames(path)).toEqual(['post:a post:b', 'post:ship']);
  expect(listNames('p/unlisted/c')).toEqual(['c', '']);
});

test("a manifest's commands replace the commands directory", () => {
  const { listNames } = createSkillTree(['skills/a'], {
    [PLUGIN]: { name: 'post', commands: { send: { source: './x.md' } } },
    'x.md': SKILL,
    'commands/ship.md': SKILL,
  });
  expect(listNames('.')).toEqual(['post:a', 'post:send']);
});

test("a command that hides a plugin's skill is reported", () => {
  const { findSkillsAt } = createSkillTree(['skills/a'], { [PLUGIN]: { name: 'post' }, 'commands/a.md': SKILL });
  expect(findSkillsAt('.')).toMatchObject({
    siblings: [],
    skills: [{ shadowingFile: expect.stringMatching(/commands.a\.md$/) }],
  });
});

test('a marketplace divides its skills among its local plugins', () => {
  const plugins = [
    { name: 'one', source: './', skills: ['./skills/a', './skills/b'] },
    { name: 'two', source: './', skills: ['./skills/c'] },
    { name: 'three', source: './plugins/three' },
    { name: 'solo', source: './plugins/solo' },
    { name: 'far', source: { source: 'github', repo: 'example/far' } },
  ];
  const { listNames } = createSkillTree(
    ['skills/a', 'skills/b', 'skills/c', 'plugins/three/skills/d', 'plugins/solo'],
    {
      [MARKETPLACE]: { plugins },
    },
  );
  expect(listNames('.')).toEqual(['one:a one:b solo:solo three:d two:c', '']);
  expect(listNames('skills/a')).toEqual(['one:a', 'one:b']);
  expect(listNames('plugins/three')).toEqual(['three:d', '']);
  expect(listNames('plugins/solo/SKILL.md')).toEqual(['solo:solo', '']);
  expect(listNames('plugins')).toEqual(['solo:solo three:d', '']);
});

test('an invalid plugin does not affect another of its marketplace', () => {
  const plugins = ['good', 'bad'].map((name) => ({ name, source: `./${name}` }));
  const { listNames } = createSkillTree(['good/skills/a'], { [MARKETPLACE]: { plugins }, [`bad/${PLUGIN}`]: '{' });
  expect(listNames('good/skills/a')).toEqual(['good:a', '']);
});

test('a sibling with invalid YAML still competes, and one that cannot be loaded is reported', () => {
  const { findSkillsAt } = createSkillTree(['skills/a'], {
    'skills/broken/SKILL.md': formatSkillFile('description: "Sorts" mail'),
    'skills/huge/SKILL.md': SKILL + 'x'.repeat(1_000_000),
  });
  expect(findSkillsAt('skills/a')).toMatchObject({
    siblings: [{ routing: { description: 'First line' } }],
    skipMessages: [expect.stringMatching(/huge.SKILL\.md: .*over 1 MB/)],
  });
});

test.each([
  ['a missing path', {}, 'missing', /missing: no such file or directory/],
  ['an empty directory', {}, '.', /no skills here\. Specify/],
  ['another file', { 'a/README.md': '' }, 'a/README.md', /README\.md: this is not a SKILL\.md/],
  ['skills too deep', { 'skills/group/a/SKILL.md': SKILL }, '.', /subdirectory contains some: try .*group\./],
  ['text that is not UTF-8', { 'a/SKILL.md': Buffer.from([0xe9]) }, 'a', /SKILL\.md: this is not UTF-8/],
  ['invalid JSON', { [PLUGIN]: '{\n"name": "a",\n}' }, '.', /plugin\.json, line 3.*JSON/],
  ['a plugin without a name', { [PLUGIN]: {} }, '.', /plugin\.json, name: must be a string/],
  ['a path as a name', { [PLUGIN]: { name: '../x' } }, '.', /name: must have no spaces or slashes/],
  ['a path without ./', { [PLUGIN]: { name: 'a', skills: ['x'] } }, '.', /skills.*"\.\/"/],
  ['a plugin without a source', { [MARKETPLACE]: { plugins: [{ name: 'a' }] } }, '.', /plugins\[0\]\.source/],
  ['remote plugins only', { [MARKETPLACE]: { plugins: [{ name: 'a', source: {} }] } }, '.', /no local skill/],
  [
    'one name twice',
    { 'skills/a/SKILL.md': SKILL, '.claude/skills/a/SKILL.md': SKILL },
    '.',
    /SKILL\.md and .*SKILL\.md: both are listed as "a"/,
  ],
])('%s throws an error with the location and the cause', (_, files, path, message) => {
  const { findSkillsAt } = createSkillTree([], files);
  expect(() => findSkillsAt(path)).toThrow(UserError);
  expect(() => findSkillsAt(path)).toThrow(message);
});

test.runIf(process.platform === 'linux')('skill.md in lowercase throws an error that says to rename it', () => {
  const { findSkillsAt } = createSkillTree([], { 'skills/a/skill.md': SKILL });
  for (const path of ['.', 'skills/a', 'skills/a/skill.md'])
    expect(() => findSkillsAt(path)).toThrow(/skill\.md: .*in uppercase/);
});
