import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createLabelLookup, hashLabels } from '../../../src/eval-sets/labels.ts';
import { mergeDuplicates } from '../../../src/eval-sets/merge-duplicates.ts';
import { readLabels } from '../../../src/eval-sets/read-eval-sets.ts';
import { indexSkills } from '../../../src/eval-sets/skill-names.ts';
import {
  createExpectation,
  createNegative,
  createPositive,
  createTestDirectory,
  readEvalFiles,
  readJsonSet,
} from './support.ts';

const TWO_SKILLS = ['pdf', 'sheets'];

test('an expected skill labels every skill under test', () => {
  expect(readJsonSet([createExpectation('a', 'pdf'), createExpectation('b', '')], TWO_SKILLS).labels).toEqual([
    'pdf + a',
    'sheets - a',
    'pdf - b',
    'sheets - b',
  ]);
});

test('a set with an owner labels its owner only', () => {
  const files = { 'set.json': [createExpectation('a', 'pdf'), createExpectation('b', 'sheets'), createNegative('c')] };
  const { labels, notes } = readEvalFiles(files, TWO_SKILLS, [{ file: 'set.json', owner: 'pdf' }]);
  expect(labels).toEqual(['pdf + a', 'pdf - b', 'pdf - c']);
  expect(notes).toEqual(['No query is labeled for sheets.']);
});

test("a plugin's set, found for each of its skills, is read once", () => {
  const sources = TWO_SKILLS.map((owner) => ({ file: 'set.json', owner }));
  const { labels, notes } = readEvalFiles(
    { 'set.json': [createExpectation('a', 'pdf'), createExpectation('b', 'sheets')] },
    TWO_SKILLS,
    sources,
  );
  expect(labels).toHaveLength(4);
  expect(notes).toEqual([]);
  expect(readEvalFiles({ 'set.json': [createPositive('a')] }, TWO_SKILLS, sources).error).toContain(
    'Use expected_skill',
  );
});

test('a boolean label without a skill is rejected when several skills are under test', () => {
  expect(readJsonSet([createPositive('a')], TWO_SKILLS).error).toBe(
    'set.json, row 1: a boolean label does not specify which of pdf, sheets it applies to. Use expected_skill, or test one skill.',
  );
});

test('next to an expected skill, true means that skill and false means none', () => {
  const rows = [
    createPositive('a', { expect_skill: 'sheets' }),
    createPositive('b', { expect_skill: 'pdf' }),
    createNegative('c'),
  ];
  expect(readJsonSet(rows).labels).toEqual(['pdf - a', 'pdf + b', 'pdf - c']);
  expect(readJsonSet(rows, TWO_SKILLS).labels.slice(4)).toEqual(['pdf - c', 'sheets - c']);
});

test('a boolean label that contradicts the expected skill is rejected', () => {
  expect(readJsonSet([createNegative('a', { expected_skill: 'pdf' })]).error).toContain(
    'should not trigger, but it expects pdf',
  );
  expect(readJsonSet([createPositive('a', { expected_skill: null })]).error).toContain(
    'should trigger, but it expects no skill',
  );
});

test('expected_not_skills labels only the skills that it names', () => {
  expect(readJsonSet([{ query: 'a', expected_not_skills: ['sheets'] }], TWO_SKILLS).labels).toEqual(['sheets - a']);
  expect(readJsonSet([createExpectation('a', 'pdf', { expected_not_skills: ['pdf'] })]).error).toContain(
    'both expected and excluded',
  );
});

test('a skill under ambiguous_with gets no label', () => {
  expect(readJsonSet([createExpectation('a', 'pdf', { ambiguous_with: ['sheets'] })], TWO_SKILLS).labels).toEqual([
    'pdf + a',
  ]);
});

test('a skill is matched by its unprefixed name and its aliases', () => {
  const rows = [
    createExpectation('a', 'pdf'),
    createExpectation('b', 'PDF Tools'),
    createExpectation('c', '/office:pdf'),
  ];
  const { labels } = readJsonSet(rows, [{ listedName: 'office:pdf', aliases: ['pdf-tools'] }]);
  expect(labels).toEqual(['office:pdf + a', 'office:pdf + b', 'office:pdf + c']);
});

test('a name that matches two skills is rejected', () => {
  expect(readJsonSet([createExpectation('a', 'pdf')], ['a:pdf', 'b:pdf']).error).toContain(
    '"pdf" could be a:pdf or b:pdf',
  );
});

test('an incorrect name never turns all positives into negatives', () => {
  expect(readJsonSet([createExpectation('a', 'pdf'), createExpectation('b', 'shets')], TWO_SKILLS).error).toContain(
    'Did you mean sheets?',
  );
  expect(readJsonSet([createExpectation('a', 'documents'), createExpectation('b', null)]).error).toContain(
    'no query expects pdf',
  );
});

test('a probable misspelling among correct names is reported', () => {
  expect(readJsonSet([createExpectation('a', 'sheets'), createExpectation('b', 'shets')], ['sheets']).notes).toEqual([
    'Possible misspelling, treated as another skill: "shets" for sheets (set.json, row 2).',
    'Labeled 1 query as negative, because the expected skill is not under test ("shets").',
  ]);
});

test('a file written for another skill is rejected, even in the directory of this skill', () => {
  const files = { 'set.json': { skill: 'sheets', cases: [createPositive('a')] } };
  expect(readEvalFiles(files, ['pdf'], [{ file: 'set.json', owner: 'pdf' }]).error).toContain(
    'are for "sheets", not for pdf',
  );
  expect(readJsonSet({ sheets: { positive: ['sum it'] } }).error).toContain('are for "sheets", not for pdf');
});

test("a file written for the skill's name with a prefix is read with a note", () => {
  expect(readJsonSet({ skill: 'acme-pdf', cases: [createPositive('a'), createNegative('b')] }).notes).toEqual([
    'set.json names the skill "acme-pdf", which is interpreted as pdf.',
  ]);
});

test('a duplicate is merged into the first row, which inherits its split', () => {
  const { queries, notes } = readEvalFiles({
    'a.json': [createPositive('a'), createNegative('b')],
    'b.json': [createPositive('a ', { split: 'test' })],
  });
  expect(queries).toMatchObject([{ file: 'a.json', split: 'test' }, { query: 'b' }]);
  expect(notes).toEqual(['Merged 1 duplicate query (b.json, row 1).']);
});

test('one query with two labels or two splits is rejected, with both locations', () => {
  expect(readJsonSet([createPositive('a'), createNegative('a')]).error).toBe(
    'set.json, row 2: "a" should not trigger pdf, but set.json, row 1 has the opposite label. Keep one label.',
  );
  expect(
    readJsonSet([createPositive('a', { split: 'train' }), createPositive('a', { split: 'test' })]).error,
  ).toContain('set.json, row 1 has "train"');
});

test('a slash command is skipped, and a path is not', () => {
  const { labels, notes } = readJsonSet([
    createPositive('/pdf merge'),
    createPositive('/tmp/a.pdf is huge'),
    createNegative('what is /pdf for?'),
  ]);
  expect(labels).toEqual(['pdf + /tmp/a.pdf is huge', 'pdf - what is /pdf for?']);
  expect(notes).toEqual([
    'Skipped 1 query starting with a slash command, which does not test a description (set.json, row 1).',
  ]);
  expect(readJsonSet([createPositive('/pdf')]).error).toContain('every query is a slash command');
});

test('an eval set with only one class gets a note', () => {
  expect(readJsonSet([createPositive('a')]).notes[0]).toContain('false positives are not measured');
  expect(readJsonSet([createExpectation('a', '')]).notes[0]).toContain('recall is not measured');
});

test('a set that would label too many pairs of skill and query is rejected', () => {
  const skills = Array.from({ length: 1001 }, (_, index) => `skill-${index}`);
  const rows = Array.from({ length: 1000 }, (_, index) => createExpectation(`query ${index}`, 'skill-1'));
  expect(readJsonSet(rows, skills).error).toContain('rows multiplied by 1001 skills exceeds the limit of 1,000,000');
});

test('rowNotes omits the notes that require no correction', () => {
  const rows = [createExpectation('a', 'pdf'), createExpectation('a', 'pdf'), createExpectation('b', 'spreadsheets')];
  const file = join(createTestDirectory({ 'set.json': rows }), 'set.json');
  const { notes, rowNotes } = readLabels([{ file }], indexSkills([{ listedName: 'pdf', aliases: [] }]));
  expect(notes).toHaveLength(2);
  expect(rowNotes).toEqual([`Merged 1 duplicate query (${file}, row 2).`]);
});

test('cases with the same text and different ids have separate labels', () => {
  const first = createPositive('do that', { skill: 'pdf', case_id: 'first', file: 'set.json', position: 'row 1' });
  const second = createNegative('do that', { skill: 'pdf', case_id: 'second', file: 'set.json', position: 'row 2' });
  expect(mergeDuplicates([first, second])).toEqual({ queries: [first, second], notes: [] });
  const findLabel = createLabelLookup([first, second]);
  expect(findLabel({ skill: 'pdf', query: 'do that', case_id: 'second' })).toBe(second);
  expect(findLabel({ skill: 'pdf', query: 'do that' })).toBeUndefined();
  expect(hashLabels([first])).not.toBe(hashLabels([{ ...first, case_id: 'second' }]));
  expect(hashLabels([first, second])).toBe(hashLabels([second, first]));
});
