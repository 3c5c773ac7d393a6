import { expect, test } from 'vitest';
import { createExpectation, createNegative, createPositive, readJsonSet } from './support.ts';

const POSITIVE = 'merge these';
const NEGATIVE = 'fix my printer';
const ROWS = [createPositive(POSITIVE), createNegative(NEGATIVE)];

test.each(
  Object.entries({
    'rows at the root': ROWS,
    'rows under a wrapper': { skill_name: 'pdf', tags: ['a', 'b'], eval_queries: ROWS },
    'rows under nested wrappers': { evals: { triggers: ROWS } },
    'rows under section keys': { cases: [createPositive(POSITIVE)], edge_cases: [createNegative(NEGATIVE)] },
    'positive and negative lists': { should_trigger: [POSITIVE], near_neighbor: [{ prompt: NEGATIVE }] },
    'lists next to a task': { task: 'Routing', triggers: { positive: [POSITIVE], negative_prompts: [NEGATIVE] } },
    'a label shared by a group': [
      { should_trigger: true, queries: [POSITIVE] },
      { should_trigger: false, queries: [NEGATIVE] },
    ],
    'groups of query strings': [
      { skill: 'pdf', queries: [POSITIVE] },
      { skill: 'printing', queries: [NEGATIVE] },
    ],
    'groups with lists': {
      skills: [
        { name: 'pdf', positive: [POSITIVE], negative: [NEGATIVE] },
        { name: 'sheets', positive: ['sum it'] },
      ],
    },
    'named groups at the root': [
      { name: 'sheets', positive: ['sum it'] },
      { name: 'pdf', positive: [POSITIVE], negative: [NEGATIVE] },
    ],
    'query strings keyed by skill': { pdf: [POSITIVE], none: [NEGATIVE] },
    'rows keyed by skill': { sheets: [createPositive('sum it')], pdf: ROWS },
    'rows keyed by id': { cases: { one: createPositive(POSITIVE), two: createNegative(NEGATIVE) } },
    'rows that name their skill': [
      createPositive(POSITIVE, { skill: 'pdf' }),
      createPositive('sum it', { skill: 'sheets' }),
      createNegative(NEGATIVE, { skill: 'pdf' }),
    ],
    'an expected skill': [createExpectation(POSITIVE, 'PDF'), createExpectation(NEGATIVE, null)],
    'a skill as the only label': [
      { query: POSITIVE, skill: 'pdf' },
      { query: NEGATIVE, skill: '' },
    ],
    'a skill under a generic label key': [
      { q: POSITIVE, expected: 'pdf' },
      { q: NEGATIVE, expected: 'none' },
    ],
    'trigger and no-trigger': [
      { phrase: POSITIVE, expect: 'trigger' },
      { phrase: NEGATIVE, expect: 'No Trigger' },
    ],
    'camel case and numbers': [
      { Prompt: POSITIVE, shouldTrigger: 1 },
      { Prompt: NEGATIVE, shouldTrigger: '0' },
    ],
    'an inverted label': [
      { query: POSITIVE, should_not_trigger: false },
      { query: NEGATIVE, should_not_trigger: true },
    ],
    'a category next to the text': [
      createPositive(POSITIVE, { intent: 'merge', label: 'Case 1' }),
      { text: NEGATIVE, task: 't2', trigger: 'no' },
    ],
  }),
)('a set is read as %s', (_, content) => {
  expect(readJsonSet(content).labels).toEqual([`pdf + ${POSITIVE}`, `pdf - ${NEGATIVE}`]);
});

test('a query keeps its note, split, file and position', () => {
  expect(readJsonSet({ should_trigger: ['a', { q: ' b\n', why: 'terse', split: 'Validation' }] }).queries[1]).toEqual({
    skill: 'pdf',
    query: 'b',
    should_trigger: true,
    note: 'terse',
    split: 'test',
    file: 'set.json',
    position: 'should_trigger, row 2',
  });
});

test('train and test lists set the split, and a list of tests does not', () => {
  expect(
    readJsonSet({ train: [createPositive(POSITIVE)], test: [createNegative(NEGATIVE)] }).queries.map(
      ({ split }) => split,
    ),
  ).toEqual(['train', 'test']);
  expect(readJsonSet({ test_cases: ROWS }).queries.map(({ split }) => split)).toEqual([undefined, undefined]);
});

test('query lists without labels are skipped and reported', () => {
  const { labels, notes } = readJsonSet({
    trigger_evals: ROWS,
    quality_evals: [{ prompt: 'c' }],
    shuold_trigger: ['split it'],
  });
  expect(labels).toHaveLength(2);
  expect(notes).toEqual(['Skipped the lists in set.json that have no trigger labels: quality_evals; shuold_trigger.']);
});

test.each([
  ['an empty set', [], 'set.json: the file has no queries.'],
  ['a missing label', [createPositive(POSITIVE), { query: NEGATIVE }], 'set.json, row 2: the row has no label.'],
  ['a null label', [{ query: POSITIVE, should_trigger: null }], 'row 1: the row has no label.'],
  ['a list of query strings', { skill: 'pdf', queries: [POSITIVE] }, 'queries, row 1: the row has no label.'],
  [
    'a quality eval',
    { skill_name: 'pdf', evals: [{ prompt: POSITIVE, expected_output: 'One file' }] },
    'row 1: the row has no label.',
  ],
  ['a missing query', [{ qeury: POSITIVE, should_trigger: true }], 'no query among the keys "qeury"'],
  ['an empty query', [createPositive(' ')], 'the query is empty'],
  ['a number as query', [createPositive(404)], 'the query is 404, not a string'],
  ['a boolean as query', { positive: [true] }, 'the query is true, not a string'],
  [
    'a row with two queries',
    [createPositive(POSITIVE, { prompt: NEGATIVE })],
    'both "query" and "prompt" could be the query',
  ],
  ['an unknown label', [{ query: POSITIVE, should_trigger: 'maybe' }], '"maybe" is not a label. Use true or false.'],
  ['a negative number as label', [{ query: POSITIVE, should_trigger: -1 }], '-1 is not a label'],
  ['a list as label', [{ query: POSITIVE, should_trigger: ['pdf'] }], 'a list is not a label'],
  [
    'a misspelling among boolean labels',
    [
      { q: POSITIVE, expect: 'triger' },
      { q: NEGATIVE, expect: 'no-trigger' },
    ],
    '"triger" is not a label',
  ],
  [
    'an empty value among boolean labels',
    [
      { q: POSITIVE, expect: '' },
      { q: NEGATIVE, expect: 'no-trigger' },
    ],
    'row 1: the row has no label.',
  ],
  ['prose as a label', [{ q: POSITIVE, expected: 'One merged file' }], 'is not a label'],
  ['a boolean as skill', [createExpectation(POSITIVE, true)], 'true is not a skill name'],
  [
    'a skill without a label among labeled rows',
    [createPositive(POSITIVE, { skill: 'pdf' }), { query: NEGATIVE, skill: 'pdf' }],
    'row 2: the row has no label.',
  ],
  [
    'a misspelled label key next to a skill',
    [{ query: NEGATIVE, skill: 'pdf', shuold: false }],
    '"shuold" is not a known label key',
  ],
  ['a label that contradicts its list', { positive: [createNegative(POSITIVE)] }, 'both to trigger and not to'],
  ['an unknown split', [createPositive(POSITIVE, { split: 'later' })], '"later" is not a split'],
])('%s is rejected', (_, content, message) => {
  expect(readJsonSet(content).error).toContain(message);
});
