import type { Run } from '../../formats/evaluation.ts';
import type { RunSource } from '../../runner/evaluate-queries.ts';
import { getRunKey } from '../../runner/run-spec.ts';

/** Returns a source that requests each run from `source` once, so that a repeated request is neither paid nor counted again. */
export function shareRuns(source: RunSource): RunSource {
  const runs = new Map<string, Promise<Run | undefined>>();
  return {
    prepareCases: source.prepareCases?.bind(source),
    getCachedRun: (spec) => source.getCachedRun(spec),
    executeRun(spec, scheduling) {
      // A run that its caller can cancel is not shared.
      if (scheduling?.isNeeded) return source.executeRun(spec, scheduling);
      return runs.getOrInsertComputed(getRunKey(spec), () => source.executeRun(spec, scheduling));
    },
  };
}
