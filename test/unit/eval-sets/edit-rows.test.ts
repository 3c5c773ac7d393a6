import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { editRows } from '../../../src/eval-sets/edit-rows.ts';
import { getRowLabel, parseSetContents } from '../../../src/eval-sets/editable-set.ts';

const POSITIVE = { skill: 'pdf', should_trigger: true };
const NEGATIVE = { skill: 'pdf', should_trigger: false };

function parseSet(file, text, skillNames = ['pdf']) {
  const skills = skillNames.map((listedName) => ({ listedName, aliases: [] }));
  return parseSetContents({ file, skillNames, skills, competitors: [] }, text);
}

function applyEdits(contents, { updates = {}, deleted = [], added = [] }) {
  return editRows(contents, {
    updates: new Map(Object.entries(updates).map(([index, update]) => [Number(index), update])),
    deletedIndexes: new Set(deleted),
    addedRows: added.map((row) => ({ note: '', ...row })),
  });
}

/** Each has the positives `a a` and `b b`, and the negatives `c c` and `d d`. */
const LAYOUTS = [
  [
    'rows.json',
    JSON.stringify(
      ['a a', 'b b', 'c c', 'd d'].map((query, id) => ({ id, query, should_trigger: id < 2 })),
      null,
      '\t',
    ),
  ],
  [
    'aliases.jsonc',
    '// keep\n{"skill": "pdf", "cases": [\n  {"prompt": "a a", "label": "yes"},\n  // keep\n  {"prompt": "b b", "label": "yes", "why": "x"},\n  {"prompt": "c c", "label": "no"}, {"prompt": "d d", "label": "no"},\n]}\n',
  ],
  [
    'lists.json',
    '{"should_trigger": ["a a", "b b"], /* keep */ "should_not_trigger": [\n  "c c",\n  {"q": "d d", "id": 7}\n]}',
  ],
  ['fenced.json', '```json\n{"pdf": ["a a", "b b"], "none": ["c c", "d d"]}\n```\n'],
  [
    'rows.jsonl',
    '# keep\n{"q":"a a","expected_skill":"pdf"}\n\n{"q":"b b","expected_skill":["pdf"]},\n// keep\n{"q":"c c","expected_skill":null}\n{"q":"d d","expected_skill":"docx"}',
  ],
  [
    'rows.yaml',
    "# keep\n- query: a a\n  should_trigger: true\n\n# keep\n- query: 'b b'\n  note:\n  should_trigger: yes\n-\n  should_trigger: false\n  query: |\n    c c\n- { query: d d, should_not_trigger: true }\n# keep",
  ],
  [
    'lists.yaml',
    'positives: # keep\n- a a\n- query: >\n    b b\n  tags: [x]\n# keep\nnegatives:\n  - "c c"\n  - d d\n',
  ],
  ['flow.yaml', 'skills: # keep\n  - name: pdf\n    positive: [a a, b b]\n    negative:\n      - c c\n      - d d\n'],
  ['groups.yaml', '- skill: pdf\n  queries:\n    - a a\n    - b b\n# keep\n- skill: none\n  queries: [c c, d d]\n'],
  [
    'splits.yaml',
    'train:\n  - { q: a a, trigger: 1 }\n  - { q: c c, trigger: 0 }\n# keep\ntest:\n  - q: b b\n    expected_skill:\n    - pdf\n  - { q: d d, trigger: 0 }\n',
  ],
  [
    'merge.yaml',
    'defaults: &yes\n  should_trigger: true\nqueries: # keep\n  - <<: *yes\n    query: a a\n  - { <<: *yes, query: b b }\n  - { query: c c, should_trigger: false }\n  - { query: d d, should_trigger: false }\n',
  ],
  [
    'documents.yaml',
    '# keep\nq: a a\ntrigger: true\n---\nq: b b\ntrigger: true\n---\nq: c c\ntrigger: false\n---\nq: d d\ntrigger: false\n',
  ],
  ['fenced.csv', '```csv\nq,trigger\na a,1\nb b,1\nc c,0\nd d,0\n```\n'],
  ['rows.csv', 'keep\nPrompt;Should Trigger?;\n"a a";TRUE;\n\n b b ; TRUE\n;;\nc c;FALSE\nd d;FALSE'],
  ['rows.tsv', 'query\texpected\tnotes\na a\tpdf\t"two\nlines"\nb b\tpdf\nc c\tnone\tx\nd d\t\t\n'],
];

const describeRows = ({ rows }) =>
  rows.map((row) => [row.row.query, row.row.note ?? '', getRowLabel(row).should_trigger]);
const textArbitrary = fc
  .array(fc.constantFrom(...'ab "\'#:,;|\t\n\\{}[]-&*é😀', 'true', '// ', ' #', '---', '$&'), { maxLength: 6 })
  .map((parts) => parts.join('').trim());
const rowEditArbitrary = fc.record(
  { query: textArbitrary, note: textArbitrary, isFlipped: fc.boolean(), isDeleted: fc.boolean() },
  { requiredKeys: [] },
);

describe.each(LAYOUTS)('%s', (file, layout) => {
  test('random edits give exactly the intended rows, and keep comments, the BOM and line breaks', async () => {
    const property = fc.property(
      fc.array(rowEditArbitrary, { minLength: 4, maxLength: 4 }),
      fc.array(fc.record({ query: textArbitrary, note: textArbitrary, should_trigger: fc.boolean() }), {
        maxLength: 2,
      }),
      fc.constantFrom('', '\ufeff'),
      fc.constantFrom('\n', '\r\n', '\r'),
      (rowEdits, newRows, byteOrderMark, lineBreak) => {
        const contents = parseSet(file, byteOrderMark + layout.replaceAll('\n', lineBreak));
        const added = newRows.map((row, index) => ({ ...row, skill: 'pdf', query: `${row.query}new ${index}`.trim() }));
        const edits = { updates: {}, deleted: [], added };
        const expected = describeRows(contents).flatMap(([oldQuery, oldNote, oldLabel], index) => {
          const { query, note, isFlipped, isDeleted } = rowEdits[index];
          const label = isFlipped ? { skill: 'pdf', should_trigger: !oldLabel } : undefined;
          const update = { query: query === undefined ? undefined : `row ${index} ${query}`.trim(), note, label };
          if (isDeleted) edits.deleted.push(index);
          else edits.updates[index] = update;
          return isDeleted ? [] : [[update.query ?? oldQuery, note ?? oldNote, label?.should_trigger ?? oldLabel]];
        });
        expected.push(...added.map(({ query, note, should_trigger }) => [query, note, should_trigger]));

        const { text } = applyEdits(contents, edits);
        expect(describeRows(parseSet(file, text)).sort()).toEqual(expected.sort());
        expect(text.match(/keep/g)).toEqual(layout.match(/keep/g));
        expect(text.startsWith('\ufeff')).toBe(byteOrderMark !== '');
        expect(text.replaceAll(lineBreak, '')).not.toMatch(/[\r\n]/);
      },
    );
    await fc.assert(property, { seed: 14, numRuns: 20 });
  });

  test('editing a query changes only its text', () => {
    const contents = parseSet(file, layout);
    expect(applyEdits(contents, { updates: { 0: { query: 'x y' } } }).text).toBe(layout.replace('a a', 'x y'));
  });
});

test.each([
  [
    'a.json',
    '[\n  {"q": "a", "trigger": "yes"}, // a\n  // b\n  {"q": "b", "trigger": "no"} // c\n]',
    { updates: { 0: { label: NEGATIVE } }, deleted: [1] },
    '[\n  {"q": "a", "trigger": "no"} // a\n  // b\n]',
  ],
  [
    'a.json',
    '{"positives": ["a", "b", "c"], "negatives": ["d"]}',
    { updates: { 1: { label: NEGATIVE } }, deleted: [2] },
    '{"positives": ["a"], "negatives": ["d", "b"]}',
  ],
  [
    'a.yaml',
    'positives:\n  - q: a # why\n    id: 1\nnegatives:\n- b\n',
    { updates: { 0: { label: NEGATIVE } } },
    'positives: []\nnegatives:\n- b\n- q: a # why\n  id: 1\n',
  ],
  [
    'a.yaml',
    'positives:\n  - a # why\nnegatives: []\n',
    { updates: { 0: { label: NEGATIVE } } },
    'positives: []\nnegatives: [\n  # why\n  "a"\n]\n',
  ],
  [
    'a.yaml',
    '- q: a # why\n  expected_skill: [pdf, docx]\n',
    { updates: { 0: { label: NEGATIVE, note: 'no' } } },
    '- q: a # why\n  expected_skill: ["docx"]\n  note: no\n',
  ],
  [
    'a.yaml',
    '- messages: [{ role: user, content: a }]\n  trigger: true\n',
    { updates: { 0: { query: 'b' } } },
    '- messages: [{ role: user, content: b }]\n  trigger: true\n',
  ],
  [
    'a.csv',
    'q,trigger\r\n"a",1\r\nb,0\r\n',
    { updates: { 1: { label: POSITIVE, note: 'x, y' } } },
    'q,trigger,note\r\n"a",1\r\nb,1,"x, y"\r\n',
  ],
  [
    'a.yaml',
    '- skill: pdf\n  queries: [a a, b b]\n',
    { updates: { 1: { label: NEGATIVE } } },
    '- skill: pdf\n  queries: [a a]\n- skill: "none"\n  queries: ["b b"]\n',
  ],
  ['a.json', '', { added: [{ query: 'a', ...POSITIVE }] }, '[\n  { "query": "a", "should_trigger": true }\n]\n'],
])('%s: %j with %j', (file, text, edits, expected) => {
  expect(applyEdits(parseSet(file, text), edits).text).toBe(expected);
});

test.each([
  ['- { q: a, expected_skill: pdf }\n- { q: b, expected_skill: docx }\n'],
  ['- { q: a, skill: pdf, trigger: true }\n- { q: b, skill: docx, trigger: true }\n'],
  ['pdf: [a, c]\ndocx: [b]\n'],
])('a row of a collection gets another skill in %j', (text) => {
  const label = { skill: 'docx', should_trigger: true };
  const { rows } = applyEdits(parseSet('a.yaml', text, ['pdf', 'docx']), { updates: { 0: { label } } });
  expect(getRowLabel(rows.find(({ row }) => row.query === 'a'))).toEqual(label);
});

test.each([
  [
    '- { q: a, trigger: &t true }\n- { q: b, trigger: *t }\n',
    { updates: { 0: { label: NEGATIVE } } },
    /a.yaml, row 2: .*YAML anchor/,
  ],
  ['- &a { q: a, trigger: true }\n- { <<: *a, q: b }\n', { deleted: [0] }, /would become invalid: a.yaml/],
  ['positives: [a]\n', { updates: { 0: { label: NEGATIVE } } }, /cannot add a query that should not trigger/],
  ['- { q: a, trigger: true }\n', { added: [{ query: 'a', ...NEGATIVE }] }, /has the opposite label/],
])('an unsafe edit of %j is refused with its cause', (text, edits, message) => {
  expect(() => applyEdits(parseSet('a.yaml', text), edits)).toThrow(message);
});
