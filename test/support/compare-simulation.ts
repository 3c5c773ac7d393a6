import seedrandom from 'seedrandom';
import { computePairedTests } from '../../src/statistics/paired-test.ts';

const RUN_COUNT = 3;
const RATE_RANGES = [
  [0, 0.1],
  [0.1, 0.9],
  [0.9, 1],
];
/** The shares of queries in each of `RATE_RANGES`, from published runs. */
const MIXTURES = { haiku: [0.34, 0.25, 0.41], larger: [0.11, 0.01, 0.88], negatives: [0.99, 0.01, 0] };

const getMeanRate = (mixture) =>
  mixture.reduce((sum, share, index) => sum + (share * (RATE_RANGES[index][0] + RATE_RANGES[index][1])) / 2, 0);

function drawRate([lowShare, middleShare], random) {
  const value = random();
  const [min, max] = RATE_RANGES[value < lowShare ? 0 : value < lowShare + middleShare ? 1 : 2];
  return min + (max - min) * random();
}

/** Creates the fields of a result that the paired test reads. */
export function createRow(query, should_trigger, triggers, runs = RUN_COUNT) {
  return { query, skill: 'pdf', should_trigger, triggers, runs, pass: triggers * 2 > runs === should_trigger };
}

/**
 * Runs `caseCount` seeded comparisons of `queryCount` queries, half of them positive. For `recallGain`, a share of the
 * positives always triggers in the variant. If it is negative, they never do. With `redrawShare`, that share of the
 * queries gets a new rate from the same mixture, so the variant differs on single queries and is equal on average.
 */
export function simulateComparisons(scenario, caseCount) {
  const { mixture = 'haiku', queryCount, variantCount = 1, recallGain = 0, redrawShare = 0, alwaysTriggers } = scenario;
  const random = seedrandom(JSON.stringify(scenario));
  const meanRecall = getMeanRate(MIXTURES[mixture]);
  const changedShare = recallGain > 0 ? recallGain / (1 - meanRecall) : -recallGain / meanRecall;
  if (changedShare > 1) throw new RangeError(`recallGain ${recallGain} is impossible at a recall of ${meanRecall}.`);
  const trueDifference = (alwaysTriggers ? getMeanRate(MIXTURES.negatives) - meanRecall : recallGain) / 2;
  const drawQueryRate = (isPositive) => drawRate(MIXTURES[isPositive ? mixture : 'negatives'], random);
  const measure = (rates) =>
    rates.map((rate, index) => {
      const triggers = Array.from({ length: RUN_COUNT }, () => random() < rate).filter(Boolean).length;
      return createRow(`q${index}`, index % 2 === 0, triggers);
    });
  function changeRate(rate, index) {
    if (alwaysTriggers) return 1;
    if (index % 2 === 0 && random() < changedShare) return Number(recallGain > 0);
    return random() < redrawShare ? drawQueryRate(index % 2 === 0) : rate;
  }

  const counts = { better: 0, worse: 0, different: 0, covered: 0 };
  for (let caseIndex = 0; caseIndex < caseCount; caseIndex++) {
    const rates = Array.from({ length: queryCount }, (_, index) => drawQueryRate(index % 2 === 0));
    const variants = Array.from({ length: variantCount }, () => measure(rates.map(changeRate)));
    const tests = computePairedTests(measure(rates), variants);
    const [low, high] = tests[0].difference.interval;
    counts.better += tests.some(({ verdict }) => verdict === 'better');
    counts.worse += tests.some(({ verdict }) => verdict === 'worse');
    counts.different += tests.some(({ verdict }) => verdict !== 'inconclusive');
    counts.covered += low <= trueDifference && trueDifference <= high;
  }
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, count / caseCount]));
}
