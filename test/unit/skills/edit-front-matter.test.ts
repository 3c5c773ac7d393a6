import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { getKeyLine, setFrontMatter, writeDescriptions } from '../../../src/skills/edit-front-matter.ts';
import { parseSkill, readSkill } from '../../../src/skills/read-skill.ts';
import { toYaml } from '../../../src/skills/yaml.ts';
import { UserError } from '../../../src/util/errors.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { edgeCaseText, formatSkillFile } from '../../support/skill-edge-cases.ts';

const writeDescription = (skill, description) => writeDescriptions([[skill, description]]);
const DESCRIPTION = ['description'];
const STATUS = ['metadata', 'status'];

const OLD_VALUES = [
  ['Old', ''],
  ['"Old"  # why', '  # why'],
  ["'Old\n  text'", ''],
  ['Old\n  text\n  # why', '\n  # why'],
  ['>- # why\n  Old\n\n  # text\n  note: text', ' # why'],
  ['|+\n  Old', ''],
  ['\n  Old', ''],
  ['# why\n  Old', ' # why'],
  ['# why', ' # why'],
  ['', ''],
  ['\n- a\n- b', ''],
  ['Use when: asked #1', ''],
  ['Use when: asked\n  twice', ''],
  ['"Old" text', ''],
  ['Old --- text', ''],
  ['|\n  Old\n  ---\n  text', ''],
];

test('only the value changes, whatever its style, the adjacent keys and the new text', async () => {
  const adjacentLines = fc.subarray(['# note', '', 'name: mail', 'tags:\n- a', 'metadata:\n  description: Inner']);
  const file = fc.record({
    value: fc.constantFrom(...OLD_VALUES),
    linesBefore: adjacentLines,
    linesAfter: adjacentLines,
    lineEnding: fc.constantFrom('\n', '\r\n'),
    bom: fc.constantFrom('', '\ufeff'),
  });
  const property = fc.property(
    file,
    edgeCaseText,
    ({ value: [oldValue, comment], linesBefore, linesAfter, lineEnding, bom }, text) => {
      const formatFile = (value) =>
        bom +
        formatSkillFile([...linesBefore, `description: ${value}`, ...linesAfter].join('\n'), 'Body\n---\n').replaceAll(
          '\n',
          lineEnding,
        );
      const edited = setFrontMatter(formatFile(oldValue), DESCRIPTION, text);
      expect(edited.replace(/" (?=\r?\n)/, '"')).toBe(formatFile(toYaml(text) + comment).replace(/" (?=\r?\n)/, '"'));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('an edit of any front matter either throws, or sets the value and preserves the body', async () => {
  const property = fc.property(edgeCaseText, fc.constantFrom(DESCRIPTION, STATUS), (frontMatter, path) => {
    let edited = '';
    try {
      edited = setFrontMatter(formatSkillFile(frontMatter, 'Body'), path, 'New');
    } catch (error) {
      return void expect(error).toBeInstanceOf(UserError);
    }
    expect(path.reduce((data, key) => data[key], parseSkill(edited, '/s/SKILL.md').frontMatter)).toBe('New');
    expect(edited).toMatch(/\n---\nBody\n$/);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  [DESCRIPTION, 'name: a', 'name: a\ndescription: "New"'],
  [DESCRIPTION, 'description: A\ndescription: B', 'description: A\ndescription: "New"'],
  [DESCRIPTION, '  "description" :   A\n  name: a', '  "description" :   "New"\n  name: a'],
  [DESCRIPTION, '{ name: a, description: A }', '{ name: a, description: "New" }'],
  [DESCRIPTION, 'description: a: b\nmetadata: {"a": 1}', 'description: "New"\nmetadata: {"a": 1}'],
  [STATUS, 'description: a: b', 'description: a: b\nmetadata:\n  status: "New"'],
  [STATUS, 'metadata: # why\nname: a', 'metadata: # why\n  status: "New"\nname: a'],
  [STATUS, 'metadata: null', 'metadata:\n  status: "New"'],
  [STATUS, 'metadata:\n    a: 1\n\nname: a', 'metadata:\n    a: 1\n    status: "New"\n\nname: a'],
  [STATUS, 'metadata:\n\tstatus: old # why\n\ta: 1', 'metadata:\n\tstatus: "New" # why\n\ta: 1'],
  [STATUS, 'metadata:\n  status: >\n    old\n  a: 1', 'metadata:\n  status: "New"\n  a: 1'],
  [STATUS, 'metadata: {}', 'metadata: {status: "New"}'],
  [STATUS, 'metadata: { a: 1 } # why', 'metadata: { a: 1, status: "New" } # why'],
  [STATUS, 'metadata:\n  { "status": "old" }', 'metadata:\n  { "status": "New" }'],
])('%j is set in %j', (path, before, after) => {
  expect(setFrontMatter(formatSkillFile(before), path, 'New')).toBe(formatSkillFile(after));
});

test('front matter is added to a file that has none', () => {
  expect(setFrontMatter('\ufeff# Mail\r\n', DESCRIPTION, 'New')).toBe(
    '\ufeff---\r\ndescription: "New"\r\n---\r\n# Mail\r\n',
  );
  expect(setFrontMatter('---\n---\nBody', DESCRIPTION, 'New')).toBe('---\ndescription: "New"\n---\nBody');
});

test.each([
  [DESCRIPTION, '---\ndescription: A\n', /Line 1: .*never closed/],
  [DESCRIPTION, `\n${formatSkillFile('description: A')}`, /Line 2: .*first line/],
  [DESCRIPTION, formatSkillFile('description: A\nname: "a" b'), /Line 3: .*not valid YAML/],
  [DESCRIPTION, formatSkillFile('description: &text A\nsummary: *text'), /"summary"/],
  [DESCRIPTION, formatSkillFile('description: a: b\nwhen_to_use: For #1'), /"when_to_use"/],
  [STATUS, formatSkillFile('metadata: text'), /manually/],
  [STATUS, formatSkillFile('metadata: [a]'), /manually/],
])('setting %j throws when the edit is unsafe: %j', (path, source, message) => {
  expect(() => setFrontMatter(source, path, 'New')).toThrow(message);
});

test('writeDescription preserves a link, the mode and a byte order mark, and rejects a file that has changed', async () => {
  const sandbox = await setUpSandbox({ 'real.md': `\ufeff${formatSkillFile('description: Old')}` });
  const [targetFile, link] = ['real.md', 'SKILL.md'].map((name) => join(sandbox.cwd, name));
  chmodSync(targetFile, 0o640);
  symlinkSync(targetFile, link);
  const skill = readSkill(link);
  writeDescription(skill, 'New');
  expect(() => writeDescription(skill, 'Newer')).toThrow(/changed since it was read/);
  expect(readFileSync(targetFile, 'utf8')).toBe(`\ufeff${formatSkillFile('description: "New"')}`);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(targetFile).mode & 0o777).toBe(0o640);
});

test("a key's line is that of its last occurrence at the top level", () => {
  const skill = parseSkill(formatSkillFile('\nname: a\nname: b\nmetadata:\n  name: c', 'paths: x'), '/s/SKILL.md');
  expect(['name', 'metadata', 'paths'].map((key) => getKeyLine(skill, key))).toEqual([4, 5, 1]);
});
