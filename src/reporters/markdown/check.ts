import type { Change, CheckResult, ModelCheck } from '../../formats/check.ts';
import { formatHostModel } from '../../formats/hosts.ts';
import { formatCount, formatList } from '../../util/text/format.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import {
  formatChanges,
  formatCheckHeadline,
  formatFinding,
  formatScope,
  MAX_LISTED_CHANGES,
} from '../messages/check.ts';
import { listCheckAdvice } from '../messages/check-advice.ts';
import {
  buildNewConfusionRows,
  buildScoreChangeRows,
  formatKnownFailures,
  NEW_CONFUSION_HEADERS,
  SCORE_CHANGE_HEADERS,
} from '../messages/check-comparison.ts';
import { formatUsage } from '../messages/evaluation.ts';
import { buildSimulatedNotice, buildTruncatedTable, formatQueryCell, MAX_TABLE_ROWS } from './blocks.ts';
import { buildScoreBlocks } from './scores.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatCodeBlock, formatInlineCode } from './syntax.ts';

/** These limits keep the summary within the size of a pull request comment. */
const MAX_DIFF_COUNT = 5;
const MAX_DIFF_LINE_LENGTH = 1600;

function formatDiffLine(sign: string, text: string | undefined): string[] {
  if (text === undefined) return [];
  return [
    `${sign} ${toSingleLine(text.slice(0, MAX_DIFF_LINE_LENGTH))}${text.length > MAX_DIFF_LINE_LENGTH ? '…' : ''}`,
  ];
}

/** Models with the same baseline state share their diffs. */
function buildDiffBlocks(changes: Change[]): MarkdownBlock[] {
  const diffs = new Set(
    changes
      .filter(({ before, after }) => before !== after)
      .map(({ skill, before, after }) => {
        const lines = [...formatDiffLine('-', before), ...formatDiffLine('+', after)];
        return `Description of ${formatInlineCode(skill)}:\n\n${formatCodeBlock(lines.join('\n'), 'diff')}`;
      }),
  );
  const omittedCount = diffs.size - MAX_DIFF_COUNT;
  return [
    ...diffs.values().take(MAX_DIFF_COUNT),
    omittedCount > 0 && `And ${formatCount(omittedCount, 'more description')}, in the HTML report.`,
  ];
}

function buildModelCheckBlocks(modelCheck: ModelCheck, showModel: boolean): MarkdownBlock[] {
  const { model, findings, evaluation, baseline_scores } = modelCheck;
  const changes = formatChanges(modelCheck);
  const buildTable = (headers: string[], rows: string[][]) =>
    buildTruncatedTable(
      headers,
      rows.map((cells) => cells.map(escapeMarkdown)),
    );
  return [
    showModel && `### ${formatInlineCode(formatHostModel(modelCheck, model))}`,
    changes.length > 0 && `Changed: ${escapeMarkdown(formatList(changes, MAX_LISTED_CHANGES))}.`,
    escapeMarkdown([formatScope(modelCheck), formatKnownFailures(modelCheck)].filter(Boolean).join(' ')),
    ...(evaluation && !baseline_scores
      ? [...buildScoreBlocks(evaluation), 'Ranges are 95% confidence intervals.']
      : [
          ...buildTable(SCORE_CHANGE_HEADERS, buildScoreChangeRows(modelCheck)),
          ...buildTable(NEW_CONFUSION_HEADERS, buildNewConfusionRows(modelCheck)),
        ]),
    ...buildTruncatedTable(
      ['Finding', 'Query', 'Evidence'],
      findings.map((finding) => [finding.kind, formatQueryCell(finding), escapeMarkdown(formatFinding(finding))]),
    ),
  ];
}

export function buildCheckBlocks(result: CheckResult): MarkdownBlock[] {
  const nextSteps = listCheckAdvice(result);
  return [
    `## Skill triggering: ${result.status}`,
    buildSimulatedNotice(result.simulated),
    escapeMarkdown(formatCheckHeadline(result)),
    result.problems
      .slice(0, MAX_TABLE_ROWS)
      .map((problem) => `- ${escapeMarkdown(problem)}`)
      .join('\n'),
    ...buildDiffBlocks(result.models.flatMap(({ changes }) => changes)),
    ...result.models.flatMap((model) => buildModelCheckBlocks(model, result.models.length > 1)),
    nextSteps.length > 0 && '### Next steps',
    ...nextSteps.flatMap(({ text, command }) => [escapeMarkdown(text), formatCodeBlock(command, 'sh')]),
    result.spend && `Usage: ${formatUsage(result.spend)}.`,
  ];
}
