import type { Summary } from '../../formats/evaluation.ts';
import { getHostName } from '../../formats/hosts.ts';
import type { TrendChange, TrendPoint, TrendSeries, Trends } from '../../formats/trends.ts';
import { formatCount, formatList, formatPercent } from '../../util/text/format.ts';

export const CHANGE_NAMES: Record<TrendChange['kind'], string> = {
  description: 'description',
  model: 'model',
  cli: 'CLI',
  'eval-set': 'eval set',
  settings: 'settings',
};

export const TREND_HEADERS = ['Skill', 'Results', 'Passed', 'Recall', 'Precision', 'Trend'];
export const TREND_DEFINITION =
  'Scores are those of the latest result, with the change in points since the previous one. Trend is the share of queries that passed. A change can be chance: compare tests it.';

const SPARKLINE_LEVELS = '▁▂▃▄▅▆▇█';
const MAX_SPARKLINE_LENGTH = 16;
const COMMIT_LENGTH = 7;

/** A point at which something changed, and the point before it. */
export interface TrendEvent {
  series: TrendSeries;
  previous: TrendPoint;
  point: TrendPoint;
}

export const getLastPoint = ({ points }: TrendSeries) => points.at(-1) as TrendPoint;

const computePassRate = ({ passed, failed }: Summary) => passed / (passed + failed);

/** The change of the pass rate in the latest result. */
function computeLastDifference({ points }: TrendSeries): number {
  const [previous, last] = points.slice(-2);
  return previous && last ? computePassRate(last.summary) - computePassRate(previous.summary) : 0;
}

/** The largest declines come first. */
export function sortSeries({ series }: Trends): TrendSeries[] {
  const getDecline = (item: TrendSeries) => Math.min(0, computeLastDifference(item));
  return series.toSorted((a, b) => getDecline(a) - getDecline(b));
}

export function listDecliningSeries(trends: Trends): TrendSeries[] {
  return sortSeries(trends).filter((series) => computeLastDifference(series) < 0);
}

export const hasSimulatedSeries = ({ series }: Trends) => series.some(({ simulated }) => simulated);

export function formatSeriesName({ skill, host, model, simulated }: TrendSeries): string {
  const target = [host && getHostName({ host }), model].filter(Boolean).join(' ');
  return `${skill}${target && ` on ${target}`}${simulated ? ' (simulated)' : ''}`;
}

/** Such as `2027-01-05 14:30`, in UTC. */
export const formatPointDate = ({ date }: TrendPoint) => date.slice(0, 16).replace('T', ' ');

export function formatPointName(point: TrendPoint): string {
  return `${formatPointDate(point)} UTC${point.commit ? `, ${point.commit.slice(0, COMMIT_LENGTH)}` : ''}`;
}

export function formatTrendsScope({ series, result_count }: Trends): string {
  return `${formatCount(result_count, 'result')} of ${formatCount(new Set(series.map(({ skill }) => skill)).size, 'skill')}`;
}

export function formatTrendsHeadline(trends: Trends): string {
  if (trends.series.every(({ points }) => points.length === 1)) return 'No skill has more than one result yet';
  const names = listDecliningSeries(trends).map(formatSeriesName);
  return names.length > 0
    ? `The pass rate fell in the latest result of ${formatList(names, 3)}`
    : 'No pass rate fell in the latest results';
}

function formatLastScore({ points }: TrendSeries, metric: 'recall' | 'precision'): string {
  const [last = null, previous = null] = [-1, -2].map((index) => points.at(index)?.summary[metric]);
  const difference = last === null || previous === null ? 0 : Math.round(last * 100) - Math.round(previous * 100);
  return formatPercent(last) + (difference === 0 ? '' : ` (${difference > 0 ? '+' : ''}${difference})`);
}

function formatSparkline({ points }: TrendSeries): string {
  return points
    .slice(-MAX_SPARKLINE_LENGTH)
    .map(({ summary }) => SPARKLINE_LEVELS[Math.round(computePassRate(summary) * (SPARKLINE_LEVELS.length - 1))])
    .join('');
}

/** The cells under `TREND_HEADERS`. */
export function buildTrendCells(series: TrendSeries): string[] {
  const { passed, total } = getLastPoint(series).summary;
  return [
    formatSeriesName(series),
    series.points.length.toLocaleString('en'),
    `${passed}/${total}`,
    formatLastScore(series, 'recall'),
    formatLastScore(series, 'precision'),
    formatSparkline(series),
  ];
}

/** Newest first. */
export function listTrendEvents(seriesList: TrendSeries[]): TrendEvent[] {
  return seriesList
    .flatMap((series) =>
      series.points.flatMap((point, index) => {
        const previous = series.points[index - 1];
        return previous && point.changes.length > 0 ? { series, previous, point } : [];
      }),
    )
    .sort((a, b) => Date.parse(b.point.date) - Date.parse(a.point.date));
}

/** A description is too long for one line, so only its kind is named. */
export function formatTrendChange({ kind, before, after }: TrendChange): string {
  if (kind === 'description') return CHANGE_NAMES[kind];
  if (!before || !after) return `${CHANGE_NAMES[kind]}: ${after ? 'now' : 'no longer'} ${before || after}`;
  return `${CHANGE_NAMES[kind]}: ${before} → ${after}`;
}

export function formatScoreChanges({ previous, point }: TrendEvent): string {
  const formatMetric = (metric: 'recall' | 'precision') =>
    `${metric} ${formatPercent(previous.summary[metric])} → ${formatPercent(point.summary[metric])}`;
  return `${formatMetric('recall')}, ${formatMetric('precision')}`;
}
