import { expect, test } from 'vitest';
import { createSkillFiles, runInspect } from '../../support/inspect.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { formatSkillFile } from '../../support/skill-edge-cases.ts';

test.each([
  ['a/skill.md', 'a', 'misnamed'],
  ['a/skill.md', 'a/skill.md', 'misnamed'],
  ['skills/a/skill.md', '.', 'misnamed'],
  ['group/a/SKILL.md', '.', 'too-deep'],
  ['.claude/skills/group/a/SKILL.md', '.claude/skills/group/a', 'too-deep'],
])('%s is a finding even when it is the only file in %s', async (file, path, kind) => {
  const { exitCode, problems } = await runInspect(
    await setUpSandbox({ [file]: formatSkillFile('description: Sorts') }),
    [path],
  );
  expect([exitCode, problems]).toEqual([1, [`${file}:1 ${kind}`]]);
});

test.each([
  ['missing', /no such file or directory/],
  ['notes.txt', /not a SKILL\.md/],
  ['.', /no skills here/],
])('the path %s cannot be inspected', async (path, message) => {
  const { exitCode, stderr } = await runInspect(await setUpSandbox({ 'notes.txt': '' }), [path]);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(message);
});

test("an invalid plugin does not affect the others of its marketplace, and a plugin's command hides its skill", async () => {
  const plugins = ['good', 'bad'].map((name) => ({ name, source: `./${name}` }));
  const sandbox = await setUpSandbox({
    '.claude-plugin/marketplace.json': { name: 'm', plugins },
    'bad/.claude-plugin/plugin.json': '{\n  "name": "bad",\n}',
    ...createSkillFiles('bad/skills', 'a'),
    ...createSkillFiles('good/skills', 'a'),
    ...createSkillFiles('good/skills', 'ship'),
    ...createSkillFiles('good/skills/group', 'deep'),
    'good/commands/ship.md': formatSkillFile('description: The command'),
  });
  const { problems, result } = await runInspect(sandbox);
  expect(problems).toEqual([
    'bad/.claude-plugin/plugin.json:3 unreadable',
    'good/skills/group/deep/SKILL.md:1 too-deep',
    'good/skills/ship/SKILL.md:2 shadowed',
  ]);
  expect(result.skills.map(({ entry }) => entry)).toEqual(['- good:a: About a', null]);
});

test('advice leaves the exit code at 0, and terminal escapes in a key are not printed', async () => {
  const sandbox = await setUpSandbox({
    ...createSkillFiles('.', 'mail', 'Sorts', 'use-when: asked\n"\\e[2J": x'),
    'mail/triggers.json': [{ query: 'sort my mail', should_trigger: true }],
  });
  const { exitCode, advice, stderr } = await runInspect(sandbox, ['mail']);
  expect(exitCode).toBe(0);
  expect(advice).toEqual(['mail/SKILL.md:1 spec', 'mail/SKILL.md:4 look-alike-key', 'mail/triggers.json:1 one-class']);
  expect(stderr).not.toContain('\x1b');
});

test('a path is added to the installed skills, and an empty configuration is not an error', async () => {
  const sandbox = await setUpSandbox(createSkillFiles('drafts', 'mail', 'The draft'));
  expect((await runInspect(sandbox, ['--installed'])).result.summary).toEqual({ skills: 0, problems: 0, advice: 0 });
  sandbox.writeHomeFiles(createSkillFiles('.claude/skills', 'mail'));
  expect((await runInspect(sandbox, ['--installed', 'drafts'])).problems).toEqual(['drafts/mail/SKILL.md:2 shadowed']);
});
