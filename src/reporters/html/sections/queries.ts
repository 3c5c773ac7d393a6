import type { Replay } from '../../../formats/replay.ts';
import { createReplayFormatter } from '../../messages/replay.ts';
import type { ResultRow } from '../labeled-cases.ts';
import { isFailing } from '../labeled-cases.ts';
import type { Section } from '../views.ts';
import type { GridFilter, GridSpec } from './query-grid.ts';
import { buildQueryGridSection, GRID_HINT } from './query-grid.ts';

export interface ModelResults {
  modelName: string;
  results: ResultRow[];
  replay?: Replay;
}

interface QueriesOptions extends Pick<GridSpec, 'facets' | 'bundledSkills'> {
  disagreementLabel?: string;
  extraFilters?: GridFilter[];
}

const FAILURES_FILTER: GridFilter = {
  label: 'Failures',
  matchesRow: (cells) => cells.some((cell) => cell?.primaryRow.pass === false),
};
const UNDECIDED_FILTER: GridFilter = {
  label: 'No verdict',
  matchesRow: (cells) => cells.some((cell) => cell?.primaryRow.pass === null),
};
const DISAGREEMENT_FILTER: Omit<GridFilter, 'label'> = {
  matchesRow: (cells) => [true, false].every((pass) => cells.some((cell) => cell?.primaryRow.pass === pass)),
};

/** Shows the query grid with one column for each model. */
export function buildQueriesSection(
  models: ModelResults[],
  skillCount = 1,
  { disagreementLabel = 'Models differ', extraFilters = [], ...options }: QueriesOptions = {},
): Section {
  const isComparison = models.length > 1;
  return buildQueryGridSection({
    ...options,
    variant: isComparison ? 'by-model' : 'single-column',
    subtitle: `Failures are listed first. ${GRID_HINT}`,
    columns: models.map(({ modelName, replay }) => ({
      ...(isComparison ? { label: modelName, title: modelName } : { label: 'Correct', title: '' }),
      formatReplay: replay && createReplayFormatter(replay),
    })),
    groups: [{ id: 'query', title: 'All queries', resultsByColumn: models.map(({ results }) => results) }],
    filters: [
      FAILURES_FILTER,
      ...(models.some(({ results }) => results.some(({ pass }) => pass === null)) ? [UNDECIDED_FILTER] : []),
      ...(isComparison ? [{ ...DISAGREEMENT_FILTER, label: disagreementLabel }] : []),
      ...extraFilters,
    ],
    skillCount,
    selectReasonCell: (cells) => cells.find(isFailing),
  });
}
