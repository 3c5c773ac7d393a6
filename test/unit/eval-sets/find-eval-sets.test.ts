import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findEvalSets, hasTriggerLabels } from '../../../src/eval-sets/find-eval-sets.ts';
import { readEvalSets } from '../../../src/eval-sets/read-eval-sets.ts';
import { ROOT } from '../../support/sandbox.ts';
import { createNegative, createPositive, createTestDirectory } from './support.ts';

const ROWS = [createPositive('a'), createNegative('b')];
const detectLabels = (name, content) => hasTriggerLabels(join(createTestDirectory({ [name]: content }), name));

test('eval sets are found next to the skill, and in evals and agents of the skill and its plugin', () => {
  const expectedFiles = [
    'skills/pdf/a.json',
    'skills/pdf/evals/b.json',
    'skills/pdf/agents/c.json',
    'evals/d.json',
    'evals/pdf/e.json',
    'agents/f.json',
  ];
  const ignoredFiles = ['g.json', 'evals/sheets/h.json', 'skills/pdf/assets/i.json'];
  const directory = createTestDirectory(
    Object.fromEntries([...expectedFiles, ...ignoredFiles].map((name) => [name, ROWS])),
  );
  expect(findEvalSets(join(directory, 'skills/pdf'), directory)).toEqual(
    expectedFiles.map((name) => join(directory, name)),
  );
});

test("a skill at its plugin's root finds each set once", () => {
  const directory = createTestDirectory({ 'evals/a.json': ROWS });
  expect(findEvalSets(directory, directory)).toHaveLength(1);
});

test('baselines and results contain labels, but are not eval sets', () => {
  const results = { results: [createPositive('a', { trigger_rate: 1 })] };
  const directory = createTestDirectory({ 'a.baseline.json': ROWS, 'results.json': ROWS, 'out.json': results });
  expect(findEvalSets(directory)).toEqual([]);
  expect(hasTriggerLabels(join(directory, 'out.json'))).toBe(true);
});

test.each([
  ['an invalid label', 'a.json', [{ query: 'a', should_trigger: 'maybe' }]],
  ['a misspelled query key', 'a.json', [{ qeury: 'a', should_trigger: true }]],
  ['a syntax error', 'a.json', '[{"query": "a" "should_trigger": true}]'],
  ['an invalid CSV row', 'a.csv', 'query,should_trigger\na,b,true'],
  ['lists', 'a.yaml', 'should_trigger: [a]\nshould_not_trigger: [b]'],
  ['generic labels and an eval-set path', 'evals/a.json', { positive: ['a'], negative: ['b'] }],
  ['groups and an eval-set file name', 'triggers.json', [{ skill: 'pdf', queries: ['a'] }]],
])('a set with %s has trigger labels', (_, name, content) => {
  expect(detectLabels(name, content)).toBe(true);
});

test.each([
  [
    'a quality eval',
    'evals/evals.json',
    { skill_name: 'pdf', evals: [{ prompt: 'a', expected_output: 'It should trigger' }] },
  ],
  ['a quality eval that names its skill', 'evals/a.json', [{ skill: 'pdf', query: 'a', expected_behavior: ['b'] }]],
  ['a sentiment data set', 'reviews.csv', 'text,label\ngood,positive'],
  ['a schema', 'schema.json', { properties: { query: { type: 'string' }, should_trigger: { type: 'boolean' } } }],
  ['a CI file', 'trigger.yml', 'trigger:\n  - main\nsteps:\n  - task: Npm@1'],
  ['an agent file', 'agents/openai.yaml', 'interface:\n  default_prompt: It should trigger'],
  ['a binary file', 'evals/a.json', Buffer.from([0xff, 0, 1])],
  ['prose', 'triggers.md', 'should_trigger: true'],
])('%s has no trigger labels', (_, name, content) => {
  expect(detectLabels(name, content)).toBe(false);
});

test('a directory or a missing path has no labels and no eval sets', () => {
  const directory = createTestDirectory({ 'triggers.json/a.txt': '' });
  expect(hasTriggerLabels(join(directory, 'triggers.json'))).toBe(false);
  expect(hasTriggerLabels(join(directory, 'missing.json'))).toBe(false);
  expect(findEvalSets(join(directory, 'missing'))).toEqual([]);
});

const examples = readdirSync(join(ROOT, 'eval-sets'), { withFileTypes: true }).filter((entry) => entry.isDirectory());

test.each(examples.map(({ name }) => name))('the example %s has ten queries of each class', (name) => {
  const sources = findEvalSets(join(ROOT, 'eval-sets', name)).map((file) => ({ file }));
  const { queries, notes } = readEvalSets(sources, [{ listedName: name, aliases: [] }]);
  expect(queries.filter((query) => query.note)).toHaveLength(20);
  expect(queries.filter((query) => query.should_trigger)).toHaveLength(10);
  expect(notes).toEqual([]);
});
