import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sanitizeSkillBody } from '../../../src/skills/sanitize-body.ts';

const FRAGMENTS = [
  ...['!', '`', '```', '@', '$', '\\', '$ARGUMENTS', '$ARGUMENTS[0]', '$0', '$name', '{', '}', '-', '0', 'a'],
  ...[' ', '\t', '\n', '\r', '\u200b', '\u200d', '\ufe0f', '👩', '\x1b', '\x1b[m'],
];
const bodyArbitrary = fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 14 }).map((parts) => parts.join(''));
const PROPERTY_OPTIONS = { seed: 1, numRuns: 5000 };

test.each([
  ['an inline command', 'Run !`id`.', 'Run ! `id`.'],
  ['a command block', '```!\nid\n```', '``` !\nid\n```'],
  ['a file mention', '@a.txt, (@/etc/passwd) and $@b', '\\@a.txt, (\\@/etc/passwd) and $\\@b'],
  ['argument placeholders', 'Pay $5 to $ARGUMENTS', 'Pay \\$5 to \\$ARGUMENTS'],
  ['a command that a placeholder splits', '!$name`id`', '! $name`id`'],
  ['a command block that a placeholder splits', '```$name!', '```$name !'],
  ['a file mention after a placeholder', '$name@a.txt', '$name\\@a.txt'],
  ['a command that a terminal escape splits', '!\x1b[m`id`', '! `id`'],
  ['tabs, carriage returns and invisible characters', '\ta\r\nb\u200bc', '    a\nb c'],
])('neutralizes %s', (_, body, expected) => {
  expect(sanitizeSkillBody(body)).toBe(expected);
});

test('preserves text that contains no directive', () => {
  const body = 'Done! Write to ada@example.com.\n\n```sh\necho $HOME\n```\n👩‍💻 \\@a \\$1\n';
  expect(sanitizeSkillBody(body)).toBe(body);
});

test('leaves no directive, even when every placeholder expands to an empty string', async () => {
  const property = fc.property(bodyArbitrary, (body) => {
    const sanitized = sanitizeSkillBody(body);
    expect(sanitized).not.toMatch(/!`|```!|(?<![\w\\])@|(?<!\\)\$(\d|ARGUMENTS)/);
    expect(sanitized.replace(/\$(ARGUMENTS(\[0\])?|0|name)/g, '')).not.toMatch(/!`|```!|(^|\s)@/);
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('is idempotent', async () => {
  const property = fc.property(bodyArbitrary.map(sanitizeSkillBody), (sanitized) => {
    expect(sanitizeSkillBody(sanitized)).toBe(sanitized);
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});
