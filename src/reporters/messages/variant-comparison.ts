import type { EvalCase } from '../../formats/eval-case.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import type { PairedTest } from '../../formats/paired-test.ts';
import type { VariantComparison, VariantResult } from '../../formats/variant-comparison.ts';
import { formatCount, formatList, formatPercent } from '../../util/text/format.ts';
import { formatExpectation } from './evaluation.ts';
import { buildPairedTestCells, formatDifference, PAIRED_TEST_HEADERS } from './paired-test.ts';

export const VARIANT_HEADERS = ['Variant', 'Recall', 'False triggers', ...PAIRED_TEST_HEADERS];

export type TestedVariant = VariantResult & PairedTest;

/** A query whose verdict differs between the current state and a variant. */
export interface Reversal {
  kind: 'gained' | 'lost';
  evalCase: EvalCase;
  /** Such as `should trigger: 0/3 to 3/3`. */
  evidence: string;
}

const isTested = (variant: VariantResult): variant is TestedVariant => variant.verdict !== undefined;

export const listTestedVariants = ({ variants }: VariantComparison) => variants.filter(isTested);

export const isSimulatedComparison = ({ variants }: VariantComparison) => variants.some(({ stamp }) => stamp.simulated);

/** Returns one row for each variant, with a cell for each of `VARIANT_HEADERS`. */
export function buildVariantRows({ variants }: VariantComparison): string[][] {
  return variants.map((variant) => [
    variant.name,
    formatPercent(variant.trigger_rates.positives),
    formatPercent(variant.trigger_rates.negatives),
    ...buildPairedTestCells(isTested(variant) ? variant : undefined),
  ]);
}

export function formatComparisonHeadline(result: VariantComparison): string {
  const clauses = (['better', 'worse'] as const).flatMap((verdict) => {
    const names = result.variants.filter((variant) => variant.verdict === verdict).map(({ name }) => name);
    return names.length > 0 ? `${formatList(names)} ${names.length > 1 ? 'are' : 'is'} ${verdict}` : [];
  });
  const queryCount = formatCount(listTestedVariants(result)[0]?.paired_queries ?? 0, 'query');
  return `On ${queryCount}, ${clauses.join(' and ') || 'no variant is shown to be better or worse'} than the current state`;
}

export function formatVariantChanges({ changes }: VariantResult): string {
  return Object.entries(changes)
    .map(([key, value]) => `${key.replace('_', '-')}=${value}`)
    .join(', ');
}

export function formatRateDifferences({ recall_difference, false_trigger_difference }: PairedTest): string {
  return `Recall ${formatDifference(recall_difference)}, false triggers ${formatDifference(false_trigger_difference)}`;
}

/** Lists the lost queries, and then the gained ones. */
export function listReversals({ variants: [current] }: VariantComparison, variant: TestedVariant): Reversal[] {
  const [rowsBefore, rowsAfter] = [current, variant].map((item) => Map.groupBy(item?.results ?? [], getCaseId));
  return (['lost', 'gained'] as const).flatMap((kind) =>
    variant[kind].map((evalCase) => {
      const [before = [], after = []] = [rowsBefore, rowsAfter].map((rows) => rows?.get(getCaseId(evalCase)));
      const failedRows = (kind === 'lost' ? after : before).filter(({ pass }) => !pass);
      const failedRow = failedRows.find((row) => row.should_trigger) ?? failedRows[0];
      const [countBefore, countAfter] = [before, after].map((rows) => {
        // An implied negative that passes has no row.
        const row = rows.find(({ skill }) => skill === failedRow?.skill);
        return row ? `${row.triggers}/${row.runs}` : 'pass';
      });
      const expectation = formatExpectation(failedRow?.should_trigger ?? true);
      return { kind, evalCase, evidence: `${expectation}: ${countBefore} to ${countAfter}` };
    }),
  );
}
