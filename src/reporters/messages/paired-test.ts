import type { Difference, PairedTest } from '../../formats/paired-test.ts';
import { formatCount } from '../../util/text/format.ts';

export const PAIRED_TEST_HEADERS = ['Difference (95%)', 'Verdict'];
export const DIFFERENCE_DEFINITION =
  'The difference is in points: the change in the share of runs that match their label, with positives and negatives weighing half each.';

const INCONCLUSIVE_MESSAGES: Record<NonNullable<PairedTest['inconclusive_reason']>, string> = {
  'too-few-queries': 'chance can explain the difference',
  'lower-recall': 'fewer false triggers, but lower recall',
  'more-false-triggers': 'the gain comes with too many false triggers',
  'no-positives': 'add queries that should trigger',
  'no-negatives': 'add queries that should not trigger',
};

function formatPoints(change: number): string {
  const points = Math.round(Math.abs(change) * 100);
  return points === 0 ? '0' : `${change > 0 ? '+' : '-'}${points}`;
}

/** Formats a difference and its interval in percentage points, such as `+20 (+11 to +29)`. */
export function formatDifference(difference: Difference | null): string {
  if (!difference) return 'n/a';
  return `${formatPoints(difference.estimate)} (${difference.interval.map(formatPoints).join(' to ')})`;
}

function formatReversalCounts({ gained, lost }: PairedTest): string {
  return `${formatCount(gained.length, 'query')} gained, ${lost.length} lost`;
}

/** Formats the evidence for a verdict, or what would decide an inconclusive one. */
export function formatVerdictDetail(test: PairedTest): string {
  const { verdict, inconclusive_reason: reason, more_queries: more } = test;
  if (verdict !== 'inconclusive') return formatReversalCounts(test);
  if (!more) return reason ? INCONCLUSIVE_MESSAGES[reason] : 'no query was measured in both states';
  const points = formatCount(Math.round(more.difference * 100), 'point');
  return `about ${formatCount(more.count, 'more query')} would detect ${points}`;
}

/** Such as `better: 7 queries gained, 0 lost`. */
export function formatVerdict(test: PairedTest): string {
  return `${test.verdict}: ${formatVerdictDetail(test)}`;
}

/** Returns one cell for each of `PAIRED_TEST_HEADERS`. They are empty for the reference, which has no test. */
export function buildPairedTestCells(test: PairedTest | undefined): string[] {
  return test ? [formatDifference(test.difference), formatVerdict(test)] : ['', ''];
}
