import type { BeforeAndAfter, LoopResult } from '../../formats/loop.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { buildScoreCells, SCORE_HEADERS } from '../messages/evaluation.ts';
import { formatBiasNotice, formatExitReason, getConfirmationSetName, listLoopSkills } from '../messages/loop.ts';
import {
  buildMatrixChangeRows,
  formatScoreDifference,
  listBrokenQueries,
  listDroppedCandidates,
  MATRIX_CHANGE_HEADERS,
} from '../messages/loop-changes.ts';
import { getRoutingRuleHint } from '../messages/routing-rule.ts';
import { buildTestSuites } from '../test-cases.ts';
import { buildFailureBlocks, buildSimulatedNotice, buildTruncatedTable, formatQueryCell } from './blocks.ts';
import { buildRoutingRuleBlocks } from './routing-rule.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatCodeBlock, formatInlineCode, formatTable } from './syntax.ts';

function buildScoreBlocks(title: string, result: LoopResult, scores: BeforeAndAfter | undefined): MarkdownBlock[] {
  if (!scores) return [];
  const rows = [
    ['Before', ...buildScoreCells(scores.original.summary)],
    ['After', ...buildScoreCells(scores.best.summary)],
  ];
  return [formatTable([title, ...SCORE_HEADERS], rows), formatScoreDifference(result, scores)];
}

export function buildLoopBlocks(result: LoopResult): MarkdownBlock[] {
  const { skills, confirmation, final_set } = result;
  return [
    `## ${skills ? 'Descriptions' : 'Description'} of ${formatInlineCode(result.skill_name)}: ${result.exit_reason}`,
    buildSimulatedNotice(result.stamp.simulated),
    escapeMarkdown(result.stopped ?? formatExitReason(result)),
    ...listLoopSkills(result).flatMap(({ name, original_description: original, best_description: best }) => [
      skills && `### ${formatInlineCode(name)}`,
      original === best
        ? 'The description is unchanged.'
        : formatCodeBlock(`- ${toSingleLine(original)}\n+ ${toSingleLine(best)}`, 'diff'),
    ]),
    skills && '### Results',
    ...buildScoreBlocks(getConfirmationSetName(result), result, confirmation),
    confirmation && formatBiasNotice(result),
    ...buildScoreBlocks('Final set', result, final_set),
    ...buildTruncatedTable(
      MATRIX_CHANGE_HEADERS,
      buildMatrixChangeRows(result).map((cells) => cells.map(escapeMarkdown)),
    ),
    ...buildTruncatedTable(
      ['Now failing', 'Evidence'],
      listBrokenQueries(result).map((row) => [formatQueryCell(row), escapeMarkdown(row.evidence)]),
    ),
    ...buildTestSuites(result).flatMap(buildFailureBlocks),
    ...buildTruncatedTable(
      ['Candidate', 'Status', 'Reason'],
      listDroppedCandidates(result).map(({ name, fate, reason }) => [name, fate, escapeMarkdown(reason)]),
    ),
    ...buildRoutingRuleBlocks(result.routing_rule),
    getRoutingRuleHint(result),
  ];
}
