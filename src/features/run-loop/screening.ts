import type { QueryResult } from '../../formats/evaluation.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import type { Sampling } from '../../statistics/sampling.ts';
import { startInBackground } from './background.ts';
import type { DescriptionSet } from './candidates.ts';
import type { OptimizerServices } from './services.ts';

/** The queries that a candidate must fix at least one of. */
export interface Screening {
  failures: QueryResult[];
  runsPerQuery: number;
}

export function createScreening(results: QueryResult[], runsPerQuery: number): Screening {
  return { failures: results.filter(({ pass }) => !pass), runsPerQuery };
}

export function countScreeningRuns({ runsPerQuery, allRuns }: Sampling): number {
  return allRuns ? runsPerQuery : Math.ceil(runsPerQuery / 3);
}

/**
 * Makes the first runs of each failing query. Most candidates fix nothing, and need no further run. As soon as one query
 * passes, all get their full verdicts.
 */
export async function screenCandidate(
  services: OptimizerServices,
  descriptions: DescriptionSet,
  { failures, runsPerQuery }: Screening,
): Promise<QueryResult[]> {
  const purpose = RUN_PURPOSE.selection;
  let verdicts: Promise<QueryResult[]> | undefined;
  const onResult = ({ pass }: QueryResult) => {
    if (pass) verdicts ??= startInBackground(services.evaluate(descriptions, failures, { purpose }));
  };
  const results = await services.evaluate(descriptions, failures, { purpose, runsPerQuery, onResult });
  return verdicts ?? results;
}
