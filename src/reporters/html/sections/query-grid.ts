import { getCaseId } from '../../../formats/eval-case.ts';
import { getPredictedSkill } from '../../../statistics/confusion-matrix.ts';
import { hashJson } from '../../../util/hash.ts';
import { formatList } from '../../../util/text/format.ts';
import { formatCaseTitle } from '../../messages/conversation.ts';
import { formatExpectation } from '../../messages/evaluation.ts';
import type { FacetsByCase } from '../facets.ts';
import type { LabeledCase, ResultRow } from '../labeled-cases.ts';
import { buildLabeledCases, countQueries, isFailing, listExpectedSkills } from '../labeled-cases.ts';
import type { QueryGridView, QueryRowView, Section } from '../views.ts';
import type { GridRow, ReplayFormatter } from './run-data.ts';
import { buildRunData } from './run-data.ts';

export const GRID_HINT = 'Each cell shows the correct runs out of all runs. Select a cell to see them.';

/** The results of one case, with one element for each column. */
export type GridCells = (LabeledCase | undefined)[];

export interface GridColumn {
  label: string;
  /** The full name, for the tooltip and the run dialog. */
  title: string;
  /** The column contains results of the selected description. */
  isBest?: boolean;
  /** A border separates the column from the previous one. */
  isSeparated?: boolean;
  formatReplay?: ReplayFormatter;
}

export interface GridGroup {
  id: string;
  title: string;
  resultsByColumn: (ResultRow[] | undefined)[];
}

export interface GridFilter {
  label: string;
  /** Marks the matching rows. Except in a loop, they are also listed first. */
  badge?: string;
  matchesRow(cells: GridCells): boolean;
}

export interface GridSpec {
  variant: QueryGridView['variant'];
  subtitle: string;
  columns: GridColumn[];
  groups: GridGroup[];
  filters: GridFilter[];
  facets?: FacetsByCase;
  bundledSkills?: string[];
  /** The number of skills under test. With more than one, each row names its skills. */
  skillCount: number;
  /** Selects the cell whose failure reason is shown below the query. */
  selectReasonCell(cells: GridCells): LabeledCase | undefined;
}

function formatCaseExpectation(labeledCase: LabeledCase, skillCount: number): string {
  const { primaryRow, rows } = labeledCase;
  if (skillCount === 1) return formatExpectation(primaryRow.should_trigger);
  const expectedSkills = listExpectedSkills(labeledCase);
  if (expectedSkills.length > 0) return `should trigger ${formatList(expectedSkills)}`;
  const excludesAllSkills = rows.length === skillCount || !primaryRow.skill;
  return `should not trigger ${excludesAllSkills ? 'any skill' : formatList(rows.map(({ skill = '' }) => skill))}`;
}

function formatCaseReason(labeledCase: LabeledCase, skillCount: number): string | undefined {
  const { skill, pass, should_trigger, reason } = labeledCase.primaryRow;
  if (pass) return formatPassReason(labeledCase, skillCount);
  const isFalsePositive = pass === false && !should_trigger;
  return skillCount > 1 && skill && isFalsePositive ? `\`${skill}\` ${reason ?? 'triggered'}` : reason;
}

/** Names the skill that triggered for a query that passed. With one skill under test, only another skill is news. */
function formatPassReason({ primaryRow: { run_details, skill } }: LabeledCase, skillCount: number): string | undefined {
  const predictedSkill = run_details && getPredictedSkill({ run_details });
  if (!run_details || (skillCount === 1 && (predictedSkill ?? skill) === skill)) return undefined;
  return predictedSkill ? `\`${predictedSkill}\` triggered` : 'no skill triggered';
}

function markBundledSkills(text: string, bundledSkills: string[]): string {
  return text.replace(/`([^`]+)`/g, (span, name) => (bundledSkills.includes(name) ? `${span} (bundled)` : span));
}

function buildGridRows(groupId: string, casesByColumn: LabeledCase[][]): GridRow[] {
  const rows = new Map<string, GridRow>();
  for (const [columnIndex, cases] of casesByColumn.entries()) {
    for (const cell of cases) {
      const row = rows.getOrInsertComputed(getCaseId(cell.primaryRow), (caseId) => ({
        id: `${groupId}-${hashJson(caseId).slice(0, 12)}`,
        firstCell: cell,
        cells: casesByColumn.map(() => undefined),
      }));
      row.cells[columnIndex] = cell;
    }
  }
  return [...rows.values()];
}

const shouldTrigger = ({ firstCell }: GridRow) => firstCell.rows.some(({ should_trigger }) => should_trigger);
const countFailures = ({ cells }: GridRow) => cells.filter((cell) => cell?.primaryRow.pass === false).length;

function compareByExpectation(a: GridRow, b: GridRow): number {
  return Number(shouldTrigger(b)) - Number(shouldTrigger(a));
}

function compareByFailures(a: GridRow, b: GridRow): number {
  return (
    countFailures(b) - countFailures(a) ||
    Number(b.cells.some(isFailing)) - Number(a.cells.some(isFailing)) ||
    compareByExpectation(a, b)
  );
}

function buildCellView({
  primaryRow: { pass, should_trigger, triggers, runs },
}: LabeledCase): QueryRowView['cells'][number] {
  return {
    status: pass === null ? 'inconclusive' : pass ? 'passed' : 'failed',
    correctCount: should_trigger ? triggers : runs - triggers,
    runCount: runs,
  };
}

function listBadges({ cells }: GridRow, filters: GridFilter[]): string[] {
  return filters.flatMap(({ badge, matchesRow }) => (badge && matchesRow(cells) ? badge : []));
}

function buildRowView(row: GridRow, spec: GridSpec): QueryRowView {
  const { filters, facets, bundledSkills = [], skillCount } = spec;
  const reasonCell = spec.selectReasonCell(row.cells) ?? row.firstCell;
  const reason = formatCaseReason(reasonCell, skillCount);
  const { pass } = reasonCell.primaryRow;
  return {
    id: row.id,
    query: formatCaseTitle(row.firstCell.primaryRow),
    shouldTrigger: shouldTrigger(row),
    expectation: formatCaseExpectation(row.firstCell, skillCount),
    reason: reason && markBundledSkills(reason, bundledSkills),
    reasonSeverity: pass === null ? 'warning' : pass ? 'neutral' : 'failure',
    badges: listBadges(row, filters),
    facets: [...(facets?.get(getCaseId(row.firstCell.primaryRow)) ?? [])],
    filterIndexes: filters.flatMap(({ matchesRow }, index) => (matchesRow(row.cells) ? index : [])),
    cells: row.cells.map((cell) => cell && buildCellView(cell)),
  };
}

/** Shows a row for each query and a column for each model or iteration. */
export function buildQueryGridSection(spec: GridSpec): Section {
  const { variant, subtitle, columns, filters, skillCount } = spec;
  // The order of a loop's rows does not depend on their results, so that they do not move on a live page.
  const compareRows =
    variant === 'by-iteration'
      ? compareByExpectation
      : (a: GridRow, b: GridRow) =>
          listBadges(b, filters).length - listBadges(a, filters).length || compareByFailures(a, b);
  const groups = spec.groups
    .map(({ id, title, resultsByColumn }) => {
      const casesByColumn = resultsByColumn.map((results) => buildLabeledCases(results ?? []));
      const rows = buildGridRows(id, casesByColumn).sort(compareRows);
      return { title, rows, countsByColumn: casesByColumn.map(countQueries) };
    })
    .filter(({ rows }) => rows.length > 0);
  const allRows = groups.flatMap(({ rows }) => rows);
  return {
    id: 'queries',
    title: 'Queries',
    subtitle: columns.some(({ formatReplay }) => formatReplay)
      ? `${subtitle} A failed cell also has its replay command.`
      : subtitle,
    template: 'query-grid',
    view: {
      variant,
      columns: columns.map(({ label, title, isBest, isSeparated }) => ({
        label,
        title,
        className: [isBest && 'best', isSeparated && 'separated'].filter(Boolean).join(' '),
      })),
      groups: groups.map((group) => ({ ...group, rows: group.rows.map((row) => buildRowView(row, spec)) })),
      rowCount: allRows.length,
      filters: filters.map(({ label, matchesRow }) => ({
        label,
        rowCount: allRows.filter(({ cells }) => matchesRow(cells)).length,
      })),
      runData: buildRunData(allRows, skillCount, columns),
    },
  };
}
