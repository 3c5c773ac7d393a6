import seedrandom from 'seedrandom';
import { splitQueriesBySkill } from '../../src/eval-sets/split.ts';
import { getDescriptionsKey } from '../../src/features/run-loop/candidates.ts';
import { optimizeDescriptions } from '../../src/features/run-loop/optimizer.ts';
import { collectSamples, SINGLE_RUN } from '../../src/runner/collect-samples.ts';
import { evaluateQueries } from '../../src/runner/evaluate-queries.ts';
import { createSimulatedRunner } from './simulated-runner.ts';

const PAIR = ['skill0', 'skill1'];
const SAMPLING = { runsPerQuery: 3, triggerThreshold: 0.5 };

function createLabels(skill, queryCount) {
  return Array.from({ length: queryCount }, (_, index) => ({
    skill,
    query: `${skill} topic${skill} request ${index}`,
    should_trigger: index < queryCount / 2,
  }));
}

/**
 * Optimizes a collection in which `skill0` and `skill1` trigger on 60% of each other's positives. The first candidate of
 * each round fixes the fraction `1 / roundsToFix` of those, and the others change nothing. Every other run has the wrong
 * outcome with the probability `errorRate`. Returns the runs after the first measurement.
 */
export async function simulateCollectionLoop({ skillCount, queryCount = 20, roundsToFix = 1, errorRate = 0.03, seed }) {
  const random = seedrandom(String(seed));
  const skills = Array.from({ length: skillCount }, (_, index) => `skill${index}`);
  const labels = skills.flatMap((skill) => createLabels(skill, queryCount));
  const confusedCount = queryCount * 0.3;
  let runCount = 0;
  const decideRun = (descriptions, { evalCase, purpose }) => {
    if (purpose !== 'eval') runCount++;
    const [skill, , , index] = evalCase.query.split(' ');
    const level = Number(/level (\d+)/.exec(descriptions.get(skill))?.[1] ?? 0);
    if (PAIR.includes(skill) && index < confusedCount && index >= (confusedCount * level) / roundsToFix)
      return { outcome: 'miss', miss: 'other-skill', other_skills: PAIR.filter((name) => name !== skill) };
    return index < queryCount / 2 !== random() < errorRate && skill;
  };
  const runners = new Map();
  const getRunner = (descriptions) =>
    runners.getOrInsertComputed(getDescriptionsKey(descriptions), () =>
      createSimulatedRunner((spec) => decideRun(descriptions, spec)),
    );
  const services = {
    evaluate: (descriptions, queries, options) =>
      evaluateQueries(getRunner(descriptions), queries, { ...SAMPLING, ...options }),
    collectPasses: (descriptions, caseLabels, range) =>
      collectSamples(getRunner(descriptions), caseLabels, { ...range, sampling: SINGLE_RUN }),
    rewrite: async ({ descriptions, previousCandidates: { length } }) =>
      [0, 1, 2].map((index) => {
        const text = `level ${length / 3 + Number(index === 0)} wording ${length + index}`;
        return new Map(descriptions.keys().map((skill) => [skill, `topic${skill} ${text}`]));
      }),
    review: async () => [],
    checkTruncation: async () => undefined,
  };
  const { train, test: holdout } = splitQueriesBySkill(labels, 0.4, seed);
  const steps = await Array.fromAsync(
    optimizeDescriptions(services, {
      original: new Map(skills.map((skill) => [skill, `topic${skill}`])),
      rewritableSkills: skills,
      collectionLabels: labels,
      finalSet: [],
      maxIterations: 5,
      ...{ train, holdout, seed },
    }),
  );
  return { ...steps.at(-1), runCount };
}
