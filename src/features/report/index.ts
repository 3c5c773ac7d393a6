export { mergeResults } from './merge-results.ts';
export type { TrendsOptions } from './options.ts';
export { readReportContent } from './select-report.ts';
export { readTrends } from './trends.ts';
