import seedrandom from 'seedrandom';
import { optimizeDescriptions } from '../../src/features/run-loop/optimizer.ts';
import { evaluateQueries } from '../../src/runner/evaluate-queries.ts';
import { createSimulatedRunner } from './simulated-runner.ts';

const TOPIC_COUNT = 10;
const QUERY_COUNT = 20;
const SAMPLING = { runsPerQuery: 3, triggerThreshold: 0.5 };

/**
 * Optimizes one description on 12 training and 8 held-out queries, each from a random one of 10 topics. A description is
 * a pass probability for each topic: `1 - errorRate` if it is good there, and `errorRate` otherwise. A candidate inherits
 * from the description that the rewriter is shown. It fixes a topic with a visible failure with the probability
 * `fixRate`, any other bad topic with a third of that, and breaks a good one with `breakRate`. The true score is the
 * mean pass probability over all topics.
 */
export async function simulateLoopQuality(
  { seed, badShare, errorRate, fixRate, breakRate },
  optimize = optimizeDescriptions,
) {
  const random = seedrandom(`setup ${seed}`);
  const goodTopics = new Map([['original', Array.from({ length: TOPIC_COUNT }, () => random() >= badShare)]]);
  const labels = Array.from({ length: QUERY_COUNT }, (_, index) => ({
    skill: 's',
    query: `${Math.floor(random() * TOPIC_COUNT)}/${index}`,
    should_trigger: index % 2 === 0,
  }));
  const getTopic = ({ query }) => Number.parseInt(query, 10);
  const getPassRate = (isGood) => (isGood ? 1 - errorRate : errorRate);
  const runRandom = seedrandom(`runs ${seed}`);
  const runners = new Map();
  const getRunner = (description) =>
    runners.getOrInsertComputed(description, () =>
      createSimulatedRunner(({ labels: [label] }) => {
        const isPass = runRandom() < getPassRate(goodTopics.get(description)[getTopic(label)]);
        return isPass === label.should_trigger && 's';
      }),
    );
  function createCandidate({ descriptions, results }) {
    const failingTopics = new Set(results.filter(({ pass }) => !pass).map(getTopic));
    const mutateTopic = (isGood, topic) =>
      isGood ? random() >= breakRate : random() < fixRate / (failingTopics.has(topic) ? 1 : 3);
    const description = `candidate ${String(goodTopics.size).padStart(2, '0')}`;
    goodTopics.set(description, goodTopics.get(descriptions.get('s')).map(mutateTopic));
    return new Map([['s', description]]);
  }
  const services = {
    evaluate: (descriptions, queries, options) =>
      evaluateQueries(getRunner(descriptions.get('s')), queries, { ...SAMPLING, ...options }),
    rewrite: async (input) => [input, input, input].map(createCandidate),
    review: async () => [],
    checkTruncation: async () => undefined,
  };
  const input = { original: new Map([['s', 'original']]), finalSet: [], collectionLabels: [], maxIterations: 5, seed };
  const steps = await Array.fromAsync(
    optimize(services, { ...input, train: labels.slice(0, 12), holdout: labels.slice(12) }),
  );
  const computeTrueScore = (description) =>
    goodTopics.get(description).reduce((sum, isGood) => sum + getPassRate(isGood), 0) / TOPIC_COUNT;
  return {
    originalScore: computeTrueScore('original'),
    winnerScore: computeTrueScore(steps.at(-1).best.descriptions.get('s')),
    runCount: runners.values().reduce((sum, { runs }) => sum + runs.size, 0),
  };
}
