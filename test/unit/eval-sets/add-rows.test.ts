import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderWithAddedRows } from '../../../src/eval-sets/add-rows.ts';
import { readEvalSets } from '../../../src/eval-sets/read-eval-sets.ts';
import { normalizeWhitespace } from '../../../src/skills/description.ts';
import { createTestDirectory } from './support.ts';

const [pdf, sheets] = ['pdf', 'sheets'].map((listedName) => ({ listedName, aliases: [] }));
const note = 'model-labelled';
const ROWS = [
  { query: 'join scans', should_trigger: true, note },
  { query: 'sum a column', should_trigger: false, instead: 'sheets', note },
  { query: 'fix my printer', should_trigger: false, note },
];

function addRows(name, text, rows = ROWS) {
  const file = join(createTestDirectory(text === undefined ? {} : { [name]: text }), name);
  writeFileSync(file, renderWithAddedRows({ file, skill: pdf, competitors: [sheets] }, rows));
  return { text: readFileSync(file, 'utf8'), queries: readEvalSets([{ file }], [pdf]).queries };
}

function isSubsequence(before, after) {
  let matchedLength = 0;
  for (const character of after.split('')) if (character === before[matchedLength]) matchedLength++;
  return matchedLength === before.length;
}

const EVAL_SETS = {
  'rows.json': '[\n  {"query": "old one", "should_trigger": true} // why\n]',
  'pretty.json': JSON.stringify({ cases: [{ id: 7, prompt: 'old one', expected: 'trigger' }] }, null, '\t'),
  'comma.jsonc': '\ufeff[\r\n  {"query": "old one", "should_trigger": true},\r\n]\r\n',
  'fenced.json': '```json\n[{"query": "old one", "should_trigger": true}]\n```\n',
  'lists.json': '{"should_trigger": ["old one"], "near_miss": ["old two"]}',
  'groups.json': '[{"skill": "pdf", "queries": ["old one"]}]',
  'keyed.json': '{"pdf": ["old one"], "sheets": ["old two"], "none": ["old three"]}',
  'routed.jsonl': '// about\n{"intent":"old one","expected_skill":"pdf"}',
  'subjects.jsonl': '{"skill":"pdf","q":"old one","expected":"trigger"}\n{"skill":"x","q":"b","expected":"trigger"}\n',
  'block.yaml': 'cases:\n- query: |\n    old one\n  should_trigger: yes # sure\n\nother: 1\n',
  'flow.yaml': 'positive: [old one]\nnegative:\n  - old two',
  'documents.yaml': 'query: old one\nshould_trigger: true\n---\nquery: old two\nshould_trigger: false\n',
  'splits.yaml': 'test:\n  - {q: old two, trigger: true}\ntrain:\n  - {q: old one, trigger: true}\n',
  'titled.csv': 'My set\r\nprompt;label\r\nold one;yes',
  'noted.tsv': 'query\tnotes\tshould_trigger\nold one\t\tTRUE\n',
};

test.each(Object.entries(EVAL_SETS))('%s accepts rows of each label, and keeps all existing text', (name, before) => {
  const { text, queries } = addRows(name, before);
  expect(isSubsequence(before, text)).toBe(true);
  expect(queries.find(({ query }) => query === 'old one').should_trigger).toBe(true);
  const added = queries.filter((row) => row.note === note);
  expect(Object.fromEntries(added.map((row) => [row.query, row.should_trigger]))).toEqual({
    'join scans': true,
    'sum a column': false,
    'fix my printer': false,
  });
  expect(added.filter(({ split }) => split === 'test')).toEqual([]);
});

test.each(['json', 'jsonl', 'yaml', 'csv', 'tsv'])('a new or empty .%s file becomes an eval set', (extension) => {
  for (const before of [undefined, '']) expect(addRows(`set.${extension}`, before).queries).toHaveLength(3);
});

test("new rows follow the file's keys, spellings and ids", () => {
  expect(JSON.parse(addRows('set.json', EVAL_SETS['pretty.json']).text).cases.slice(1, 3)).toEqual([
    { id: 8, prompt: 'join scans', expected: 'trigger', note },
    { id: 9, prompt: 'sum a column', expected: 'no-trigger', note },
  ]);
});

test('where rows expect a skill, a near miss expects its competitor', () => {
  const { queries } = addRows('set.jsonl', EVAL_SETS['routed.jsonl']);
  expect(queries.map(({ expected_other_skills }) => expected_other_skills)).toEqual([
    undefined,
    undefined,
    ['sheets'],
    [],
  ]);
});

test('a comment stays next to its row', () => {
  expect(addRows('set.json', EVAL_SETS['rows.json']).text).toContain('true}, // why\n');
});

test('a structure that cannot represent a label is rejected', () => {
  expect(() => addRows('set.yaml', 'should_trigger:\n  - old one\n')).toThrow(/cannot add a query that should not/);
});

test('any query round-trips through every structure', async () => {
  const textArbitrary = fc.string({ unit: fc.constantFrom(...'a "\'\\#:,;|-[]{}&*%é😀1'), maxLength: 12 });
  const property = fc.property(
    fc.constantFrom(...Object.entries(EVAL_SETS)),
    textArbitrary,
    ([name, before], specialText) => {
      const query = normalizeWhitespace(`${specialText} x ${specialText}`);
      const { queries } = addRows(name, before, [{ query, should_trigger: true, note }]);
      expect(queries.find((row) => row.note === note).query).toBe(query);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
