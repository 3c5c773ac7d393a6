import type { EvalResult } from '../../formats/evaluation.ts';
import { formatHostModel, formatRequestedModel } from '../../formats/hosts.ts';
import { redactResult } from '../../formats/redact.ts';
import type { SavedResult } from '../../formats/select.ts';
import { computeModelTests } from '../../statistics/paired-test.ts';
import {
  buildScoreCells,
  getComparisonSubject,
  listComparedFailures,
  listEvaluationNames,
  SCORE_HEADERS,
} from '../messages/evaluation.ts';
import { buildPairedTestCells, DIFFERENCE_DEFINITION, PAIRED_TEST_HEADERS } from '../messages/paired-test.ts';
import { buildTestSuites } from '../test-cases.ts';
import { buildFailureBlocks, buildSimulatedNotice, buildTruncatedTable, formatQueryCell } from './blocks.ts';
import { buildCheckBlocks } from './check.ts';
import { buildDiagnosisBlocks } from './diagnosis.ts';
import { buildLoopBlocks } from './loop.ts';
import { buildReleaseBlocks } from './release.ts';
import { buildScoreBlocks } from './scores.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatInlineCode, formatTable, joinBlocks, MARKDOWN_MARK } from './syntax.ts';
import { buildVariantComparisonBlocks } from './variant-comparison.ts';

function buildEvaluationBlocks(result: EvalResult): MarkdownBlock[] {
  const { summary, stamp, stopped } = result;
  return [
    `## Skill triggering: ${summary.passed} of ${summary.total} pass on ${formatInlineCode(formatHostModel(stamp, stamp.model ?? stamp.requested_model))}`,
    buildSimulatedNotice(stamp.simulated),
    stopped && escapeMarkdown(stopped),
    stamp.descriptions_option && 'The host listed no descriptions, so only the names of the skills were measured.',
    stamp.workspace_reads === false && 'The model could not read the workspace before it chose a skill.',
    ...buildScoreBlocks(result),
    ...buildTestSuites(result).flatMap(buildFailureBlocks),
  ];
}

function buildModelTestBlocks(models: EvalResult[]): MarkdownBlock[] {
  const [referenceName, ...names] = listEvaluationNames(models).map(formatInlineCode);
  if (names.length === 0) return [];
  const rows = computeModelTests(models).map((test, index) => [names[index] ?? '', ...buildPairedTestCells(test)]);
  return [
    `## Differences from ${referenceName}`,
    formatTable([getComparisonSubject(models), ...PAIRED_TEST_HEADERS], rows),
    DIFFERENCE_DEFINITION,
  ];
}

/** Shows the scores and the failures of several hosts side by side. */
function buildHostBlocks(evaluations: EvalResult[]): MarkdownBlock[] {
  if (getComparisonSubject(evaluations) !== 'Host') return [];
  return [
    '## Skill triggering by host',
    buildSimulatedNotice(evaluations.some(({ stamp }) => stamp.simulated)),
    formatTable(
      ['Host', ...SCORE_HEADERS],
      evaluations.map(({ stamp, summary }) => [
        escapeMarkdown(formatRequestedModel(stamp)),
        ...buildScoreCells(summary),
      ]),
    ),
    ...buildTruncatedTable(
      ['Query', ...listEvaluationNames(evaluations).map(escapeMarkdown)],
      listComparedFailures(evaluations).map(({ failure, cells }) => [formatQueryCell(failure), ...cells]),
    ),
  ];
}

function buildResultBlocks(result: SavedResult): MarkdownBlock[] {
  switch (result.format) {
    case 'skill-trigger/eval':
      return buildEvaluationBlocks(result);
    case 'skill-trigger/comparison':
      return [
        ...buildHostBlocks(result.models),
        ...result.models.flatMap(buildEvaluationBlocks),
        ...buildModelTestBlocks(result.models),
      ];
    case 'skill-trigger/check':
      return buildCheckBlocks(result);
    case 'skill-trigger/loop':
      return buildLoopBlocks(result);
    case 'skill-trigger/diagnosis':
      return buildDiagnosisBlocks(result);
    case 'skill-trigger/variant-comparison':
      return buildVariantComparisonBlocks(result);
    case 'skill-trigger/pack':
    case 'skill-trigger/forge':
      return buildReleaseBlocks(result);
    case 'skill-creator/eval':
    case 'skill-creator/loop':
      return buildTestSuites(result).flatMap((suite) => [
        `## skill-creator: ${suite.cases.filter(({ status }) => status === 'passed').length} of ${suite.cases.length} pass`,
        ...buildFailureBlocks(suite),
      ]);
  }
}

/** Renders a summary for a pull request comment or a GitHub job summary. */
export function renderMarkdown(result: SavedResult): string {
  return joinBlocks(MARKDOWN_MARK, ...buildResultBlocks(redactResult(result)));
}
