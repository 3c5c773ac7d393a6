import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitQueriesBySkill } from '../../../src/eval-sets/split.ts';
import { groupConfusedSkills } from '../../../src/features/run-loop/skill-groups.ts';
import { simulateCollectionLoop } from '../../support/loop-simulation.ts';

test('with 30 noisy skills and one confused pair, only the pair is rewritten, at less than three times its own cost', async () => {
  const pair = await simulateCollectionLoop({ skillCount: 2, seed: 1 });
  const collection = await simulateCollectionLoop({ skillCount: 30, seed: 1 });
  expect(collection.groups).toEqual([['skill0', 'skill1']]);
  expect(collection.best.iteration).toBeGreaterThan(1);
  expect(collection.runCount).toBeLessThan(3 * pair.runCount);
});

test('a chain of confusions is split into groups of at most four, at the rarest confusion', () => {
  const results = ['ab', 'ab', 'bc', 'bc', 'cd', 'de', 'de'].map(([skill, other], index) => ({
    skill,
    query: String(index),
    should_trigger: true,
    pass: false,
    run_details: [{ outcome: 'miss', other_skills: [other] }],
  }));
  expect(groupConfusedSkills(results, [...'abcdef'])).toEqual([[...'abc'], [...'de']]);
});

test("each skill has positives in both sets, and a positive that is another skill's negative is in only one", async () => {
  const property = fc.property(fc.array(fc.integer({ min: 2, max: 9 }), { minLength: 2 }), fc.nat(), (counts, seed) => {
    const labels = counts.flatMap((count, skillIndex) =>
      Array.from({ length: count }, (_, index) => `${skillIndex}.${index}`).flatMap((query) => [
        { query, skill: `s${skillIndex}`, should_trigger: true },
        { query, skill: `s${(skillIndex + 1) % counts.length}`, should_trigger: false },
      ]),
    );
    const subsets = Object.values(splitQueriesBySkill(labels, 0.4, seed));
    for (const subset of subsets)
      expect(new Set(subset.filter((label) => label.should_trigger).map(({ skill }) => skill)).size).toBe(
        counts.length,
      );
    const [trainTexts, testTexts] = subsets.map((subset) => new Set(subset.map(({ query }) => query)));
    expect(trainTexts.isDisjointFrom(testTexts)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
