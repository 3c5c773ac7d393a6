import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluateQueries } from '../../../src/runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../../src/runner/run-spec.ts';
import { createSimulatedRunner } from '../../support/simulated-runner.ts';

const PROPERTY_OPTIONS = { seed: 1, numRuns: 300 };

/** Generates an outcome for each repeat, and a threshold in percent, so that integers can be compared exactly. */
const generateScenario = (...outcomes) =>
  fc.tuple(fc.array(fc.constantFrom(...outcomes), { minLength: 1, maxLength: 25 }), fc.integer({ min: 1, max: 100 }));

async function evaluateQuery(outcomes, percent, allRuns = false) {
  const runner = createSimulatedRunner(({ repeatIndex }) =>
    outcomes[repeatIndex] === 'hit' ? 'a' : { outcome: outcomes[repeatIndex] },
  );
  const [result] = await evaluateQueries(runner, [{ skill: 'a', query: 'q', should_trigger: true }], {
    runsPerQuery: outcomes.length,
    triggerThreshold: percent / 100,
    allRuns,
    purpose: RUN_PURPOSE.evaluation,
  });
  return result;
}

/** Returns the verdict that `knownOutcomes` determine, or null if the remaining runs could change it. */
function getExpectedVerdict(knownOutcomes, runCount, percent) {
  const reachesThreshold = (hitCount) => hitCount * 100 >= percent * runCount;
  const countOutcome = (expected) => knownOutcomes.filter((outcome) => outcome === expected).length;
  const verdictIfAllMiss = reachesThreshold(countOutcome('hit'));
  return verdictIfAllMiss === reachesThreshold(runCount - countOutcome('miss')) ? verdictIfAllMiss : null;
}

test('early stopping gives the verdict of all runs, and makes no unnecessary run', async () => {
  const property = fc.asyncProperty(generateScenario('hit', 'miss'), async ([outcomes, percent]) => {
    const { pass, runs } = await evaluateQuery(outcomes, percent);
    expect(pass).toBe(getExpectedVerdict(outcomes, outcomes.length, percent));
    expect(getExpectedVerdict(outcomes.slice(0, runs - 1), outcomes.length, percent)).toBeNull();
    expect(await evaluateQuery(outcomes, percent, true)).toMatchObject({ pass, runs: outcomes.length });
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('a query has a verdict exactly when its errors could not have changed it', async () => {
  const property = fc.asyncProperty(generateScenario('hit', 'miss', 'error'), async ([outcomes, percent]) => {
    expect((await evaluateQuery(outcomes, percent)).pass).toBe(getExpectedVerdict(outcomes, outcomes.length, percent));
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});
