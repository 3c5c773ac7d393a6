import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { hasTriggerLabels } from '../../../src/eval-sets/find-eval-sets.ts';
import { createTestDirectory, readEvalFiles } from './support.ts';

const OPTIONS = { seed: 1, numRuns: 300 };

const queryArbitrary = fc
  .oneof(fc.string({ unit: 'grapheme' }), fc.string({ unit: fc.constantFrom(...'a ,;\t\n"\'#:-|\\[{') }))
  .map((query) => query.trim())
  .filter((query) => query !== '' && !query.startsWith('/'));
const rowsArbitrary = fc.uniqueArray(fc.record({ query: queryArbitrary, should_trigger: fc.boolean() }), {
  minLength: 1,
  selector: (row) => row.query,
});

const getQueries = (rows, label) => rows.filter((row) => row.should_trigger === label).map((row) => row.query);
const FLAT_STRUCTURES = [
  (rows) => rows,
  (rows) => rows.map((row) => ({ Prompt: row.query, expected: row.should_trigger ? 'trigger' : 'no-trigger' })),
  (rows) => rows.map((row) => ({ expected_skill: row.should_trigger ? 'pdf' : '', q: row.query })),
  (rows) => rows.map((row) => ({ skill: 'pdf', ...row })),
];
const NESTED_STRUCTURES = [
  (rows) => ({ skill: 'pdf', cases: rows }),
  (rows) => ({ should_trigger: getQueries(rows, true), should_not_trigger: getQueries(rows, false) }),
  (rows) => ({ skills: [{ name: 'pdf', positive: getQueries(rows, true), negative: getQueries(rows, false) }] }),
  (rows) => ({ pdf: getQueries(rows, true), none: getQueries(rows, false) }),
];

const createCsvSerializer = (delimiter) => (rows) =>
  [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => cells.map((cell) => `"${String(cell).replaceAll('"', '""')}"`).join(delimiter))
    .join('\r\n');
const NESTED_FORMATS = [
  ['json', JSON.stringify],
  ['yaml', stringify],
];
const FLAT_FORMATS = [
  ...NESTED_FORMATS,
  ['jsonl', (rows) => rows.map((row) => JSON.stringify(row)).join('\n')],
  ...[',', ';', '\t'].map((delimiter) => ['csv', createCsvSerializer(delimiter)]),
];
const fileArbitrary = fc
  .tuple(
    rowsArbitrary,
    fc.oneof(
      fc.tuple(fc.constantFrom(...FLAT_STRUCTURES), fc.constantFrom(...FLAT_FORMATS)),
      fc.tuple(fc.constantFrom(...NESTED_STRUCTURES), fc.constantFrom(...NESTED_FORMATS)),
    ),
  )
  .map(([rows, [createStructure, [extension, serialize]]]) => ({
    rows,
    name: `triggers.${extension}`,
    content: serialize(createStructure(rows)),
  }));

test('any eval set round-trips through every structure and format', async () => {
  await fc.assert(
    fc.property(fileArbitrary, ({ rows, name, content }) => {
      const { labels, error } = readEvalFiles({ [name]: content });
      expect(error).toBeUndefined();
      expect(labels.sort()).toEqual(rows.map((row) => `pdf ${row.should_trigger ? '+' : '-'} ${row.query}`).sort());
    }),
    OPTIONS,
  );
});

function expectResultOrUserError(name, content) {
  const { queries, error } = readEvalFiles({ [name]: content });
  expect(error?.startsWith(name) ?? queries.length > 0).toBe(true);
  expect(hasTriggerLabels(join(createTestDirectory({ [name]: content }), name))).toBeTypeOf('boolean');
}

test('a corrupted file yields queries or a UserError that names it', async () => {
  const syntaxArbitrary = fc.string({ unit: fc.constantFrom(...'"\',:;\n\t -[]{}&*!#?|>%@\0a1'), maxLength: 6 });
  await fc.assert(
    fc.property(
      fileArbitrary,
      fc.nat(),
      fc.nat(8),
      syntaxArbitrary,
      ({ name, content }, position, deletedLength, insertedText) => {
        const offset = position % content.length;
        expectResultOrUserError(name, content.slice(0, offset) + insertedText + content.slice(offset + deletedLength));
      },
    ),
    OPTIONS,
  );
});

test('any nesting of known keys yields queries or a UserError that names the file', async () => {
  const key = fc.constantFrom(
    ...'query task should_trigger expected expected_skill expected_not_skills skill skills name cases negative split train pdf __proto__'.split(
      ' ',
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(true, false, null, 0, '', 'pdf', 'none', 'merge these', '/pdf'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 4 }),
    ),
  }));
  await fc.assert(
    fc.property(value, (root) => expectResultOrUserError('triggers.json', JSON.stringify(root))),
    OPTIONS,
  );
});
