import { groupByCase } from '../formats/eval-case.ts';
import type { QueryResult } from '../formats/evaluation.ts';

/** Creates the row for a case as a whole. Its `skill` is empty, and a hit of any skill under test counts. */
function createCaseRow(result: QueryResult): QueryResult {
  const triggers = result.run_details.filter(({ outcome }) => outcome === 'hit').length;
  return {
    ...result,
    skill: '',
    expected_other_skills: undefined,
    triggers,
    trigger_rate: result.runs > 0 ? triggers / result.runs : null,
  };
}

/**
 * `expected_skill` implies a negative label for every other skill under test. An implied label that passes affects
 * neither precision nor recall, so it gets no row.
 */
export function omitPassingImpliedLabels(results: QueryResult[]): QueryResult[] {
  return groupByCase(results).flatMap((rows) => {
    if (rows.length === 1) return rows;
    const keptRows = rows.filter((row) => !row.expected_other_skills || row.pass === false);
    const undecidedRow = rows.find(({ pass }) => pass === null);
    // Every case keeps at least one row, and an undecided case keeps an undecided row.
    if (undecidedRow && !keptRows.some(({ pass }) => pass === null)) return [...keptRows, createCaseRow(undecidedRow)];
    return keptRows.length > 0 ? keptRows : [createCaseRow(rows[0])];
  });
}
