import type { VariantComparison } from '../../formats/variant-comparison.ts';
import { formatUsage } from '../messages/evaluation.ts';
import { DIFFERENCE_DEFINITION } from '../messages/paired-test.ts';
import {
  buildVariantRows,
  formatComparisonHeadline,
  formatRateDifferences,
  isSimulatedComparison,
  listReversals,
  listTestedVariants,
  VARIANT_HEADERS,
} from '../messages/variant-comparison.ts';
import { buildSimulatedNotice, buildTruncatedTable, formatQueryCell } from './blocks.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatInlineCode, formatTable } from './syntax.ts';

export function buildVariantComparisonBlocks(result: VariantComparison): MarkdownBlock[] {
  return [
    `## Variants of ${formatInlineCode(result.skill_name)}`,
    buildSimulatedNotice(isSimulatedComparison(result)),
    `${escapeMarkdown(formatComparisonHeadline(result))}.`,
    result.stopped && escapeMarkdown(result.stopped),
    formatTable(
      VARIANT_HEADERS,
      buildVariantRows(result).map(([name = '', ...cells]) => [formatInlineCode(name), ...cells]),
    ),
    ...listTestedVariants(result).flatMap((variant) => [
      `### ${formatInlineCode(variant.name)}`,
      `${formatRateDifferences(variant)}.`,
      ...buildTruncatedTable(
        ['Change', 'Query', 'Runs that triggered'],
        listReversals(result, variant).map(({ kind, evalCase, evidence }) => [
          kind,
          formatQueryCell(evalCase),
          evidence,
        ]),
      ),
    ]),
    `${DIFFERENCE_DEFINITION} Usage: ${formatUsage(result.spend)}.`,
  ];
}
