import type { BeforeAndAfter, LoopResult } from '../../formats/loop.ts';
import { getLastResults } from '../../formats/select.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { formatCaseTitle } from '../messages/conversation.ts';
import {
  describeWorseScores,
  formatBiasNotice,
  formatExitReason,
  getConfirmationSetName,
  listChangedSkills,
} from '../messages/loop.ts';
import {
  buildMatrixChangeRows,
  formatScoreDifference,
  listBrokenQueries,
  listDroppedCandidates,
  MATRIX_CHANGE_HEADERS,
} from '../messages/loop-changes.ts';
import { formatFooter, formatResultTable, formatSummary } from './evaluation.ts';
import { colors, formatColumns, formatField, joinLines, LABEL_WIDTH, wrapToLines } from './layout.ts';
import { formatRoutingRule } from './routing-rule.ts';

const MAX_LISTED_BROKEN_QUERIES = 10;

function formatBeforeAndAfter(label: string, result: LoopResult, scores: BeforeAndAfter): string {
  const { original, best, stored } = scores;
  const isChanged = listChangedSkills(result).length > 0;
  const bestSummary = formatSummary(best.summary);
  return formatField(
    label,
    joinLines(
      isChanged ? `before ${formatSummary(original.summary)}\nafter  ${bestSummary}` : bestSummary,
      stored && `in SKILL.md: ${formatSummary(stored.summary)}`,
      formatScoreDifference(result, scores),
    ),
  );
}

function formatBrokenQueries(result: LoopResult): string | false {
  const rows = listBrokenQueries(result);
  const omittedCount = rows.length - MAX_LISTED_BROKEN_QUERIES;
  const lines = rows
    .slice(0, MAX_LISTED_BROKEN_QUERIES)
    .flatMap((row) => [...wrapToLines(formatCaseTitle(row), LABEL_WIDTH, 3), row.evidence]);
  if (omittedCount > 0) lines.push(`and ${omittedCount} more in the HTML report`);
  return rows.length > 0 && colors.yellow(formatField('Now failing', lines.join('\n')));
}

function formatDroppedCandidates(result: LoopResult): string | false {
  const lines = listDroppedCandidates(result).map(
    ({ name, fate, reason }) => `${name} ${fate}: ${toSingleLine(reason)}`,
  );
  return lines.length > 0 && `${formatField('Candidates', lines.join('\n'))}\n`;
}

/** `storedDescriptions` has the descriptions in SKILL.md, which `--description` may have overridden in `result`. */
export function formatLoop(
  result: LoopResult,
  storedDescriptions: ReadonlyMap<string, string>,
  verbose: boolean,
): string {
  const { skills, confirmation, final_set, history } = result;
  const matrixRows = buildMatrixChangeRows(result);
  const changedSkills = listChangedSkills(result, storedDescriptions);
  const rows = getLastResults(result).filter(({ pass }) => verbose || !pass);
  const isWorse = describeWorseScores(result).length > 0;
  return joinLines(
    rows.length > 0 && `\n${formatResultTable(rows, verbose, skills !== undefined)}`,
    '',
    formatDroppedCandidates(result),
    changedSkills.length === 0 &&
      history.length > 1 &&
      formatField('Description', 'No candidate scored higher than the original.'),
    ...changedSkills.map(({ name, original_description, best_description }) =>
      joinLines(
        skills !== undefined && formatField('Skill', name),
        colors.red(formatField('-', original_description)),
        colors.green(formatField('+', best_description)),
        '',
      ),
    ),
    matrixRows.length > 0 && `${formatColumns(MATRIX_CHANGE_HEADERS, matrixRows)}\n`,
    formatBrokenQueries(result),
    confirmation && formatBeforeAndAfter(getConfirmationSetName(result), result, confirmation),
    confirmation && colors.dim(formatField('', formatBiasNotice(result))),
    final_set && formatBeforeAndAfter('Final set', result, final_set),
    isWorse && colors.yellow(formatField('', 'In these runs the selected description scored lower than the original.')),
    result.routing_rule && formatRoutingRule(result.routing_rule),
    formatField('Exit reason', `${result.exit_reason}. ${formatExitReason(result)}`),
    formatFooter(result.spend, result.stamp.simulated, result.stopped),
  );
}
