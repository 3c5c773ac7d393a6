import { expect, test } from 'vitest';
import { createPositive, readEvalFiles } from './support.ts';

const readText = (extension, text) => readEvalFiles({ [`set.${extension}`]: text });
const POSITIVE_ROW = '{"query": "a, b", "should_trigger": true}';
const NEGATIVE_ROW = '{"query": "c", "should_trigger": false}';

test.each([
  ['comments, a trailing comma and a byte order mark', 'json', `\ufeff// set\n[${POSITIVE_ROW}, ${NEGATIVE_ROW},]`],
  ['a Markdown fence', 'json', `\`\`\`json\n[${POSITIVE_ROW}, ${NEGATIVE_ROW}]\n\`\`\`\n`],
  ['comment lines and blank lines', 'JSONL', `# set\r\n${POSITIVE_ROW}\r\n\r\n// more\r\n${NEGATIVE_ROW}`],
  ['one array', 'jsonl', `[\n${POSITIVE_ROW},\n${NEGATIVE_ROW}\n]`],
  ['yes and no', 'yml', '- query: a, b # easy\n  should_trigger: yes\n- query: |\n    c\n  should_trigger: No'],
  [
    'merge keys',
    'yaml',
    '- &row { query: "a, b", should_trigger: true }\n- { <<: *row, query: c, should_trigger: false }',
  ],
  ['a document for each row', 'yaml', `---\n${POSITIVE_ROW}\n---\n${NEGATIVE_ROW}\n`],
  [
    'a title, empty rows and a spaced header',
    'csv',
    'Questions,,\n\n Query , Should Trigger?,\n"a, b",TRUE,\n,,\n\nc,FALSE,',
  ],
  ['semicolons', 'csv', 'sep=;\r\nprompt;expected\r\na, b;trigger\r\nc;no-trigger\r\n'],
  ['tabs and an empty cell', 'tsv', 'query\tnote\texpected_skill\na, b\t\tpdf\nc\t\t\n'],
  ['a repeated header', 'csv', 'query,expected_skill\n"a, b",pdf\nquery,expected_skill\nc,'],
])('parses %s in %s', (_, extension, text) => {
  expect(readText(extension, text).labels).toEqual(['pdf + a, b', 'pdf - c']);
});

test('an unescaped quote inside a CSV cell is part of the text', () => {
  expect(readText('csv', 'query,should_trigger\nprint at 5" wide,true').labels).toEqual(['pdf + print at 5" wide']);
});

test.each([
  ['json', `[\n${POSITIVE_ROW}\n${NEGATIVE_ROW}]`, 'line 3: not valid JSON at column 1: a comma is missing.'],
  ['json', '[{"query": "a",\n"should_trigger": True}]', 'line 2: not valid JSON at column 19: "True" is unexpected.'],
  ['json', `${POSITIVE_ROW}\n${NEGATIVE_ROW}`, 'a .jsonl file'],
  ['json', '{"positive": ["a"],\n"positive": ["b"]}', 'line 2: the key "positive" appears twice.'],
  ['jsonl', `${POSITIVE_ROW}\n\n{"query": "a"`, 'line 3: not valid JSON'],
  ['jsonl', `// set\n{"query": "a"}`, 'line 2: the row has no label.'],
  ['yaml', 'positive: [a]\npositive: [b]', 'line 2: the key "positive" appears twice.'],
  ['yaml', 'positive:\n  - close issue #42 today', 'line 2: YAML reads "#42 today" as a comment.'],
  ['yaml', 'positive:\n  - !important fix it', 'line 2: not valid YAML'],
  ['yaml', 'positive:\n  - prompt:\u00a0merge it', 'line 2: a no-break space'],
  ['yaml', 'positive:\n  - 1.10', 'positive, row 1: the query is 1.1, not a string.'],
  ['yaml', 'positive: *missing', 'not valid YAML'],
  ['csv', 'Title\n\nquery,should_trigger\n"a\nb",true\n\nc,maybe', 'row 6: "maybe" is not a label. Use true or false.'],
  ['csv', 'should_trigger,query\ntrue,a, b', 'row 2: the row has more cells than the header.'],
  ['csv', 'should_trigger,query\ntrue,"a\nfalse,"b"\n', 'row 2: a double quote is unclosed'],
  ['csv', 'query,expected_skill\na,pdf\nb', 'row 3: the row has no label.'],
  ['csv', 'query,label,label\na,true,false', 'the column "label" appears twice.'],
  ['csv', 'query,comment\na,b', 'no label column.'],
  ['csv', 'a,true', 'no query column.'],
  ['txt', 'a', 'an eval set must be a .json, .jsonl, .yaml or .csv file.'],
])('an error in %s has a location and a cause: %j', (extension, text, message) => {
  expect(readText(extension, text).error).toContain(message);
});

const NESTED_ALIASES = Array.from(
  { length: 9 },
  (_, index) => `k${index + 1}: &k${index + 1} [${Array(9).fill(`*k${index}`)}]`,
).join('\n');

test.each([
  ['file size', 'json', ' '.repeat(21 * 1024 * 1024), 'limit of 20 MB'],
  ['rows', 'json', Array(20_001).fill(createPositive('a')), 'limit of 20,000 rows'],
  ['rows', 'jsonl', `${POSITIVE_ROW}\n`.repeat(20_001), 'limit of 20,000 rows'],
  ['rows', 'csv', `query,label\n${'a,true\n'.repeat(20_001)}`, 'limit of 20,000 rows'],
  ['values', 'json', `[${'1,'.repeat(500_000)}]`, 'limit of 400,000 values'],
  ['query length', 'json', [createPositive('a'.repeat(20_001))], 'limit of 20,000 characters'],
  ['nesting', 'json', '['.repeat(100_000), 'limit of 32 levels'],
  ['nesting', 'yaml', '['.repeat(100_000), 'limit of 32 levels'],
  ['a cycle', 'yaml', '&a { cases: *a }', 'limit of 32 levels'],
  ['aliases', 'yaml', `- &a x\n${'- *a\n'.repeat(101)}`, 'limit of 100 YAML aliases'],
  ['alias expansion', 'yaml', `k0: &k0 [x]\n${NESTED_ALIASES}`, 'alias count'],
])('the limit on %s is enforced in %s', (_, extension, text, message) => {
  expect(readText(extension, text).error).toContain(message);
});

test('a set at the row limit is read', () => {
  expect(
    readText(
      'json',
      Array.from({ length: 20_000 }, (_, index) => createPositive(`query ${index}`)),
    ).queries,
  ).toHaveLength(20_000);
});
