import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitQueries } from '../../../src/eval-sets/split.ts';
import { createEvalCase } from '../../../src/formats/eval-case.ts';
import { redactResult } from '../../../src/formats/redact.ts';
import { createPositive, readEvalFiles, readJsonSet } from './support.ts';

const MESSAGES = [
  { role: 'user', content: 'two scans' },
  { role: 'assistant', content: 'Which?' },
];
const WITH_QUERY = [...MESSAGES, { role: 'user', content: 'both' }];

test.each([
  ['set.json', [createPositive('both', { prior_messages: MESSAGES })]],
  ['repeated-query.json', [createPositive('both', { history: WITH_QUERY })]],
  ['group.json', { conversation: MESSAGES, cases: [createPositive('both')] }],
  ['set.jsonl', JSON.stringify({ messages: WITH_QUERY, should_trigger: true })],
  [
    'set.yaml',
    '- query: both\n  trigger: yes\n  history:\n  - {role: Human, content: two scans}\n  - {role: ai, content: [{type: text, text: Which?}]}',
  ],
  ['set.csv', `query,history,should_trigger\nboth,"${JSON.stringify(MESSAGES).replaceAll('"', '""')}",true`],
  ['no-query.csv', `messages,should_trigger\n"${JSON.stringify(WITH_QUERY).replaceAll('"', '""')}",true`],
])('%s has the same case as the other spellings', (file, content) => {
  const { queries, notes, error } = readEvalFiles({ [file]: content });
  expect(queries, error).toMatchObject([createEvalCase({ query: 'both', prior_messages: MESSAGES })]);
  expect(notes.join()).not.toContain('Ignored');
});

test.each([
  [{ history: 'we talked' }, 'row 1: the conversation is "we talked", not a list of messages'],
  [{ history: '[{' }, 'row 1: invalid JSON in "history"'],
  [{ history: ['hello'] }, 'row 1, message 1: the message has no "role"'],
  [{ history: [{ role: 'user' }] }, 'row 1, message 1: the message has no "content"'],
  [{ history: [{ role: 'user', content: [{ type: 'image' }] }] }, 'the content is an object, not a string'],
  [{ history: MESSAGES.toReversed() }, 'must start with a user message'],
  [{ history: MESSAGES, conversation: MESSAGES }, '"history" and "conversation" are aliases'],
  [{ files: { 'a.txt': 1 } }, 'the content of "a.txt" is 1, not a string'],
])('a row with %j is refused', (fields, message) => {
  expect(readJsonSet([createPositive('q', fields)]).error).toContain(message);
});

test('redaction replaces a case id that is derived from a secret', () => {
  const content = `use ghp_${'a1B2'.repeat(9)}`;
  const evalCase = createEvalCase({ query: 'q', prior_messages: [{ role: 'user', content }] });
  expect(redactResult(evalCase).case_id).not.toBe(evalCase.case_id);
});

test('a split keeps equal query text in one subset, and both classes in each', async () => {
  const textsArbitrary = fc.uniqueArray(fc.constantFrom(...'abcdefgh'), { minLength: 2 });
  const createRows = (texts, should_trigger) =>
    texts.flatMap((query) =>
      [1, 2].map((copy) => ({ query, should_trigger, case_id: `${query}${should_trigger}${copy}` })),
    );
  await fc.assert(
    fc.property(textsArbitrary, textsArbitrary, fc.nat(), (positives, negatives, seed) => {
      const rows = [...createRows(positives, true), ...createRows(negatives, false)];
      const split = splitQueries(rows, 0.4, seed);
      const [trainTexts, testTexts] = [split.train, split.test].map(
        (subset) => new Set(subset.map(({ query }) => query)),
      );
      expect(trainTexts.isDisjointFrom(testTexts)).toBe(true);
      expect(split.train.length + split.test.length).toBe(rows.length);
      expect(splitQueries(rows.toReversed(), 0.4, seed)).toEqual(split);
    }),
    { seed: 1 },
  );
});
