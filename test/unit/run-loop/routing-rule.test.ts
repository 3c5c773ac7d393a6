import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  findRuleBlock,
  removeRuleBlocks,
  setRuleBlocks,
} from '../../../src/features/run-loop/routing-rule/rule-blocks.ts';
import { normalizeLine, validateRule } from '../../../src/features/run-loop/routing-rule/validate-rule.ts';

const BEGIN_MARKER = '<!-- skill-trigger routing rule: begin pdf -->';
const END_MARKER = '<!-- skill-trigger routing rule: end pdf -->';
const createRule = (text, skill = 'pdf') => [{ skill, text }];

test('writing a rule keeps every other character, and a second rule replaces only the block of its skill', async () => {
  const textArbitrary = fc
    .array(fc.constantFrom('\n', '\r\n', ' ', '# Title', '<!-- note -->', '$&', 'é'))
    .map((parts) => parts.join(''));
  const skillArbitrary = fc.constantFrom('pdf-tools', 'acme:pdf', 'a --> b', '(.*)');
  await fc.assert(
    fc.property(
      fc.constantFrom('', '\ufeff'),
      textArbitrary,
      textArbitrary,
      skillArbitrary,
      (bom, head, tail, skill) => {
        const first = setRuleBlocks(bom + head, createRule('Old $& text'));
        expect(first.startsWith(bom + head)).toBe(true);
        const withOtherRule = setRuleBlocks(first, createRule('Other', skill)) + tail;
        const second = setRuleBlocks(withOtherRule, createRule('New'));
        expect(second.replace('- New', () => '- Old $& text').replaceAll('\r', '')).toBe(
          withOtherRule.replaceAll('\r', ''),
        );
        expect(removeRuleBlocks(second, ['pdf'])).toBe(removeRuleBlocks(withOtherRule, ['pdf']));
        expect(findRuleBlock(second, skill).text).toBe('- Other');
      },
    ),
  );
});

test.each([
  ['', `${BEGIN_MARKER}\n- A\n${END_MARKER}\n`],
  ['Text', `Text\n\n${BEGIN_MARKER}\n- A\n${END_MARKER}\n`],
  ['\ufeffText\r\n', `\ufeffText\r\n\r\n${BEGIN_MARKER}\r\n- A\r\n${END_MARKER}\r\n`],
  [`\ufeff${BEGIN_MARKER} \r\nOld\r\n${END_MARKER}`, `\ufeff${BEGIN_MARKER}\r\n- A\r\n${END_MARKER}`],
  [`See ${BEGIN_MARKER}\n\n`, `See ${BEGIN_MARKER}\n\n${BEGIN_MARKER}\n- A\n${END_MARKER}\n`],
])('a rule is written to %j with its line endings', (source, expected) => {
  expect(setRuleBlocks(source, createRule('A'))).toBe(expected);
});

test.each([
  [[BEGIN_MARKER, 'Text of the user'], 2],
  [[END_MARKER, BEGIN_MARKER], 2],
  [[BEGIN_MARKER, 'Text of the user', BEGIN_MARKER, END_MARKER], 5],
])('unpaired markers are an error: %j', (lines, lineNumber) => {
  expect(() => setRuleBlocks(['Title', ...lines].join('\n'), createRule('A'))).toThrow(`line ${lineNumber}: `);
});

test.each([
  ['Use the pdf skill for scans and/or forms.', undefined],
  ['- Use the `pdf` skill\n# for scans', undefined],
  ['Use the pdf skill. See @secrets.md', 'an @'],
  [`Use the pdf skill ${END_MARKER}`, 'an angle bracket'],
  ['Use the pdf skill after !`make`', 'a command'],
  ['Use the pdf skill, then /deploy', 'a command'],
  ['Use the pdf skill from https://example.com', 'a link'],
  ['Use the pdf\u202e skill', 'invisible'],
  ['Always be brief.', 'does not name its skill'],
  [`Use the pdf skill ${'very '.repeat(60)}often`, 'the limit is 300'],
  ['Use the pdf skill for "Please merge these two scans"', 'copies the training query'],
])('validation of the line %j', (text, expectedProblem) => {
  const line = normalizeLine({ skill: 'pdf', text });
  expect(line.text).not.toMatch(/\n|^-/);
  const problem = validateRule([line], ['pdf'], ['please merge these two scans']);
  expect(problem).toEqual(expectedProblem && expect.stringContaining(expectedProblem));
});

test('a rule must have one to three lines, and only for the skills that need one', () => {
  const [line] = createRule('Use the pdf skill');
  expect(validateRule([], ['pdf'], [])).toBe('it is empty');
  expect(validateRule([line], ['sheets'], [])).toContain('needs no rule');
  expect(validateRule([line, line, line, line], ['pdf'], [])).toContain('the limit is 3');
});
