import type { SuggestResult } from '../../formats/suggest.ts';
import { formatCount, formatList } from '../../util/text/format.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { formatUsage } from '../messages/evaluation.ts';
import { colors, formatColumns, formatField, formatUnwrappedField, joinLines, truncateToWidth } from './layout.ts';

const LABEL_COLUMN_WIDTH = 20;

function formatSuggestion({ query, should_trigger }: SuggestResult['added'][number]): string {
  const label = should_trigger ? 'should trigger' : 'should not trigger';
  return colors.dim(label.padEnd(LABEL_COLUMN_WIDTH)) + truncateToWidth(query, LABEL_COLUMN_WIDTH);
}

/** The arguments of the commands that review the new queries and measure them. */
interface NextArguments {
  reviewArguments?: string[];
  evalArguments: string[];
}

function formatNextSteps({ simulated }: SuggestResult, { reviewArguments, evalArguments }: NextArguments): string {
  const notice = simulated
    ? "Simulated: these queries are templates filled with the skill's own sentences, so they do not test it."
    : 'A model wrote and labeled these queries. Review them, and remove any whose label you disagree with.';
  return joinLines(
    reviewArguments && colors.yellow(notice),
    reviewArguments && formatUnwrappedField('Next', formatCommand('skill-trigger', 'review', ...reviewArguments)),
    formatUnwrappedField(
      reviewArguments ? 'Then' : 'Next',
      formatCommand('skill-trigger', 'run-eval', ...evalArguments),
    ),
  );
}

function formatCollection(result: SuggestResult, nextArguments: NextArguments): string {
  const { skills = [], skipped = [], stopped, spend } = result;
  const queryCount = skills.reduce((sum, { added }) => sum + added.length, 0);
  return joinLines(
    '',
    skills.length > 0 &&
      `${formatColumns(
        ['Queries', 'Eval set'],
        skills.map(({ added, file }) => [String(added.length), file]),
      )}\n`,
    formatField(
      'Added',
      skills.length > 0
        ? `${formatCount(queryCount, 'query')} in ${formatCount(skills.length, 'eval set')}`
        : 'nothing. To extend an eval set, pass the directory of its skill.',
    ),
    ...[...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, group]) =>
      formatField(
        'Skipped',
        `${formatList(
          group.map(({ skill_name }) => skill_name),
          3,
        )}: ${reason}`,
      ),
    ),
    formatField('Usage', formatUsage(spend)),
    stopped ? colors.yellow(formatField('Stopped', stopped)) : formatNextSteps(result, nextArguments),
  );
}

export function formatSuggestions(result: SuggestResult, nextArguments: NextArguments): string {
  if (result.skills) return formatCollection(result, nextArguments);
  const { added, kept: existingCount, file, spend } = result;
  const usageLine = formatField('Usage', formatUsage(spend));
  if (added.length === 0) {
    const reason = `nothing: the model returned no query that is new to ${file}. Pass --fresh to request others.`;
    return `${formatField('Added', reason)}\n${usageLine}`;
  }
  const existingNote = existingCount > 0 ? `, which already had ${existingCount}` : '';
  return [
    '',
    ...added.map(formatSuggestion),
    '',
    formatField('Added', `${formatCount(added.length, 'query')} to ${file}${existingNote}`),
    usageLine,
    formatNextSteps(result, nextArguments),
  ].join('\n');
}
