import { setImmediate } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { optimizeDescriptions } from '../../../src/features/run-loop/optimizer.ts';
import { removeQueries } from '../../../src/features/run-loop/query-overlap.ts';
import { validateCandidate } from '../../../src/features/run-loop/validate-candidate.ts';
import { collectSamples, SINGLE_RUN } from '../../../src/runner/collect-samples.ts';
import { evaluateQueries } from '../../../src/runner/evaluate-queries.ts';
import { countPassed } from '../../../src/statistics/scores.ts';
import { simulateLoopQuality } from '../../support/loop-quality-simulation.ts';
import { createSimulatedRunner } from '../../support/simulated-runner.ts';

const createRows = (prefix, positives, negatives) =>
  Array.from({ length: positives + negatives }, (_, index) => ({
    skill: 's',
    query: `${prefix}${index}`,
    should_trigger: index < positives,
  }));

const toDescriptionSet = (description) => new Map([['s', description]]);

/** Runs the optimizer on simulated runs. `isHit(description, run)` decides one run. */
async function simulateLoop({ isHit, rewrite, delayEvaluation, original = 'original', ...overrides }) {
  const runners = new Map();
  const getRunner = (description) =>
    runners.getOrInsertComputed(description, () =>
      createSimulatedRunner(({ evalCase, purpose }) => {
        const decision = isHit(description, { ...evalCase, purpose });
        return decision === true ? 's' : decision;
      }),
    );
  const rewriteInputs = [];
  const services = {
    async evaluate(descriptions, queries, options) {
      await delayEvaluation?.();
      return evaluateQueries(getRunner(descriptions.get('s')), queries, {
        runsPerQuery: 3,
        triggerThreshold: 0.5,
        ...options,
      });
    },
    rewrite: async (input) => rewrite(rewriteInputs.push(input)).map(toDescriptionSet),
    review: async () => [],
    checkTruncation: async () => undefined,
    collectPasses: (descriptions, labels, range) =>
      collectSamples(getRunner(descriptions.get('s')), labels, { ...range, sampling: SINGLE_RUN }),
  };
  const input = {
    original: toDescriptionSet(original),
    train: createRows('t', 3, 2),
    holdout: createRows('h', 2, 2),
    finalSet: [],
    maxIterations: 5,
    collectionLabels: [],
    seed: 1,
  };
  const progress = (await Array.fromAsync(optimizeDescriptions(services, { ...input, ...overrides }))).at(-1);
  return {
    ...progress,
    rewriteInputs,
    bestDescription: progress.best.descriptions.get('s'),
    countRuns: (description) => getRunner(description).runs.size,
    listExecutedQueries: (description) =>
      new Set(
        getRunner(description)
          .runs.keys()
          .map((key) => key.split(' ')[2]),
      ),
    statuses: progress.history
      .flatMap(({ candidates }) => candidates)
      .map(({ descriptions, status }) => [descriptions.get('s'), status]),
  };
}

/** A description here is the list of queries that trigger it. */
const isListedQuery = (description, { query }) => description.split(' ').includes(query);

test('with descriptions that are all equal and noisy, the reported gain averages zero, but the gain in the selection runs does not', async () => {
  const SEED_COUNT = 600;
  const gains = { reported: [], selection: [] };
  for (let seed = 0; seed < SEED_COUNT; seed++) {
    const random = seedrandom(String(seed));
    const { confirmation, history, best } = await simulateLoop({
      train: createRows('t', 6, 6),
      holdout: createRows('h', 4, 4),
      isHit: (_, { query }) => random() < (Number(query.slice(1)) < (query[0] === 't' ? 6 : 4) ? 0.65 : 0.35),
      rewrite: (round) => [1, 2, 3].map((n) => `candidate ${round}.${n}`),
    });
    gains.reported.push(confirmation.best.summary.passed - confirmation.original.summary.passed);
    gains.selection.push(countPassed(best.holdout) - countPassed(history[0].scored.holdout));
  }
  const computeMean = (values) => values.reduce((sum, value) => sum + value) / SEED_COUNT;
  const standardError = Math.sqrt(computeMean(gains.reported.map((gain) => gain ** 2)) / SEED_COUNT);
  expect(Math.abs(computeMean(gains.reported))).toBeLessThan(2.5 * standardError);
  expect(computeMean(gains.selection)).toBeGreaterThan(0.5);
});

test('a candidate that fixes nothing is dropped after the failing queries, and only the winner runs on the held-out set', async () => {
  const { listExecutedQueries, statuses, exitReason } = await simulateLoop({
    original: 't0',
    isHit: isListedQuery,
    rewrite: () => ['t0 x', 't0 t1', 't0 t1 t2 h0 h1'],
  });
  expect(listExecutedQueries('t0 x')).toEqual(new Set(['t1', 't2']));
  expect(listExecutedQueries('t0 t1')).toEqual(new Set(['t1', 't2']));
  expect(statuses).toEqual([
    ['t0 x', 'dropped'],
    ['t0 t1', 'dropped'],
    ['t0 t1 t2 h0 h1', 'kept'],
  ]);
  expect(exitReason).toBe('all_passed');
});

test('when training already passes, the shortest candidate that still passes it wins the round', async () => {
  const { bestDescription, listExecutedQueries } = await simulateLoop({
    original: 't0 t1 t2',
    isHit: isListedQuery,
    rewrite: () => ['t0 t1 t2 h0 h1 and more', 't0 t1', 't0 t1 t2 h0 h1'],
  });
  expect(bestDescription).toBe('t0 t1 t2 h0 h1');
  expect(listExecutedQueries('t0 t1 t2 h0 h1 and more')).toEqual(new Set(['h0', 'h1']));
});

test('when training already passes, a candidate that fixes no held-out query costs one run of each failure', async () => {
  const { countRuns, statuses } = await simulateLoop({
    original: 't0 t1 t2',
    isHit: isListedQuery,
    rewrite: () => ['t0 t1 t2 x', 't0 t1 t2 h0 h1 longer'],
  });
  expect(statuses).toEqual([
    ['t0 t1 t2 x', 'dropped'],
    ['t0 t1 t2 h0 h1 longer', 'kept'],
  ]);
  expect(countRuns('t0 t1 t2 x')).toBe(2);
});

/** Each call with the same arguments returns the same outcome. */
const isSeededHit = (seed, description, { query, purpose }) =>
  seedrandom(`${seed} ${description} ${query} ${purpose}`)() <
  (Number(query[1]) < (query[0] === 't' ? 3 : 2) ? 0.7 : 0.2);
const rewriteThreeTimes = (round) => [1, 2, 3].map((index) => `candidate ${round}.${index}`);

test('no input of the rewriter depends on a held-out result', async () => {
  for (let seed = 0; seed < 40; seed++) {
    const [first, second] = await Array.fromAsync([1, 2], async (holdoutSeed) => {
      const { rewriteInputs } = await simulateLoop({
        isHit: (description, run) => isSeededHit(run.query[0] === 'h' ? [seed, holdoutSeed] : seed, description, run),
        rewrite: rewriteThreeTimes,
      });
      return rewriteInputs;
    });
    const roundCount = Math.min(first.length, second.length);
    expect(first.slice(0, roundCount)).toEqual(second.slice(0, roundCount));
  }
});

test('the decisions and the number of rewrites do not depend on the order in which evaluations finish', async () => {
  for (let seed = 0; seed < 40; seed++) {
    const [first, second] = await Array.fromAsync([1, 2], async (delaySeed) => {
      const random = seedrandom(`${seed} ${delaySeed}`);
      const { statuses, bestDescription, rewriteInputs, history } = await simulateLoop({
        isHit: (description, run) => isSeededHit(seed, description, run),
        rewrite: rewriteThreeTimes,
        async delayEvaluation() {
          while (random() < 0.8) await setImmediate();
        },
      });
      expect(rewriteInputs).toHaveLength(history.length - 1);
      return { statuses, bestDescription };
    });
    expect(first).toEqual(second);
  }
});

test('the winner has a higher true score than the original', async () => {
  const scenario = { badShare: 0.5, errorRate: 0.03, fixRate: 0.3, breakRate: 0.05 };
  const trials = await Array.fromAsync({ length: 30 }, (_, seed) => simulateLoopQuality({ ...scenario, seed }));
  const totalGain = trials.reduce((sum, { winnerScore, originalScore }) => sum + winnerScore - originalScore, 0);
  expect(totalGain / trials.length).toBeGreaterThan(0.25);
});

test('the original stays unless strictly beaten, and held-out passes count before training passes', async () => {
  const tie = await simulateLoop({
    original: 't0 t1 t2',
    isHit: isListedQuery,
    rewrite: (round) => [`t0 t1 t2 ${round}`],
  });
  expect([tie.best.iteration, tie.exitReason, tie.history.length]).toEqual([1, 'max_iterations', 5]);
  const overfit = await simulateLoop({
    original: 't0 h0',
    isHit: isListedQuery,
    rewrite: () => ['t0 t1 t2'],
    maxIterations: 2,
  });
  expect([overfit.bestDescription, overfit.statuses]).toEqual(['t0 h0', [['t0 t1 t2', 'beaten']]]);
});

test('a winner that is no better in training runs on the rest of the held-out set only if it fixes a failure', async () => {
  const rewriteDescription = (round) => [['t0 t1 t2 h0 same', 't0 t1 t2 h0 h1'][round - 1]];
  const { listExecutedQueries, best, history } = await simulateLoop({
    original: 't0 t1 t2 h0',
    isHit: isListedQuery,
    rewrite: rewriteDescription,
  });
  expect([...listExecutedQueries('t0 t1 t2 h0 same')].filter((query) => query[0] === 'h')).toEqual(['h1']);
  expect(history.map(({ iteration, scored }) => scored.iteration === iteration)).toEqual([true, false, true]);
  expect(best.holdout.map(({ query, pass }) => `${query} ${pass}`)).toEqual([
    'h0 true',
    'h1 true',
    'h2 true',
    'h3 true',
  ]);
});

test('the description shown to the rewriter does not depend on the held-out results', async () => {
  const listShownDescriptions = async (isHoldoutHit) => {
    const isHit = (description, run) =>
      run.query[0] === 'h' ? isHoldoutHit(description, run) : isListedQuery(description, run);
    const { rewriteInputs } = await simulateLoop({
      original: 't0',
      isHit,
      rewrite: (round) => [`t0 t1 r${round}`],
      maxIterations: 3,
    });
    return rewriteInputs.map(({ descriptions }) => descriptions.get('s'));
  };
  expect(await listShownDescriptions((description, { query }) => description === 't0' && query === 'h0')).toEqual([
    't0',
    't0 t1 r1',
  ]);
  expect(await listShownDescriptions((description, { query }) => description !== 't0' && query === 'h0')).toEqual([
    't0',
    't0 t1 r1',
  ]);
});

test('a pass that the new runs do not repeat is reported as it is, and is not all_passed', async () => {
  const { exitReason, confirmation } = await simulateLoop({
    original: 't0 t1 t2 h0 h1',
    isHit: (description, run) => isListedQuery(description, run) && !(run.purpose === 'final' && run.query === 'h0'),
  });
  expect([exitReason, confirmation.best.summary.passed]).toEqual(['not_confirmed', 3]);
});

test('a failing query of the final set is not all_passed', async () => {
  const { exitReason, finalSet } = await simulateLoop({
    original: 't0 t1 t2 h0 h1',
    isHit: isListedQuery,
    finalSet: createRows('f', 1, 1),
  });
  expect([exitReason, finalSet.best.summary.passed]).toEqual(['final_set_failed', 1]);
});

test("a candidate that triggers on a competitor's query loses, in training or held out, however much it fixes", async () => {
  for (const [protectedQuery, status] of [
    ['t3', 'dropped'],
    ['h2', 'beaten'],
  ]) {
    const candidate = `t0 t1 t2 h0 h1 ${protectedQuery}`;
    const label = { skill: 's', query: protectedQuery, should_trigger: false, expected_other_skills: ['competitor'] };
    const { bestDescription, statuses } = await simulateLoop({
      isHit: isListedQuery,
      rewrite: () => [candidate],
      collectionLabels: [label],
      maxIterations: 2,
    });
    expect([bestDescription, statuses]).toEqual(['original', [[candidate, status]]]);
  }
});

test('when only misses caused by missing files remain, nothing is rewritten', async () => {
  const missingFilesRun = { outcome: 'miss', miss: 'missing-files', reason: 'looked for files that are not there' };
  const isHit = (description, run) => (run.query === 't0' ? missingFilesRun : isListedQuery(description, run));
  const { exitReason, rewriteInputs } = await simulateLoop({ original: 't1 t2 h0 h1', isHit });
  expect([exitReason, rewriteInputs]).toEqual(['needs_files', []]);
});

test.each([
  ['', /empty/],
  ['THE OLD ONE.', /tried before/],
  ['x'.repeat(1025), /1025 characters/],
  ['Use for <b> tags', /angle brackets/],
  ['Use when asked to "Merge these two scanned invoices".', /copies/],
  ['Use if the build is red since the upgrade of our linter.', /copies/],
  ['請求書をひとつにまとめてください、と言われたら使う', /copies/],
  ['Use to merge pdfs and scanned invoices.', undefined],
])('the candidate %j is rejected with %s', (description, expectedReason) => {
  const training = [
    'merge these two scanned invoices!',
    'merge pdfs',
    'Help: the build is red since the upgrade of our linter and nobody knows why',
    '請求書をひとつにまとめてください',
  ];
  expect(validateCandidate(toDescriptionSet(description), [toDescriptionSet('The old  one.')], training)).toEqual(
    expectedReason && expect.stringMatching(expectedReason),
  );
});

test('held-out queries that a skill quotes are removed, however they are wrapped', () => {
  const body = 'Examples: "Merge these two\n  scanned invoices", or merge pdfs.';
  expect(removeQueries(body, ['merge these two scanned invoices?', 'merge pdfs'])).toBe(
    'Examples: "…", or merge pdfs.',
  );
});
