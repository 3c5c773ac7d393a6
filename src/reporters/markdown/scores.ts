import type { EvalResult } from '../../formats/evaluation.ts';
import { formatList } from '../../util/text/format.ts';
import {
  buildScoreCells,
  listMisclassifications,
  listUntestedSkills,
  MISCLASSIFICATION_HEADERS,
  SCORE_HEADERS,
} from '../messages/evaluation.ts';
import { buildTruncatedTable } from './blocks.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatInlineCode } from './syntax.ts';

export function buildScoreBlocks(result: EvalResult): MarkdownBlock[] {
  const untestedSkills = listUntestedSkills(result);
  return [
    ...buildTruncatedTable(
      ['Skill', ...SCORE_HEADERS],
      result.skills
        .filter(({ summary }) => summary.total > 0)
        .sort((a, b) => b.summary.failed - a.summary.failed)
        .map(({ name, summary }) => [formatInlineCode(name), ...buildScoreCells(summary)]),
    ),
    ...buildTruncatedTable(
      MISCLASSIFICATION_HEADERS,
      listMisclassifications(result).map(({ expectedSkill, predictedSkill, queryCount }) => [
        formatInlineCode(expectedSkill),
        formatInlineCode(predictedSkill),
        String(queryCount),
      ]),
    ),
    untestedSkills.length > 0 && `No queries: ${escapeMarkdown(formatList(untestedSkills, 20))}.`,
  ];
}
