import type { Label } from '../../eval-sets/labels.ts';
import { createLabelLookup } from '../../eval-sets/labels.ts';
import type { EvalQuery } from '../../eval-sets/query.ts';
import type { BaselineRow } from '../../formats/baseline.ts';
import type { Finding, FindingKind } from '../../formats/check.ts';
import { getCaseId, groupByCase, pickCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { EvalInput } from '../../session/evaluation.ts';

export const NOT_IN_BASELINE = 'It is not in the baseline.';

/** Current results, compared with the baseline and grouped by case. */
export interface BaselineDiff {
  /** Passed in the baseline and fail now. */
  newFailures: QueryResult[][];
  /** Are not in the baseline, and fail. */
  failingNewQueries: QueryResult[][];
  /** The differences that need no retest. */
  findings: Finding[];
}

/** Returns a function that tells whether a label passed in the baseline, or undefined if it is not in the baseline. */
export function createBaselineLookup(
  rows: BaselineRow[],
): (label: Label & Pick<EvalQuery, 'expected_other_skills'>) => boolean | undefined {
  const findRow = createLabelLookup(rows);
  const caseIds = new Set(rows.map(getCaseId));
  return (label) => {
    const row = findRow(label);
    if (row) return row.should_trigger === label.should_trigger ? row.pass : undefined;
    // An implied label that passed has no row.
    return label.expected_other_skills && caseIds.has(getCaseId(label)) ? true : undefined;
  };
}

/** Creates one finding for several labels of one case. A positive label represents them, if there is one. */
export function createFinding(kind: FindingKind, labels: Label[], reason: string): Finding {
  const label = labels.find(({ should_trigger }) => should_trigger) ?? (labels[0] as Label);
  return { kind, skill: label.skill, ...pickCase(label), should_trigger: label.should_trigger, reason };
}

/** Returns the rows of the baseline that still have a label in `queries`. */
export function selectLabeledRows(rows: BaselineRow[], queries: EvalQuery[]): BaselineRow[] {
  const findLabel = createLabelLookup(queries);
  const caseIds = new Set(queries.map(getCaseId));
  return rows.filter((row) => (row.skill === '' ? caseIds.has(getCaseId(row)) : findLabel(row)));
}

/** The rows of a skill that is now a competitor are not removed: the command only selects fewer skills. */
export function findRemovedQueries(allRows: BaselineRow[], { queries, selection }: EvalInput): Finding[] {
  const competitorNames = new Set(selection.competitors.map(({ listedName }) => listedName));
  const rows = allRows.filter(({ skill }) => !competitorNames.has(skill));
  const removedRows = new Set(rows).difference(new Set(selectLabeledRows(rows, queries)));
  return groupByCase(removedRows).map((labels) =>
    createFinding('removed', labels, 'It is in the baseline, but no longer in the eval set.'),
  );
}

/** Counts, for each skill, the positive labels of `queries` that passed in the baseline. */
export function countBaselineHits(rows: BaselineRow[], queries: EvalQuery[]): Record<string, number> {
  const getBaselinePass = createBaselineLookup(rows);
  const hits = queries.filter((query) => query.should_trigger && getBaselinePass(query));
  return Object.fromEntries(
    [...Map.groupBy(hits, ({ skill }) => skill)].map(([skill, group]) => [skill, group.length]),
  );
}

/** `results` must include the implied labels that pass. */
export function diffAgainstBaseline(rows: BaselineRow[], results: Iterable<QueryResult>): BaselineDiff {
  const getBaselinePass = createBaselineLookup(rows);
  const passingNewIds = new Set<string>();
  const differences: QueryResult[] = [];
  for (const result of results) {
    const baselinePass = getBaselinePass(result);
    if (baselinePass === result.pass) continue;
    // A finding shows the positive or the first label of a case, so further passing negatives are not retained.
    if (baselinePass === undefined && result.pass && !result.should_trigger) {
      if (passingNewIds.has(getCaseId(result))) continue;
      passingNewIds.add(getCaseId(result));
    }
    differences.push(result);
  }
  const selectCases = (baselinePass: boolean | undefined, currentPass: boolean) =>
    groupByCase(
      differences.filter((result) => result.pass === currentPass && getBaselinePass(result) === baselinePass),
    );
  const failingNewQueries = selectCases(undefined, false);
  const failingCaseIds = new Set(failingNewQueries.flat().map(getCaseId));
  return {
    newFailures: selectCases(true, false),
    failingNewQueries,
    findings: [
      ...groupByCase(differences.filter(({ pass }) => pass === null)).map((labels) =>
        createFinding('unmeasured', labels, `It has no verdict: ${labels[0].reason}.`),
      ),
      ...selectCases(false, true).map((labels) =>
        createFinding('improved', labels, 'It failed in the baseline, and passes now.'),
      ),
      ...selectCases(undefined, true)
        .filter(([label]) => !failingCaseIds.has(getCaseId(label)))
        .map((labels) => createFinding('new', labels, `${NOT_IN_BASELINE} It passes.`)),
    ],
  };
}
