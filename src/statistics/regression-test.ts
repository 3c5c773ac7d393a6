import type { Finding } from '../formats/check.ts';

/** Whether each retest run passed, with the baseline's state (`old`) and with the current state (`new`). */
export type Pairs = NonNullable<Finding['pairs']>;

export type Classification =
  | { kind: 'regression' | 'drift' | 'flaky'; pairs: Pairs }
  /** The test continues once each side has this many runs. */
  | { kind: 'undecided'; requiredRunCounts: Record<keyof Pairs, number> };

const ALPHA = 0.005;
const MAX_PAIR_COUNT = 40;
/** From this many pairs on, the test stops if the pass rates differ by less than `MIN_PASS_RATE_GAP`. */
const MIN_PAIR_COUNT = 5;
const MIN_PASS_RATE_GAP = 0.15;
const DRIFT_RUN_COUNT = 10;
const MAX_DRIFT_PASS_COUNT = 1;
/** Pairs run in batches for speed, but are tested one at a time. */
const BATCH_SIZE = 5;

/** A query is confirmed if it passes this many further runs before its second failure. */
const CONFIRMATION_PASS_COUNT = 4;
const MAX_CONFIRMATION_FAILURE_COUNT = 1;
/** A confirmed query has collapsed if it passes at most `slope * runCount - offset` runs. */
const COLLAPSE_BOUNDARY = { slope: 0.27, offset: 4.2, maxRunCount: 70 };

export const countTrue = (values: boolean[]) => values.filter(Boolean).length;

function computeBinomialCoefficient(n: number, k: number): number {
  let coefficient = 1;
  for (let i = 1; i <= k; i++) coefficient = (coefficient * (n - k + i)) / i;
  return coefficient;
}

/** One-sided Fisher's exact test that the first sample has the higher pass rate. Each sample has `runCount` runs. */
export function computeFisherPValue(firstPassCount: number, secondPassCount: number, runCount: number): number {
  const total = firstPassCount + secondPassCount;
  let tableCount = 0;
  for (let passCount = firstPassCount; passCount <= Math.min(runCount, total); passCount++)
    tableCount +=
      computeBinomialCoefficient(runCount, passCount) * computeBinomialCoefficient(runCount, total - passCount);
  return tableCount / computeBinomialCoefficient(2 * runCount, total);
}

/** One-sided binomial test that the pass rate is below one half. */
export function computeBinomialPValue(passCount: number, runCount: number): number {
  let sequenceCount = 0;
  for (let count = 0; count <= passCount; count++) sequenceCount += computeBinomialCoefficient(runCount, count);
  return sequenceCount / 2 ** runCount;
}

/** Returns the minimum number of further runs that can confirm a passing query, or the decision. */
export function getConfirmationStep(passes: boolean[]): number | 'confirmed' | 'unstable' {
  const passCount = countTrue(passes);
  if (passes.length - passCount > MAX_CONFIRMATION_FAILURE_COUNT) return 'unstable';
  return passCount >= CONFIRMATION_PASS_COUNT ? 'confirmed' : CONFIRMATION_PASS_COUNT - passCount;
}

/** What has changed since the baseline, for one query. */
export interface ChangeEvidence {
  /** Whether the `old` and the `new` runs have different inputs. */
  hasChanges: boolean;
  /** Whether both have the current content of a changed file, and the baseline confirmed the query with its old content. */
  isHashOnly?: boolean;
}

/**
 * Without the old state, the only evidence of a regression is a pass rate that a confirmed query is unlikely to have.
 * Returns the decision, or the number of runs that the test needs to continue.
 */
function classifyCollapse({ old }: Pairs): { kind: 'regression' | 'flaky'; runCount: number } | number {
  const { slope, offset, maxRunCount } = COLLAPSE_BOUNDARY;
  const maxPassCount = slope * maxRunCount - offset;
  let passCount = 0;
  for (const [index, isPass] of old.entries()) {
    passCount += Number(isPass);
    const runCount = index + 1;
    if (passCount <= slope * runCount - offset) return { kind: 'regression', runCount };
    if (passCount > Math.min(maxPassCount, slope * runCount + offset) || runCount === maxRunCount)
      return { kind: 'flaky', runCount };
  }
  return Math.min(maxRunCount, old.length + BATCH_SIZE);
}

/**
 * Classifies a query that passed in the baseline and fails now. `newFailureCount` is the number of such queries, for the
 * Bonferroni correction. Without a change there can be no regression, so only drift is tested.
 */
export function classifyFailure(
  pairs: Pairs,
  newFailureCount: number,
  { hasChanges, isHashOnly }: ChangeEvidence,
): Classification {
  const slicePairs = (oldCount: number, newCount: number) => ({
    old: pairs.old.slice(0, oldCount),
    new: pairs.new.slice(0, newCount),
  });
  let pairCount = 0;
  while (hasChanges && pairCount < MAX_PAIR_COUNT) {
    if (pairCount >= Math.min(pairs.old.length, pairs.new.length))
      return { kind: 'undecided', requiredRunCounts: { old: pairCount + BATCH_SIZE, new: pairCount + BATCH_SIZE } };
    pairCount += 1;
    const testedPairs = slicePairs(pairCount, pairCount);
    const [oldPassCount, newPassCount] = [countTrue(testedPairs.old), countTrue(testedPairs.new)];
    if (computeFisherPValue(oldPassCount, newPassCount, pairCount) <= ALPHA / newFailureCount)
      return { kind: 'regression', pairs: testedPairs };
    if (pairCount >= MIN_PAIR_COUNT && (oldPassCount - newPassCount) / pairCount < MIN_PASS_RATE_GAP) break;
  }
  if (isHashOnly) {
    const step = classifyCollapse(pairs);
    return typeof step === 'number'
      ? { kind: 'undecided', requiredRunCounts: { old: step, new: pairCount } }
      : { kind: step.kind, pairs: slicePairs(Math.max(step.runCount, pairCount), pairCount) };
  }
  for (let oldCount = pairCount; ; oldCount++) {
    if (countTrue(pairs.old.slice(0, Math.min(oldCount, DRIFT_RUN_COUNT))) > MAX_DRIFT_PASS_COUNT)
      return { kind: 'flaky', pairs: slicePairs(oldCount, pairCount) };
    if (oldCount >= DRIFT_RUN_COUNT) return { kind: 'drift', pairs: slicePairs(oldCount, pairCount) };
    if (oldCount >= pairs.old.length)
      return {
        kind: 'undecided',
        requiredRunCounts: { old: Math.min(DRIFT_RUN_COUNT, oldCount + BATCH_SIZE), new: pairCount },
      };
  }
}
