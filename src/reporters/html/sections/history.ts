import { getCaseId } from '../../../formats/eval-case.ts';
import type { ResultRow } from '../labeled-cases.ts';
import { buildLabeledCases, countQueries, isFailing } from '../labeled-cases.ts';
import type { Section } from '../views.ts';
import type { GridCells, GridColumn, GridFilter, GridSpec } from './query-grid.ts';
import { buildQueryGridSection, GRID_HINT } from './query-grid.ts';
import type { ReplayFormatter } from './run-data.ts';

/** The fields of `Iteration` that skill-creator's results also have, and `measured`. */
interface IterationResults {
  iteration: number;
  measured?: boolean;
  train_results: ResultRow[];
  test_results?: ResultRow[] | null;
}

/** For each query set, the confirmation results of the original and the best description, or one list if they are equal. */
type ConfirmationResults = Partial<Record<'train' | 'test' | 'final', ResultRow[][]>>;

interface HistoryOptions extends Partial<Pick<GridSpec, 'skillCount' | 'facets' | 'bundledSkills'>> {
  /** The cases that the original description passes and the best one fails. */
  brokenCaseIds?: Set<string>;
  createFormatter?(iteration: number): ReplayFormatter | undefined;
}

const QUERY_SETS = [
  { id: 'test', title: 'Held-out', getResults: (entry: IterationResults) => entry.test_results ?? undefined },
  { id: 'train', title: 'Training', getResults: (entry: IterationResults) => entry.train_results },
] as const;

const MAX_TICK_LABELS = 12;
const MAX_LABELED_POINTS = 6;

export function buildChartSection(history: IterationResults[], bestIteration: number): Section | undefined {
  if (history.length < 2) return undefined;
  const getX = (index: number) => (index + 0.5) / history.length;
  const series = QUERY_SETS.map(({ id, title, getResults }) => ({
    id,
    title,
    points: history.flatMap((entry, index) => {
      const { passed, total } = countQueries(buildLabeledCases(getResults(entry) ?? []));
      if (entry.measured === false || total === 0) return [];
      return { iteration: entry.iteration, x: getX(index), passRate: passed / total, label: `${passed}/${total}` };
    }),
  }));
  const labelInterval = Math.ceil(history.length / MAX_TICK_LABELS);
  return {
    id: 'chart',
    title: 'Queries passed, by iteration',
    subtitle: 'Iteration 1 is the original. These runs selected the best description, so its scores are biased upward.',
    template: 'chart',
    view: {
      series: series.filter(({ points }) => points.length > 0),
      ticks: history.map(({ iteration, measured }, index) => ({
        iteration,
        x: getX(index),
        isBest: iteration === bestIteration,
        isMeasured: measured !== false,
        isLabeled: index % labelInterval === 0,
      })),
      showPointLabels: history.length <= MAX_LABELED_POINTS,
    },
  };
}

function buildConfirmationColumns(confirmation: ConfirmationResults): GridColumn[] {
  const descriptionCount = Math.max(0, ...Object.values(confirmation).map(({ length }) => length));
  if (descriptionCount === 0) return [];
  const original = { title: 'The original, in confirmation runs', isSeparated: true };
  if (descriptionCount === 1) return [{ ...original, label: 'Retest', isBest: true }];
  return [
    { ...original, label: 'Before' },
    { label: 'After', title: 'The best description, in confirmation runs', isBest: true },
  ];
}

/** Shows the query grid with one column for each measured iteration, followed by the confirmation runs. */
export function buildHistorySection(
  history: IterationResults[],
  bestIteration: number,
  confirmation: ConfirmationResults = {},
  { skillCount = 1, facets, bundledSkills, brokenCaseIds = new Set(), createFormatter }: HistoryOptions = {},
): Section | undefined {
  const measuredIterations = history.filter(({ measured }) => measured !== false);
  if (measuredIterations.length === 0) return undefined;
  const confirmationColumns = buildConfirmationColumns(confirmation);
  const columns: GridColumn[] = [
    ...measuredIterations.map(({ iteration }) => ({
      label: `${iteration}`,
      title: `Iteration ${iteration}`,
      isBest: iteration === bestIteration,
      formatReplay: createFormatter?.(iteration),
    })),
    ...confirmationColumns.map((column) => ({
      ...column,
      formatReplay: createFormatter?.(column.isBest ? bestIteration : 1),
    })),
  ];
  const brokenFilter: GridFilter = {
    label: 'Now failing',
    badge: 'passed before',
    matchesRow: (cells) => cells.some((cell) => cell && brokenCaseIds.has(getCaseId(cell.primaryRow))),
  };
  const finalSet = { id: 'final', title: 'Final set', getResults: () => undefined } as const;
  const findLastBestCell = (cells: GridCells) => cells.findLast((cell, index) => cell && columns[index]?.isBest);
  const confirmationLabels = confirmationColumns.map(({ label }) => `“${label}”`).join(' and ');
  return buildQueryGridSection({
    variant: 'by-iteration',
    subtitle: confirmationLabels
      ? `${GRID_HINT} ${confirmationLabels}: confirmation runs, made after the selection.`
      : GRID_HINT,
    columns,
    groups: [finalSet, ...QUERY_SETS].map(({ id, title, getResults }) => ({
      id,
      title,
      resultsByColumn: [
        ...measuredIterations.map((entry) => getResults(entry)),
        ...confirmationColumns.map((_, index) => confirmation[id]?.[index]),
      ],
    })),
    filters: [
      { label: 'Ever failed', matchesRow: (cells) => cells.some(isFailing) },
      { label: 'Still failing', matchesRow: (cells) => isFailing(findLastBestCell(cells)) },
      ...(brokenCaseIds.size > 0 ? [brokenFilter] : []),
    ],
    facets,
    bundledSkills,
    skillCount,
    selectReasonCell: findLastBestCell,
  });
}
