import { redactResult } from '../../formats/redact.ts';
import type { Trends } from '../../formats/trends.ts';
import {
  buildTrendCells,
  formatPointName,
  formatScoreChanges,
  formatSeriesName,
  formatTrendChange,
  formatTrendsHeadline,
  formatTrendsScope,
  hasSimulatedSeries,
  listTrendEvents,
  sortSeries,
  TREND_DEFINITION,
  TREND_HEADERS,
} from '../messages/trends.ts';
import { buildSimulatedNotice, buildTruncatedTable } from './blocks.ts';
import { escapeMarkdown, formatInlineCode, joinBlocks, MARKDOWN_MARK } from './syntax.ts';

/** Renders the latest scores of each skill, and the latest changes. */
export function renderTrendsMarkdown(rawTrends: Trends): string {
  const trends = redactResult(rawTrends);
  return joinBlocks(
    MARKDOWN_MARK,
    `## Skill triggering: ${formatTrendsScope(trends)}`,
    buildSimulatedNotice(hasSimulatedSeries(trends)),
    `${escapeMarkdown(formatTrendsHeadline(trends))}.`,
    ...buildTruncatedTable(
      TREND_HEADERS,
      sortSeries(trends)
        .map(buildTrendCells)
        .map(([name = '', ...cells]) => [formatInlineCode(name), ...cells]),
    ),
    TREND_DEFINITION,
    ...buildTruncatedTable(
      ['Result', 'Skill', 'Changed', 'Scores'],
      listTrendEvents(trends.series).map((event) => [
        escapeMarkdown(formatPointName(event.point)),
        formatInlineCode(formatSeriesName(event.series)),
        escapeMarkdown(event.point.changes.map(formatTrendChange).join('; ')),
        formatScoreChanges(event),
      ]),
    ),
    trends.notes.map((note) => `- ${escapeMarkdown(note)}`).join('\n'),
  );
}
