export interface Sampling {
  runsPerQuery: number;
  triggerThreshold: number;
  /** Also execute the runs that can no longer change the verdict. */
  allRuns?: boolean;
}

function getRequiredHitCount({ runsPerQuery, triggerThreshold }: Sampling): number {
  // The epsilon absorbs floating-point error: 0.07 * 100 is slightly greater than 7.
  return Math.max(1, Math.ceil(runsPerQuery * triggerThreshold - 1e-9));
}

/** Returns the minimum number of further runs that can decide the verdict, or 0 if it is decided. */
export function countRunsToDecide(hitCount: number, missCount: number, sampling: Sampling): number {
  const requiredHitCount = getRequiredHitCount(sampling);
  const requiredMissCount = sampling.runsPerQuery - requiredHitCount + 1;
  return Math.max(0, Math.min(requiredHitCount - hitCount, requiredMissCount - missCount));
}

/** Returns whether the query triggers the skill, or null while the remaining runs can change that. */
export function getVerdict(hitCount: number, missCount: number, sampling: Sampling): boolean | null {
  return countRunsToDecide(hitCount, missCount, sampling) > 0 ? null : hitCount >= getRequiredHitCount(sampling);
}
