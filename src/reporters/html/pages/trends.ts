import { redactResult } from '../../../formats/redact.ts';
import type { Trends } from '../../../formats/trends.ts';
import {
  buildTrendCells,
  formatTrendsHeadline,
  formatTrendsScope,
  hasSimulatedSeries,
  listDecliningSeries,
  sortSeries,
  TREND_DEFINITION,
  TREND_HEADERS,
} from '../../messages/trends.ts';
import { renderPage } from '../render-page.ts';
import { buildTrendSection } from '../sections/trend.ts';
import type { Page } from '../views.ts';

export function buildTrendsPage(trends: Trends): Page {
  const series = sortSeries(trends);
  const isSimulated = series.every(({ simulated }) => simulated);
  const isMixed = !isSimulated && hasSimulatedSeries(trends);
  return {
    reportType: 'Trends',
    title: formatTrendsScope(trends),
    summary: {
      severity: listDecliningSeries(trends).length > 0 ? 'warning' : 'neutral',
      headline: formatTrendsHeadline(trends),
      details: [
        'Recall is the share of expected triggers that occurred. Precision is the share of triggers that were expected.',
        ...(isMixed
          ? ['A simulated series comes from a word-matching model, and says nothing about how Claude routes.']
          : []),
      ],
    },
    isSimulated,
    isLive: false,
    notes: trends.notes,
    sections: [
      {
        id: 'scores',
        title: 'Latest scores',
        subtitle: TREND_DEFINITION,
        template: 'table',
        view: { headers: TREND_HEADERS, rows: series.map(buildTrendCells) },
      },
      ...series.map(buildTrendSection),
    ],
  };
}

/** Renders a self-contained page with a chart for each series. */
export function renderTrendsHtml(trends: Trends): string {
  return renderPage(buildTrendsPage(redactResult(trends)));
}
