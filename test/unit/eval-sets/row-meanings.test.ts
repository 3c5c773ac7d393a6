import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { renderWithAddedRows } from '../../../src/eval-sets/add-rows.ts';
import { findEvalSets } from '../../../src/eval-sets/find-eval-sets.ts';
import { hashLabels, hashVersion1Labels } from '../../../src/eval-sets/labels.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import {
  createExpectation,
  createNegative,
  createPositive,
  createTestDirectory,
  readEvalFiles,
  readJsonSet,
} from './support.ts';

const SKILLS = ['pdf', 'docx', 'xlsx'];

/** `pdf + docx` is a positive with the alternative docx, and `pdf - docx` a negative that docx implies. */
const formatLabels = ({ queries, error }) =>
  error ??
  queries
    .filter(({ query }) => query === 'q')
    .map(({ skill, should_trigger, alternative_skills, expected_other_skills }) =>
      [skill, should_trigger ? '+' : '-', ...(alternative_skills ?? expected_other_skills ?? [])].join(' '),
    )
    .sort();
const readLabels = (rows, skills = SKILLS) =>
  formatLabels(
    readJsonSet([...rows.map((row) => ({ query: 'q', ...row })), createExpectation('other', 'pdf')], skills),
  );

const EITHER = ['docx + pdf', 'pdf + docx', 'xlsx - pdf docx'];

test.each([
  [{ expected_skill: ['pdf', 'docx'] }, EITHER],
  [{ expect: ['pdf', 'docx'] }, EITHER],
  [{ expected: 'pdf, docx' }, EITHER],
  [{ expected_skills: 'pdf or docx,' }, EITHER],
  [{ expected_skill: 'ｐｄｆ，docx.' }, EITHER],
  [{ expected_skill: 'pdf and slides' }, expect.stringContaining('names several skills')],
  [{ expected_skill: ['pdf', 'PDF'] }, ['docx - pdf', 'pdf +', 'xlsx - pdf']],
  [{ expected_skill: ['none', 'pdf'] }, ['docx - pdf', 'xlsx - pdf']],
  [{ expected_skill: ['pdf', null] }, ['docx - pdf', 'xlsx - pdf']],
  [{ expected_route: 'no_route' }, ['docx -', 'pdf -', 'xlsx -']],
  [{ required_skills: ['pdf', 'docx'] }, ['docx +', 'pdf +', 'xlsx - pdf docx']],
  [{ required_skills: 'xlsx', expected_skill: ['pdf', 'docx'] }, ['docx + pdf', 'pdf + docx', 'xlsx +']],
  [{ required_skills: 'pdf', expected_skill: null }, ['docx - pdf', 'pdf +', 'xlsx - pdf']],
  [{ expected_skill: 'pdf', acceptable_skills: ['pdf', 'docx'] }, ['pdf +', 'xlsx - pdf']],
  [{ should_trigger: false, optional_skills: ['docx'] }, ['pdf -', 'xlsx -']],
  [{ expected_skill: 'pdf', forbid: ['docx'] }, ['docx -', 'pdf +', 'xlsx - pdf']],
  [{ skill: 'pdf', disallowed_skills: ['docx'] }, ['docx -', 'pdf +', 'xlsx - pdf']],
  [{ expected_skill: 'slides', should_trigger: false }, ['docx -', 'pdf -', 'xlsx -']],
])('the row %j gives the labels %j', (row, expected) => {
  expect(readLabels([row])).toEqual(expected);
});

test('a group passes its acceptable and required skills to its rows', () => {
  const set = { required_skills: ['pdf'], acceptable_skills: ['docx'], queries: ['q'] };
  expect(formatLabels(readJsonSet(set, SKILLS))).toEqual(['pdf +', 'xlsx - pdf']);
});

test('an alternative that is not under test satisfies the label, and is not reported as a negative', () => {
  const result = readJsonSet([createExpectation('q', ['pdf', 'slides']), createExpectation('other', [])]);
  expect([formatLabels(result), result.notes]).toEqual([['pdf + slides'], []]);
});

test('the names of competitors are resolved to their listed names, and are not misspellings', () => {
  const competitors = [
    { listedName: 'office:pdfs', aliases: [] },
    { listedName: 'sheets', aliases: ['Make Table'] },
  ];
  const read = (names) =>
    readEvalFiles(
      { 'set.json': [createExpectation('q', names), createPositive('other')] },
      ['pdf'],
      undefined,
      competitors,
    );
  expect(formatLabels(read(['pdfs', 'make-table', '/simplify']))).toEqual(['pdf - office:pdfs sheets simplify']);
  expect(formatLabels(read(['pdf', 'make-table']))).toEqual(['pdf + sheets']);
  expect(read(['pdfs']).notes.join()).not.toContain('misspelling');
});

test.each([
  [{ expected_skill: 'docx' }, { skill: 'pdf', should_trigger: false }, ['pdf -']],
  [{ expected_skill: 'docx' }, { skill: 'pdf', should_trigger: true }, ['pdf +']],
  [{ expected_skill: ['pdf', 'docx'] }, { skill: 'pdf', should_trigger: true }, ['pdf +']],
  [{ expected_skill: 'docx' }, { expected_skill: 'pdf' }, expect.stringContaining('opposite label')],
  [{ expected_skill: null }, { skill: 'pdf', should_trigger: true }, expect.stringContaining('opposite label')],
])('the duplicates %j and %j merge to %j in either order', (first, second, expected) => {
  expect([readLabels([first, second], ['pdf']), readLabels([second, first], ['pdf'])]).toEqual([expected, expected]);
});

test('alternatives and implied negatives change the hash, but implied negatives not the version 1 hash', () => {
  const label = { query: 'q', skill: 'pdf', should_trigger: false };
  const implied = { ...label, expected_other_skills: ['docx'] };
  const positive = { ...label, should_trigger: true };
  const labels = [label, implied, positive, { ...positive, alternative_skills: ['docx'] }];
  expect(new Set(labels.map((item) => hashLabels([item]))).size).toBe(4);
  expect(hashVersion1Labels([implied])).toBe(hashLabels([label]));
});

test.each(['should_trigger', 'expected_activation'])('%s is the label if every row names the same skill', (key) => {
  const rows = [createExpectation('a', 'pdf', { [key]: true }), createExpectation('b', 'pdf', { [key]: false })];
  expect(readJsonSet(rows)).toMatchObject({ labels: ['pdf + a', 'pdf - b'], notes: [] });
});

test.each([
  ['is_positive', false, 'docx'],
  ['must_not_fire', true, 'docx'],
  ['is_negative', 'yes', 'docx'],
  ['wanted', 0, 'pdf'],
  ['type', 'negative', 'pdf'],
])('a row with the unread label %s: %j is refused', (key, value, otherSkill) => {
  const rows = [createExpectation('a', otherSkill), createExpectation('b', 'pdf', { [key]: value })];
  expect(readJsonSet(rows).error).toContain(`set.json, row 2: "${key}" is ${JSON.stringify(value)}, but it is not`);
});

test('unread keys that could change the meaning of a row are named once, and other keys are not', () => {
  const fields = { context: 'a repository', critical: false, fallback_skills: ['docx'], id: 0, tags: ['x'], files: [] };
  const cases = [createExpectation('a', 'pdf', fields), createExpectation('b', null, fields)];
  expect(readJsonSet({ setup: 'git init', cases }).notes).toEqual([
    'Ignored keys in set.json that could change the meaning of a row: "context" (cases, row 1); "critical" (cases, row 1); "fallback_skills" (cases, row 1); "setup" (above the rows).',
  ]);
});

test.each([
  [[createExpectation('a', ['pdf', 'docx'], { acceptable_skills: ['xlsx'] })], 'pdf - docx'],
  [[{ query: 'a', required_skills: ['pdf', 'docx'] }], 'pdf - docx'],
  [[{ query: 'a', expected_route: 'pdf' }], 'pdf - docx'],
  [[createPositive('a', { expected_skill: 'pdf' }), createNegative('b', { expected_skill: 'pdf' })], 'pdf -'],
])('rows are added to %j with plain labels', (rows, negativeLabel) => {
  const [skill, competitor] = SKILLS.map((listedName) => ({ listedName, aliases: [] }));
  const file = join(createTestDirectory({ 'set.json': rows }), 'set.json');
  const addRow = (row) =>
    formatLabels(
      readJsonSet(renderWithAddedRows({ file, skill, competitors: [competitor] }, [{ ...row, note: 'new' }])),
    );
  expect(addRow(createPositive('q'))).toEqual(['pdf +']);
  expect(addRow(createNegative('q', { instead: 'docx' }))).toEqual([negativeLabel]);
});

const BOOLEAN_ROWS = [createPositive('a'), createNegative('b')];
const SIBLING = { 'skills/docx/SKILL.md': createSkillFile('Edit documents') };

test.each([
  ['the only skill', 'skills/pdf', { 'evals/triggers.json': BOOLEAN_ROWS }, ['evals/triggers.json']],
  ['a project skill', '.claude/skills/pdf', { 'evals/pdf/set.json': BOOLEAN_ROWS }, ['evals/pdf/set.json']],
  ['a top-level skill', 'pdf', { '.git/HEAD': '', 'evals/pdf.json': BOOLEAN_ROWS }, ['evals/pdf.json']],
  ['a named skill', 'skills/pdf', { ...SIBLING, 'evals/a.json': [createExpectation('a', 'pdf')] }, ['evals/a.json']],
  ['an unnamed skill', 'skills/pdf', { ...SIBLING, 'evals/triggers.json': BOOLEAN_ROWS }, []],
  ['an unrelated data set', 'skills/pdf', { 'evals/spam.json': [{ text: 'buy now', label: true }] }, []],
  [
    'a skill with its own set',
    'skills/pdf',
    { 'evals/triggers.json': BOOLEAN_ROWS, 'skills/pdf/evals/own.json': BOOLEAN_ROWS },
    ['skills/pdf/evals/own.json'],
  ],
])('discovery at the repository root: %s', (_, skillPath, files, expected) => {
  const root = createTestDirectory({ [`${skillPath}/SKILL.md`]: createSkillFile('Merge PDFs'), ...files });
  expect(findEvalSets(join(root, skillPath)).map((file) => relative(root, file))).toEqual(expected);
});
