import { mean, studentt, sum } from 'jstat';
import type { Difference } from '../formats/paired-test.ts';
import { Z_95 } from './scores.ts';

export const ALPHA = 0.05;

/** The change of each case, from -1 to 1, by case id. A case can be in several strata. */
export type Stratum = Map<string, number>;

export interface MeanDifference {
  difference: Difference;
  /** The squared standard error of the estimate. */
  variance: number;
}

const clampChange = (value: number) => Math.max(-1, Math.min(1, value));

/**
 * A paired t-test of the unweighted mean of the strata's means, with the case as the cluster and Satterthwaite's degrees
 * of freedom. Returns undefined without a case.
 */
export function testMeanDifference(allStrata: Stratum[]): MeanDifference | undefined {
  const strata = allStrata.filter(({ size }) => size > 0);
  if (strata.length === 0) return undefined;
  const residualByCase = new Map<string, number>();
  const summaries = strata.map((changes) => {
    const stratumMean = mean([...changes.values()]);
    const degreesOfFreedom = Math.max(1, changes.size - 1);
    const scale = 1 / (strata.length * Math.sqrt(changes.size * degreesOfFreedom));
    let variance = 0;
    for (const [caseId, change] of changes) {
      // One case has no sample variance, so its own change is the residual.
      const residual = scale * (changes.size > 1 ? change - stratumMean : change);
      residualByCase.set(caseId, (residualByCase.get(caseId) ?? 0) + residual);
      variance += residual ** 2;
    }
    return { stratumMean, degreesOfFreedom, variance };
  });
  const estimate = mean(summaries.map(({ stratumMean }) => stratumMean));
  const sampleVariance = sum([...residualByCase.values()].map((residual) => residual ** 2));
  // A sample in which all cases change equally has no variance. The floor is that of one case that reverses.
  const caseWeight = mean(strata.map(({ size }) => 1 / size)) / strata.length;
  const variance = Math.max(sampleVariance, caseWeight ** 2);
  const degreesOfFreedom =
    sampleVariance > 1e-12
      ? sum(summaries.map((summary) => summary.variance)) ** 2 /
        sum(summaries.map((summary) => summary.variance ** 2 / summary.degreesOfFreedom))
      : Math.max(1, residualByCase.size - strata.length);
  const pValue = Math.min(1, 2 * studentt.cdf(-Math.abs(estimate) / Math.sqrt(variance), degreesOfFreedom));

  // Few cases change, so a t interval is too narrow away from zero. Wilson's bound for an event that was never observed
  // is added there. The bound towards zero of a significant estimate stays, so that the interval agrees with the test.
  const quantile = studentt.inv(1 - ALPHA / 2, degreesOfFreedom);
  const margin = quantile * Math.sqrt(variance);
  const unobservedRate = Z_95 ** 2 / (1 / caseWeight + Z_95 ** 2);
  const wideMargin = Math.max(margin, Math.hypot(quantile * Math.sqrt(sampleVariance), unobservedRate));
  const interval: Difference['interval'] = [
    clampChange(estimate - (estimate > margin ? margin : wideMargin)),
    clampChange(estimate + (estimate < -margin ? margin : wideMargin)),
  ];
  return { difference: { estimate: clampChange(estimate), interval, p_value: pValue }, variance };
}

/** Applies Holm's step-down correction. The result has the order of `pValues`. */
export function adjustPValues(pValues: number[]): number[] {
  const sortedValues = pValues.toSorted((a, b) => a - b);
  const scaledValues = sortedValues.map((value, rank) => value * (pValues.length - rank));
  return pValues.map((value) => Math.min(1, Math.max(...scaledValues.slice(0, sortedValues.indexOf(value) + 1))));
}
