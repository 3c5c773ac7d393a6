import { getCaseId, groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { EvaluateOptions, LabeledQuery, RunSource } from '../../runner/evaluate-queries.ts';
import { createQueryResult, evaluateQueries } from '../../runner/evaluate-queries.ts';
import { omitPassingImpliedLabels } from '../../runner/implied-labels.ts';
import type { Arm } from './arms.ts';

/** Spreads positives and negatives evenly, so that a comparison that stops early has measured both. */
function listCaseIdsInRunOrder(queries: LabeledQuery[]): string[] {
  const strata = Map.groupBy(groupByCase(queries), (labels) => labels.some((label) => label.should_trigger));
  return [...strata.values()]
    .flatMap((cases) => cases.map(([label], index) => ({ caseId: getCaseId(label), position: index / cases.length })))
    .sort((a, b) => a.position - b.position)
    .map(({ caseId }) => caseId);
}

function createPrioritizedSource({ runner }: Arm, priority: number): RunSource {
  return {
    getCachedRun: (spec) => runner.getCachedRun(spec),
    executeRun: (spec) => runner.executeRun(spec, { priority }),
  };
}

/**
 * Measures each case in all arms before the next case, and returns the results of each arm. A case that is incomplete in
 * one arm has no verdict in any, so that a limit leaves the arms equally measured. Its runs remain in the cache.
 */
export async function measureArms(arms: Arm[], options: EvaluateOptions): Promise<QueryResult[][]> {
  // A preparation that fails does so before any run consumes tokens.
  for (const { runner, queries } of arms) await runner.prepareCases(queries);
  const labelsByArm = arms.map(({ queries }) => Map.groupBy(queries, getCaseId));
  const isComplete = ({ pass, run_details }: QueryResult) =>
    pass !== null && run_details.length >= options.runsPerQuery;

  async function measureCase(caseId: string, rank: number): Promise<[string, QueryResult[][]]> {
    const resultsByArm = await Promise.all(
      arms.map((arm, index) =>
        evaluateQueries(createPrioritizedSource(arm, -rank), labelsByArm[index]?.get(caseId) ?? [], options),
      ),
    );
    if (resultsByArm.flat().every(isComplete)) return [caseId, resultsByArm];
    const keepErrors = (row: QueryResult) =>
      createQueryResult(
        row,
        row.run_details.filter(({ outcome }) => outcome === 'error'),
        options,
      );
    return [caseId, resultsByArm.map((rows) => rows.map(keepErrors))];
  }

  const caseIds = listCaseIdsInRunOrder(arms.flatMap(({ queries }) => queries));
  const resultsByCase = new Map(await Promise.all(caseIds.map(measureCase)));
  return labelsByArm.map((labelsByCase, index) =>
    omitPassingImpliedLabels([...labelsByCase.keys()].flatMap((caseId) => resultsByCase.get(caseId)?.[index] ?? [])),
  );
}
