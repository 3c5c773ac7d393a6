import seedrandom from 'seedrandom';
import { countBaselineHits, diffAgainstBaseline } from '../../src/features/check/diff.ts';
import { confirmPasses, retestFailures } from '../../src/features/check/retest.ts';
import { getCheckStatus, markHalvedRecall } from '../../src/features/check/status.ts';
import { evaluateQueries } from '../../src/runner/evaluate-queries.ts';
import { createSimulatedRunner } from './simulated-runner.ts';

const repeatValue = (count, value) => Array(count).fill(value);
const sampling = { runsPerQuery: 3, triggerThreshold: 0.5 };
const QUERIES_PER_SKILL = 20;

/** The probability that one run of each query passes. Queries with an even index are positives. */
const TYPICAL = [...repeatValue(14, 0.97), ...repeatValue(3, 0.85), ...repeatValue(2, 0.65), 0.4];
/** The shares of queries whose trigger rate is at most 0.1, and between 0.1 and 0.9, in published runs of Claude. */
const TRIGGER_RATE_SHARES = { haiku: [0.34, 0.25], larger: [0.11, 0.01], negative: [0.99, 0.01] };

/** The rate is uniform within its range. */
function drawTriggerRate([lowShare, middleShare], random) {
  const draw = random();
  const [min, max] = draw < lowShare ? [0, 0.1] : draw < lowShare + middleShare ? [0.1, 0.9] : [0.9, 1];
  return min + (max - min) * random();
}

export function drawPassProbability(population, index, random) {
  if (population === 'typical') return TYPICAL[index % TYPICAL.length];
  return index % 2 === 0
    ? drawTriggerRate(TRIGGER_RATE_SHARES[population], random)
    : 1 - drawTriggerRate(TRIGGER_RATE_SHARES.negative, random);
}

/** The pass probabilities of the first queries after the change. Each of them was 0.97 in the baseline. */
const EFFECTS = { harmless: [], oneFalls: [0.1], sixFall: repeatValue(6, 0.5), allFall: repeatValue(20, 0.1) };

/**
 * Runs one build through the code of `check`, against its own baseline. Only the runs are simulated. `change` is `text`
 * for a description, instruction file or setting, which the baseline restores; `files` for a file that every run reads
 * and of which it has only a hash; `both`, where the file has the effect; or `model`, for drift.
 */
async function simulateBuild({ effect, change = 'text', population = 'typical', queryCount = 20 }, seed) {
  const random = seedrandom(seed);
  const queries = Array.from({ length: queryCount }, (_, index) => ({
    skill: `s${Math.floor(index / QUERIES_PER_SKILL)}`,
    query: String(index),
    should_trigger: index % 2 === 0,
  }));
  const baselineProbabilities = queries.map((_, index) =>
    index < EFFECTS[effect].length ? 0.97 : drawPassProbability(population, index, random),
  );
  const currentProbabilities = baselineProbabilities.map((probability, index) => EFFECTS[effect][index] ?? probability);
  const hasChangedFile = change === 'files' || change === 'both';
  const createRunner = (probabilities) =>
    createSimulatedRunner(({ evalCase: { query } }) => {
      const { skill, should_trigger } = queries[query];
      const isHit = random() < probabilities[query] === should_trigger;
      return { ...(isHit ? { outcome: 'hit', skill } : { outcome: 'miss' }), turn: hasChangedFile ? 2 : 1 };
    });
  const evaluateWithRunner = (runner) => evaluateQueries(runner, queries, { ...sampling, purpose: 'eval' });
  const updateRunner = createRunner(baselineProbabilities);
  const baselineRows = await evaluateWithRunner(updateRunner);
  const { confirmedCaseIds } = await confirmPasses(updateRunner, baselineRows, false);

  const baselineRunner = createRunner(change === 'text' ? baselineProbabilities : currentProbabilities);
  const currentRunner = createRunner(currentProbabilities);
  const diff = diffAgainstBaseline(baselineRows, await evaluateWithRunner(currentRunner));
  const retestFindings = await retestFailures(diff, {
    currentRunner,
    getBaselineRunner: async () => baselineRunner,
    hasChanges: change === 'text' || change === 'both',
    changedFiles: hasChangedFile ? [{ path: 'app.ts', name: 'app.ts', isRestorable: false }] : [],
    confirmedCaseIds,
    otherShardCaseCount: 0,
    sampling,
    baselineSampling: sampling,
  });
  const findings = markHalvedRecall([...diff.findings, ...retestFindings], countBaselineHits(baselineRows, queries));
  return {
    failureRate: getCheckStatus([{ findings, changes: [] }], {}).status !== 'passed',
    naiveFailureRate: diff.newFailures.length > 0,
    meanRunCount: baselineRunner.runs.size + currentRunner.runs.size,
    meanUpdateRunCount: updateRunner.runs.size,
  };
}

/** `naiveFailureRate` is the fraction of builds that a check without retests would fail. */
export async function simulateBuilds(scenario, buildCount) {
  const totals = { failureRate: 0, naiveFailureRate: 0, meanRunCount: 0, meanUpdateRunCount: 0 };
  for (let index = 0; index < buildCount; index++) {
    const result = await simulateBuild(scenario, `${Object.values(scenario).join(' ')} ${index}`);
    for (const key of Object.keys(totals)) totals[key] += Number(result[key]);
  }
  return Object.fromEntries(Object.entries(totals).map(([key, sum]) => [key, sum / buildCount]));
}
