import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatListedText } from '../../../src/skills/listed-text.ts';
import { parseSkill } from '../../../src/skills/read-skill.ts';
import { replaceDescription } from '../../../src/skills/skill.ts';
import { EDGE_CASES, edgeCaseText, formatSkillFile } from '../../support/skill-edge-cases.ts';

const FILE = '/skills/mail/SKILL.md';

test.each(Object.entries(EDGE_CASES).filter(([name]) => name !== 'bom'))(
  'the edge case "%s" has the expected kind of front-matter issue',
  (_, [source, , kind]) => expect(parseSkill(source, FILE).frontMatterIssue?.kind).toBe(kind),
);

test.each([
  [formatSkillFile('name: mail\ndescription: "Sorts" mail'), 3, /not valid YAML.*description: >-/],
  [formatSkillFile('name: mail\ndescription: Sorts\n  ticket #1'), 4, /description is truncated.*quotes/],
  [formatSkillFile('description: Sorts\nwhen_to_use: Ticket #1'), 3, /when_to_use is truncated/],
  [formatSkillFile('name: mail\n\ndescription: a --- b'), 4, /Remove the dashes/],
  [formatSkillFile('name: mail\ndescription: [a]'), 3, /list or a mapping.*"First line"/],
  [`<!-- Licence -->\n${formatSkillFile('description: Sorts')}`, 2, /first line/],
])('a front-matter issue has its line and remedy: %j', (source, line, message) => {
  expect(parseSkill(source, FILE).frontMatterIssue).toMatchObject({ line, message: expect.stringMatching(message) });
});

test('the body and the other keys are kept', () => {
  const source = formatSkillFile('description: Sorts\nlicense: MIT', '# Mail\n\n---\nMore');
  expect(parseSkill(source, FILE)).toMatchObject({
    directoryName: 'mail',
    frontMatter: { description: 'Sorts', license: 'MIT' },
    body: '# Mail\n\n---\nMore\n',
    source,
  });
});

test("a plugin's skill without a description has none to list", () => {
  const skill = parseSkill('# Mail', FILE, { name: 'post', directory: '/' });
  expect(skill.routing.description).toBe('');
  expect(skill.frontMatterIssue.message).toMatch(/does not list the skill/);
});

test('a new description clears the front-matter issue and does not modify the original', () => {
  const skill = parseSkill(formatSkillFile('description: a #b\nwhen_to_use: c'), FILE);
  const changed = replaceDescription(skill, 'New');
  expect(changed.routing).toEqual({ description: 'New', when_to_use: 'c' });
  expect(changed.frontMatterIssue).toBeUndefined();
  expect(skill.routing.description).toBe('a');
});

test('parseSkill does not throw for any text', async () => {
  const keys = fc.constantFrom('description', 'name', 'when_to_use', 'paths', 'disable-model-invocation', '<<');
  const values = fc.oneof(edgeCaseText, fc.constantFrom('{toString: 1}', '&a [*a]', '*none', '[[[', '~'));
  const filesWithKeys = fc
    .array(fc.tuple(keys, values))
    .map((pairs) => formatSkillFile(pairs.map((pair) => pair.join(': ')).join('\n')));
  const expectParsable = (source) => {
    const { routing, frontMatterIssue } = parseSkill(source, FILE);
    expect(formatListedText(routing)).not.toMatch(/[\n<>]/);
    expect(frontMatterIssue?.line ?? 1).toBeGreaterThan(0);
  };
  await fc.assert(
    fc.property(
      fc.oneof(
        edgeCaseText,
        edgeCaseText.map((text) => formatSkillFile(text)),
        filesWithKeys,
      ),
      expectParsable,
    ),
    { seed: 1, numRuns: 1000 },
  );
});
