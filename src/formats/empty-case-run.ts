// Separate from `release.ts`, so that loading a host adapter does not build the release schemas.
import type { CaseRun } from './release.ts';

/** Creates a run that has only a verdict. */
export function createEmptyCaseRun(passed: boolean | null, reason?: string): CaseRun {
  return { passed, reason, graders: [], reply: '', trail: [], tool_calls: 0, tool_errors: 0 };
}
