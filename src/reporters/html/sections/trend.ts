import type { TrendPoint, TrendSeries } from '../../../formats/trends.ts';
import { formatCount, formatPercent } from '../../../util/text/format.ts';
import type { TrendEvent } from '../../messages/trends.ts';
import {
  CHANGE_NAMES,
  formatPointDate,
  formatPointName,
  formatScoreChanges,
  formatSeriesName,
  formatTrendChange,
  getLastPoint,
  listTrendEvents,
} from '../../messages/trends.ts';
import type { TrendView } from '../trend-view.ts';
import type { Section } from '../views.ts';
import { computeWordDiff } from '../word-diff.ts';

const METRICS = [
  { id: 'recall', title: 'Recall' },
  { id: 'precision', title: 'Precision' },
] as const;
const MAX_POINT_MARKERS = 60;
const MAX_LISTED_EVENTS = 20;

function describePoint(point: TrendPoint): string {
  const { recall, precision } = point.summary;
  return `${formatPointName(point)}: recall ${formatPercent(recall)}, precision ${formatPercent(precision)}`;
}

function buildEventView(event: TrendEvent): TrendView['events'][number] {
  const { changes, file } = event.point;
  const descriptionChange = changes.find(({ kind }) => kind === 'description');
  return {
    title: formatPointName(event.point),
    scores: formatScoreChanges(event),
    changes: changes.map(formatTrendChange),
    diff: descriptionChange && computeWordDiff(descriptionChange.before, descriptionChange.after),
    file,
  };
}

/** Results are evenly spaced, because they come in bursts that a time axis would overlap. */
export function buildTrendSection(series: TrendSeries, seriesIndex: number): Section {
  const { points } = series;
  const getX = (index: number) => (index + 0.5) / points.length;
  const lastPoint = getLastPoint(series);
  const events = listTrendEvents([series]);
  const listMarks = (kind: string) =>
    points.flatMap((point, index) =>
      point.changes
        .filter((change) => change.kind === kind)
        .map((change) => ({ x: getX(index), label: `${formatPointName(point)}: ${formatTrendChange(change)}` })),
    );
  return {
    id: `trend-${seriesIndex + 1}`,
    title: formatSeriesName(series),
    subtitle: `${formatCount(points.length, 'result')}. Latest: ${describePoint(lastPoint)}.`,
    template: 'trend',
    view: {
      lines: METRICS.map(({ id, title }) => ({
        id,
        title,
        points: points.flatMap((point, index) => {
          const value = point.summary[id];
          const interval = point.summary.intervals[id];
          return value === null || !interval ? [] : { x: getX(index), value, interval, label: describePoint(point) };
        }),
      })),
      hasPointMarkers: points.length <= MAX_POINT_MARKERS,
      lanes: Object.entries(CHANGE_NAMES)
        .map(([kind, title]) => ({ title, marks: listMarks(kind) }))
        .filter(({ marks }) => marks.length > 0),
      dates: [...new Set([points[0] ?? lastPoint, lastPoint])].map(formatPointDate),
      events: events.slice(0, MAX_LISTED_EVENTS).map(buildEventView),
      eventCount: events.length,
    },
  };
}
