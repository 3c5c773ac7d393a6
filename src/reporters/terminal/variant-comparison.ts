import type { VariantComparison } from '../../formats/variant-comparison.ts';
import { formatCaseTitle } from '../messages/conversation.ts';
import { DIFFERENCE_DEFINITION } from '../messages/paired-test.ts';
import type { TestedVariant } from '../messages/variant-comparison.ts';
import {
  buildVariantRows,
  formatRateDifferences,
  formatVariantChanges,
  isSimulatedComparison,
  listReversals,
  listTestedVariants,
  VARIANT_HEADERS,
} from '../messages/variant-comparison.ts';
import { formatFooter } from './evaluation.ts';
import { colors, formatColumns, formatField, joinLines, truncateToWidth } from './layout.ts';

const MAX_LISTED_REVERSALS = 10;

function formatVariantDetails(result: VariantComparison, variant: TestedVariant, isVerbose: boolean): string {
  const reversals = listReversals(result, variant);
  const listedReversals = isVerbose ? reversals : reversals.slice(0, MAX_LISTED_REVERSALS);
  const evidenceWidth = Math.max(0, ...listedReversals.map(({ evidence }) => evidence.length));
  const omittedCount = reversals.length - listedReversals.length;
  const changes = formatVariantChanges(variant);
  const heading = changes.startsWith(`${variant.name}=`) ? changes : `${variant.name}: ${changes}`;
  return joinLines(
    colors.bold(truncateToWidth(heading, 0)),
    `  ${formatRateDifferences(variant)}`,
    ...listedReversals.map(({ kind, evalCase, evidence }) => {
      const prefix = `  ${kind.padEnd('gained'.length)}  `;
      const text = `${evidence.padEnd(evidenceWidth)}  `;
      const title = truncateToWidth(formatCaseTitle(evalCase), prefix.length + text.length);
      return (kind === 'lost' ? colors.red : colors.green)(prefix) + colors.dim(text) + title;
    }),
    omittedCount > 0 && colors.dim(`  and ${omittedCount} more; --verbose lists them`),
    '',
  );
}

export function formatVariantComparison(result: VariantComparison, isVerbose = false): string {
  return joinLines(
    '',
    ...listTestedVariants(result).map((variant) => formatVariantDetails(result, variant, isVerbose)),
    formatColumns(VARIANT_HEADERS, buildVariantRows(result)),
    '',
    formatField('Method', DIFFERENCE_DEFINITION),
    formatFooter(result.spend, isSimulatedComparison(result), result.stopped),
  );
}
