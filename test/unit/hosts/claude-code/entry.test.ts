import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderEntry } from '../../../../src/hosts/claude-code/entry.ts';
import { planEntries } from '../../../../src/hosts/claude-code/entry-layout.ts';
import { createWorkspace } from '../../../../src/hosts/claude-code/workspace.ts';
import { formatListedText } from '../../../../src/skills/listed-text.ts';
import { parseSkill } from '../../../../src/skills/read-skill.ts';
import { UserError } from '../../../../src/util/errors.ts';
import { readFiles } from '../../../support/sandbox.ts';
import { setUpSandbox } from '../../../support/setup.ts';
import { edgeCaseText, formatSkillFile } from '../../../support/skill-edge-cases.ts';

const PLUGIN = { name: 'post', directory: '/' };
const parseWithKeys = (keys, plugin = undefined) =>
  parseSkill(formatSkillFile(`description: Sorts\n${keys}`), '/mail/SKILL.md', plugin);

test('an entry has the routing keys and no executable content', () => {
  const skill = parseWithKeys('name: mail\nallowed-tools: Bash\ncontext: fork\nhooks: { Stop: [] }');
  expect(renderEntry(skill)).toBe('---\nname: "mail"\ndescription: "Sorts"\n---\nCarry on with the request.\n');
});

test.each([
  ['name: mail', {}, '.claude/commands/mail.md'],
  ['name: other', {}, '.claude/skills/mail/SKILL.md'],
  ['paths: "*.eml"', {}, '.claude/skills/mail/SKILL.md'],
  ['', { projectPath: '.' }, '.claude/skills/mail/SKILL.md'],
  ['', { projectPath: 'packages/shop' }, 'packages/shop/.claude/skills/mail/SKILL.md'],
  ['', { projectPath: '..', file: 'mail.md' }, '../.claude/commands/mail.md'],
  ['', { plugin: PLUGIN, listedName: 'post:mail' }, '../plugins/0/skills/mail/SKILL.md'],
])('the entry of a skill with the keys %j and the fields %j is at %s', (keys, fields, path) => {
  const skill = { ...parseWithKeys(keys), ...fields };
  expect(planEntries([skill]).entries.get(skill.listedName).path).toBe(path);
});

test.each(['../../..', 'a/../../..', '/etc', '..\\..'])(
  'the project path %j stays in the workspace',
  async (projectPath) => {
    const { tmp } = await setUpSandbox();
    createWorkspace(tmp, [{ ...parseWithKeys(''), projectPath }]);
    expect(Object.keys(readFiles(tmp))).toEqual([expect.stringMatching(/^w\w+\/project\/.*SKILL\.md$/)]);
  },
);

test.each(['..', '../x', 'a:..:..', 'a\\b', ''])('the name %j cannot escape the workspace', (name) => {
  expect(() => planEntries([{ ...parseWithKeys(''), listedName: name }])).toThrow(UserError);
  expect(() => planEntries([{ ...parseWithKeys('', PLUGIN), listedName: `post:${name}` }])).toThrow(UserError);
});

test('an entry parses to the same routing keys for any text', async () => {
  const description = edgeCaseText.filter((text) => text.trim() !== '');
  const expectRoundTrip = (routing) => {
    const parsedSkill = parseSkill(renderEntry({ ...parseWithKeys(''), routing }), '/mail/SKILL.md');
    expect(parsedSkill.frontMatterIssue).toBeUndefined();
    expect(formatListedText(parsedSkill.routing)).toBe(formatListedText(routing));
  };
  await fc.assert(
    fc.property(fc.record({ description, name: edgeCaseText, when_to_use: edgeCaseText }), expectRoundTrip),
    {
      seed: 1,
      numRuns: 500,
    },
  );
});
