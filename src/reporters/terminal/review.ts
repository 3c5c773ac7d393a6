import type { ReviewResult } from '../../formats/review.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { colors, formatField, formatUnwrappedField, joinLines } from './layout.ts';

export function formatReviewUrl(url: string): string {
  return joinLines(
    formatUnwrappedField('Review', url),
    colors.dim(formatField('', 'To stop, select Finish on the page, or press Ctrl+C.')),
  );
}

/** `evalArguments` select the reviewed skills and sets for `run-eval`. */
export function formatReview({ files }: ReviewResult, evalArguments: string[]): string {
  return joinLines(
    files.length === 0 && formatField('Saved', 'no changes to eval sets'),
    ...files.map(({ file, added, edited, deleted }) =>
      formatField('Saved', `${file}: ${added} added, ${edited} edited, ${deleted} deleted`),
    ),
    colors.dim(formatUnwrappedField('Next', formatCommand('skill-trigger', 'run-eval', ...evalArguments))),
  );
}
