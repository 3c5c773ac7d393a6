import type { EvalCase } from '../../formats/eval-case.ts';
import { SIMULATED_NOTICE } from '../../util/text/format.ts';
import { formatFinding } from '../messages/check.ts';
import { formatCaseTitle } from '../messages/conversation.ts';
import type { TestSuite } from '../test-cases.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatInlineCode, formatTable } from './syntax.ts';

/** Keeps a summary within the 65,536 characters that GitHub allows in a pull request comment. */
export const MAX_TABLE_ROWS = 25;

/** Formats the first `MAX_TABLE_ROWS` rows and the number of omitted rows. An empty table produces no output. */
export function buildTruncatedTable(headers: string[], rows: string[][]): MarkdownBlock[] {
  const omittedCount = rows.length - MAX_TABLE_ROWS;
  return [
    rows.length > 0 && formatTable(headers, rows.slice(0, MAX_TABLE_ROWS)),
    omittedCount > 0 && `And ${omittedCount} more, in the HTML report.`,
  ];
}

export function buildSimulatedNotice(isSimulated: boolean | undefined): MarkdownBlock {
  return isSimulated && `> ${SIMULATED_NOTICE}`;
}

const MAX_QUERY_LENGTH = 160;

export function formatQueryCell(evalCase: EvalCase): string {
  const { query } = evalCase;
  const truncatedQuery = query.length > MAX_QUERY_LENGTH ? `${query.slice(0, MAX_QUERY_LENGTH)}…` : query;
  return formatInlineCode(formatCaseTitle({ ...evalCase, query: truncatedQuery }));
}

export function buildFailureBlocks({ cases }: TestSuite): MarkdownBlock[] {
  return buildTruncatedTable(
    ['Failing query', 'Reason'],
    cases
      .filter(({ status }) => status !== 'passed')
      .map((testCase) => [
        formatQueryCell(testCase),
        escapeMarkdown(formatFinding({ ...testCase, reason: testCase.message })),
      ]),
  );
}
