import { groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { QueryCounts } from './views.ts';

/** The results of skill-creator have only the required fields. */
export type ResultRow = Pick<QueryResult, 'query' | 'should_trigger' | 'triggers' | 'runs' | 'pass'> &
  Partial<QueryResult>;

/** One case, with a row for each skill that labels it. All of the rows share the same runs. */
export interface LabeledCase {
  /** The row that represents the case: a failure, otherwise an error, otherwise the skill that should trigger. */
  primaryRow: ResultRow;
  rows: ResultRow[];
}

function getRowPriority({ pass, should_trigger }: ResultRow): number {
  return (pass === false ? 4 : pass === null ? 2 : 0) + Number(should_trigger);
}

export function buildLabeledCases(results: ResultRow[]): LabeledCase[] {
  return groupByCase(results).map((rows) => ({
    primaryRow: rows.reduce((primary, row) => (getRowPriority(row) > getRowPriority(primary) ? row : primary)),
    rows,
  }));
}

export function listExpectedSkills({ rows }: LabeledCase): string[] {
  return rows.filter(({ should_trigger }) => should_trigger).map(({ skill = '' }) => skill);
}

/** A case without a verdict counts as failing. */
export function isFailing(labeledCase: LabeledCase | undefined): boolean {
  return labeledCase !== undefined && labeledCase.primaryRow.pass !== true;
}

export function countQueries(cases: LabeledCase[]): QueryCounts {
  const countVerdict = (pass: boolean) => cases.filter(({ primaryRow }) => primaryRow.pass === pass).length;
  return { passed: countVerdict(true), failed: countVerdict(false), total: cases.length };
}
