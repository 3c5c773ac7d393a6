import { pickCase } from '../formats/eval-case.ts';
import type { Run } from '../formats/evaluation.ts';
import type { Sampling } from '../statistics/sampling.ts';
import type { LabeledQuery, RunSource } from './evaluate-queries.ts';
import { createQueryResult } from './evaluate-queries.ts';
import type { RunPurpose } from './run-spec.ts';

export const SINGLE_RUN: Sampling = { runsPerQuery: 1, triggerThreshold: 1 };

/** Returns whether each sample passed, or undefined if a run could not be completed. A sample is one verdict. */
export async function collectSamples(
  runner: RunSource,
  labels: LabeledQuery[],
  { purpose, sampling, start, end }: { purpose: RunPurpose; sampling: Sampling; start: number; end: number },
): Promise<boolean[] | undefined> {
  const evalCase = pickCase(labels[0] as LabeledQuery);
  const { runsPerQuery } = sampling;
  const runs = await Promise.all(
    Array.from({ length: (end - start) * runsPerQuery }, (_, offset) =>
      runner.executeRun({ evalCase, labels, purpose, repeatIndex: start * runsPerQuery + offset }),
    ),
  );
  if (!runs.every((run): run is Run => run !== undefined && run.outcome !== 'error')) return undefined;
  return Array.from({ length: end - start }, (_, index) => {
    const sampleRuns = runs.slice(index * runsPerQuery, (index + 1) * runsPerQuery);
    return labels.every((label) => createQueryResult(label, sampleRuns, sampling).pass);
  });
}
