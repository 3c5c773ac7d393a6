import type { Trends } from '../../formats/trends.ts';
import { SIMULATED_NOTICE } from '../../util/text/format.ts';
import type { TrendEvent } from '../messages/trends.ts';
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
import { colors, formatColumns, formatField, joinLines } from './layout.ts';

const MAX_LISTED_SERIES = 40;
const MAX_LISTED_EVENTS = 5;

function formatEvent(event: TrendEvent): string {
  const { series, point } = event;
  return joinLines(
    formatField('Changed', `${formatSeriesName(series)}, ${formatPointName(point)}`),
    formatField('', point.changes.map(formatTrendChange).join('; ')),
    formatField('', formatScoreChanges(event)),
  );
}

function formatOmittedCount(count: number): string | false {
  return count > 0 && colors.dim(`and ${count} more; --verbose lists them`);
}

export function formatTrends(trends: Trends, isVerbose = false): string {
  const events = listTrendEvents(trends.series);
  const listedSeries = sortSeries(trends).slice(0, isVerbose ? undefined : MAX_LISTED_SERIES);
  const listedEvents = events.slice(0, isVerbose ? undefined : MAX_LISTED_EVENTS);
  return joinLines(
    formatColumns(TREND_HEADERS, listedSeries.map(buildTrendCells)),
    formatOmittedCount(trends.series.length - listedSeries.length),
    '',
    ...listedEvents.map(formatEvent),
    formatOmittedCount(events.length - listedEvents.length),
    events.length > 0 && '',
    formatField('Trends', `${formatTrendsScope(trends)}. ${formatTrendsHeadline(trends)}.`),
    formatField('Method', TREND_DEFINITION),
    ...trends.notes.map((note) => formatField('Note', note)),
    hasSimulatedSeries(trends) && colors.yellow(SIMULATED_NOTICE),
  );
}
