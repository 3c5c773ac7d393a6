import type { Summary } from '../../../formats/evaluation.ts';
import type { MetricView, Section, SectionHeading } from '../views.ts';

const METRICS = [
  {
    key: 'precision',
    name: 'Precision',
    definition: 'Of the queries that triggered, the fraction that should trigger',
  },
  { key: 'recall', name: 'Recall', definition: 'Of the queries that should trigger, the fraction that triggered' },
  { key: 'f1', name: 'F1', definition: 'The harmonic mean of precision and recall' },
] as const;

interface ScoreSeries {
  /** Omitted for a single series. */
  label?: string;
  summary: Summary;
}

function buildMetricViews(series: ScoreSeries[]): MetricView[] {
  return METRICS.map(({ key, name, definition }) => ({
    name,
    definition,
    estimates: series.map(({ label, summary }) => ({ label, value: summary[key], interval: summary.intervals[key] })),
  }));
}

/** Shows a card for each metric, with a confidence interval for each series. */
export function buildScoresSection(heading: SectionHeading, series: ScoreSeries[]): Section {
  return { ...heading, template: 'scores', view: { metrics: buildMetricViews(series), isBeforeAndAfter: false } };
}

export function buildBeforeAndAfterSection(heading: SectionHeading, before: Summary, after: Summary): Section {
  const metrics = buildMetricViews([
    { label: 'Before', summary: before },
    { label: 'After', summary: after },
  ]);
  return { ...heading, template: 'scores', view: { metrics, isBeforeAndAfter: true } };
}
