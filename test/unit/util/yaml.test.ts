import { expect, test, vi } from 'vitest';
import { UserError } from '../../../src/util/errors.ts';
import { parseYamlDocument, parseYamlDocuments } from '../../../src/util/yaml.ts';

const TEXT = 'name: pdf\ntools:\n  - name: read\n  - name: write\n    type: write\n';

test.each(['\n', '\r\n', '\r'])('finds the line of a key path with the line ending %j', (lineEnding) => {
  const document = parseYamlDocument(TEXT.replaceAll('\n', lineEnding), 'a.yaml');
  const paths = [[], ['tools'], ['tools', 1], ['tools', 1, 'type']];
  expect(paths.map((path) => document.getLine(path))).toEqual([1, 2, 4, 5]);
});

test('a missing key has the line of its nearest ancestor', () => {
  const error = parseYamlDocument(TEXT, 'a.yaml').createError(['tools', 0, 'type', 'kind'], 'is missing.');
  expect(error.message).toBe('a.yaml, line 3: is missing.');
});

test.each([
  ['a syntax error', 'a: 1\nb: c: d\n', 'line 2: not valid YAML'],
  ['an unknown tag', 'a: 1\nb: !python x\n', 'line 2: not valid YAML'],
  ['an unresolved alias', 'a: *b\n', 'line 1: not valid YAML'],
  ['a duplicate key', 'a: 1\nb: 2\na: 3\n', 'line 3: the key "a" appears twice.'],
  ['a no-break space after a colon', 'a: 1\nb:\u00a02\n', 'line 2: a no-break space follows the colon.'],
  ['a second document', 'a: 1\n---\nb: 2\n', 'line 3: a second YAML document starts here.'],
])('%s is rejected with its file and line', (_, text, message) => {
  const readValue = () => parseYamlDocument(text, 'a.yaml').toValue();
  expect(readValue).toThrow(UserError);
  expect(readValue).toThrow(`a.yaml, ${message}`);
});

test('an empty file has the value null', () => {
  expect(parseYamlDocument('# A comment.\n', 'a.yaml').toValue()).toBeNull();
});

test('finds a value that " #" truncates, and ignores ordinary comments', () => {
  const document = parseYamlDocument('a: text # A comment.\nb: fix issue #12\n', 'a.yaml');
  expect(document.findTruncatedScalar(() => true).value).toBe('fix issue');
  expect(document.findTruncatedScalar((_, key) => key === 'a')).toBeUndefined();
});

test('parses several documents with merge keys, and reports each token', () => {
  const onToken = vi.fn();
  const documents = parseYamlDocuments('a: &x { b: 1 }\nc: { <<: *x }\n---\nd: 2\n', 'a.yaml', {
    merge: true,
    onToken,
  });
  expect(documents.map((document) => document.toValue())).toEqual([{ a: { b: 1 }, c: { b: 1 } }, { d: 2 }]);
  expect(onToken).toHaveBeenCalledWith('alias', expect.any(Number));
});
