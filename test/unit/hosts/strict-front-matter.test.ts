import { expect, test } from 'vitest';
import { parseStrictFrontMatter } from '../../../src/hosts/shared/strict-front-matter.ts';

test.each([
  ['\n---\nname: pdf\n---\n', 1, 'does not begin'],
  ['---\nname: pdf\nname: csv\n---\n', 3, 'is repeated'],
  ['\ufeff---\r\nname: pdf\r\ndescription: Use when: x\r\n---\r\n', 3, 'not valid YAML'],
])('%j is rejected at line %i', (source, line, cause) => {
  expect(parseStrictFrontMatter(source)).toEqual({ line, cause: expect.stringContaining(cause) });
});

test('an error that the host repairs is ignored', () => {
  const source = '---\nname: pdf\ndescription: Use when: x\n---\n';
  expect(parseStrictFrontMatter(source, ['BLOCK_AS_IMPLICIT_KEY']).document.get('name')).toBe('pdf');
});
