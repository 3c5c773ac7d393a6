import { stripVTControlCharacters } from 'node:util';
import type { EvalResult } from '../../formats/evaluation.ts';
import { formatList } from '../../util/text/format.ts';
import {
  buildScoreCells,
  listMisclassifications,
  listUntestedSkills,
  MISCLASSIFICATION_HEADERS,
  SCORE_HEADERS,
} from '../messages/evaluation.ts';
import { colors, formatColumns, formatField, joinLines, TERMINAL_WIDTH } from './layout.ts';

/** A larger confusion matrix is sparse, so only its misclassifications are listed. */
const MAX_MATRIX_SKILLS = 12;
const MAX_LISTED_MISCLASSIFICATIONS = 20;

function formatConfusionMatrix({ skills, matrix }: EvalResult): string {
  const skillNames = skills.map(({ name }) => name);
  const getColumnIndex = (predictedSkill: string | null) => {
    if (predictedSkill === null) return skillNames.length + 1;
    return skillNames.includes(predictedSkill) ? skillNames.indexOf(predictedSkill) : skillNames.length;
  };
  const rows = [...skillNames, null].map((expectedSkill, rowIndex) => {
    const queryCounts = Array<number>(skillNames.length + 2).fill(0);
    for (const { taken_by, queries } of matrix.filter(({ expected }) => expected === expectedSkill)) {
      const columnIndex = getColumnIndex(taken_by);
      queryCounts[columnIndex] = (queryCounts[columnIndex] ?? 0) + queries;
    }
    return [
      expectedSkill === null ? 'no skill' : `${rowIndex + 1} ${expectedSkill}`,
      ...queryCounts.map((count) => String(count || '·')),
    ];
  });
  return formatColumns(
    ['Expected \\ triggered', ...skillNames.map((_, index) => String(index + 1)), 'other', 'none'],
    rows,
  );
}

function formatMisclassifications(result: EvalResult): string | false {
  const rows = listMisclassifications(result).map(({ expectedSkill, predictedSkill, queryCount }) => [
    expectedSkill,
    predictedSkill,
    String(queryCount),
  ]);
  const omittedCount = rows.length - MAX_LISTED_MISCLASSIFICATIONS;
  return (
    rows.length > 0 &&
    joinLines(
      formatColumns(MISCLASSIFICATION_HEADERS, rows.slice(0, MAX_LISTED_MISCLASSIFICATIONS)),
      omittedCount > 0 && colors.dim(`and ${omittedCount} more in the HTML report`),
    )
  );
}

function formatConfusions(result: EvalResult): string | false {
  if (result.skills.length > MAX_MATRIX_SKILLS) return formatMisclassifications(result);
  const matrix = formatConfusionMatrix(result);
  const fitsTerminal = (line: string) => stripVTControlCharacters(line).length <= TERMINAL_WIDTH;
  return matrix.split('\n').every(fitsTerminal) ? matrix : formatMisclassifications(result);
}

/** Formats the scores of each skill in a collection, and the confusion matrix. */
export function formatCollection(result: EvalResult): string {
  const untestedSkills = listUntestedSkills(result);
  return [
    formatColumns(
      ['Skill', ...SCORE_HEADERS],
      result.skills
        .filter(({ summary }) => summary.total > 0)
        .map(({ name, summary }) => [name, ...buildScoreCells(summary)]),
    ),
    formatConfusions(result),
    untestedSkills.length > 0 && formatField('No queries', formatList(untestedSkills, 20)),
  ]
    .filter(Boolean)
    .join('\n\n');
}
