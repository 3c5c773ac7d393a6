import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { indexTriggeredSkills, selectAffectedQueries } from '../../../src/eval-sets/affected-queries.ts';

/** A made-up word without digits or an English suffix, so that it is its own stem. */
const createWord = (...numbers) =>
  `${numbers.map((number) => [...String(number)].map((digit) => 'bcfghjklmp'[digit]).join('')).join('a')}ox`;
const createCollection = (skillCount, queryCount = 20) =>
  Array.from({ length: skillCount * queryCount }, (_, index) => {
    const [skillIndex, queryIndex] = [Math.floor(index / queryCount), index % queryCount];
    return {
      skill: `s${skillIndex}`,
      query: `report ${createWord(skillIndex, queryIndex)}`,
      should_trigger: queryIndex < queryCount / 2,
    };
  });
const createEdit = (addedText = 'carefully') => ({
  skill: 's0',
  oldText: 'A report',
  newText: `A report ${addedText}`,
});
const selectQueries = (queries, overrides) =>
  selectAffectedQueries({ queries, changes: [createEdit()], seed: 1, ...overrides });
const listTexts = (rows) => [...new Set(rows.map(({ query }) => query))].sort();

test('the lists partition the rows, keep the labels of a case together, and are independent of row order', async () => {
  const rowArbitrary = fc.record({
    skill: fc.constantFrom('s0', 's1', 's2', 's3', 's4'),
    query: fc.tuple(fc.nat(15), fc.nat(15)).map((numbers) => numbers.map((number) => createWord(number)).join(' ')),
    should_trigger: fc.boolean(),
  });
  const permutations = fc
    .uniqueArray(rowArbitrary, { selector: ({ skill, query }) => skill + query, maxLength: 200, size: 'max' })
    .chain((rows) => fc.tuple(fc.constant(rows), fc.shuffledSubarray(rows, { minLength: rows.length })));
  await fc.assert(
    fc.property(permutations, fc.nat(), ([rows, reordered], seed) => {
      const options = { seed, changes: [createEdit(createWord(3))] };
      const selection = selectQueries(rows, options);
      const lists = Object.values(selection);
      expect(new Set(lists.flat())).toEqual(new Set(rows));
      expect(lists.flatMap(listTexts).sort()).toEqual(listTexts(rows));
      expect(Object.values(selectQueries(reordered, options)).map(listTexts)).toEqual(lists.map(listTexts));
    }),
    { numRuns: 25 },
  );
});

test('one edit selects its own queries, any query with an added word, and at most a sixth of 30 skills', async () => {
  const queries = createCollection(30);
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 29 }), fc.nat(19), fc.nat(), (skillIndex, queryIndex, seed) => {
      const changes = [createEdit(createWord(skillIndex, queryIndex))];
      const { affected, sample } = selectQueries(queries, { changes, seed });
      expect(affected).toEqual(
        expect.arrayContaining([...queries.slice(0, 20), queries[skillIndex * 20 + queryIndex]]),
      );
      expect(affected.length + sample.length).toBeLessThanOrEqual(100);
      const testedSkills = [...affected, ...sample].filter((row) => row.should_trigger).map(({ skill }) => skill);
      expect(new Set(testedSkills).size).toBe(30);
    }),
    { numRuns: 10 },
  );
});

test('the number of selected queries does not grow with the collection', () => {
  const countSelected = (queries) => queries.length - selectQueries(queries).remaining.length;
  expect(countSelected(createCollection(100))).toBe(countSelected(createCollection(10)));
});

test('a positive that shares no word with the edit is selected if other queries of its skill do', () => {
  const queries = createCollection(30);
  const { affected } = selectQueries(queries, { changes: [createEdit(createWord(7, 0))] });
  expect(affected).toEqual(expect.arrayContaining(queries.slice(140, 150)));
});

test('the queries on which the changed skill triggered are selected', () => {
  const queries = createCollection(30);
  const [first, second, third] = selectQueries(queries).remaining;
  const triggeredSkills = indexTriggeredSkills([
    { ...first, run_details: [{ other_skills: ['s0'] }] },
    { ...second, run_details: [{ other_skills: [] }, { skill: 's0', other_skills: [] }] },
    { ...third, run_details: [{ skill: 's1', other_skills: [] }] },
  ]);
  const { affected } = selectQueries(queries, { triggeredSkills });
  expect([first, second, third].map((row) => affected.includes(row))).toEqual([true, true, false]);
});

test('without a changed skill, only new and relabeled rows are selected', () => {
  const previousLabels = createCollection(5);
  const editedRows = [
    { ...previousLabels[0], should_trigger: false },
    { skill: 's1', query: 'new', should_trigger: true },
  ];
  const remaining = previousLabels.slice(1);
  const selection = selectQueries([...editedRows, ...remaining], { changes: [], previousLabels });
  expect(selection).toEqual({ affected: editedRows, sample: [], remaining });
});

test('the negatives that a shared set gives every skill do not count as the queries of a new skill', () => {
  const skills = Array.from({ length: 30 }, (_, index) => `s${index}`);
  const queries = createCollection(30).flatMap((row) =>
    skills.map((skill) =>
      row.should_trigger && skill !== row.skill
        ? { ...row, skill, should_trigger: false, expected_other_skills: [row.skill] }
        : { ...row, skill },
    ),
  );
  const previousLabels = queries.filter(({ skill }) => skill !== 's0');
  const { affected, sample } = selectQueries(queries, {
    changes: [{ skill: 's0', newText: 'A report' }],
    previousLabels,
  });
  expect(listTexts([...affected, ...sample])).toHaveLength(80);
});

test('the queries that expected a removed skill are selected', () => {
  const query = 'unrelated';
  const impliedLabel = { skill: 's1', query, should_trigger: false };
  const previousLabels = [...createCollection(30), impliedLabel, { skill: 'removed', query, should_trigger: true }];
  const changes = [{ skill: 'removed', oldText: 'Nothing' }];
  expect(selectQueries(previousLabels.slice(0, -1), { changes, previousLabels }).affected).toEqual([impliedLabel]);
});
