import { COMPARE_VARIANTS_OPTIONS, VARIANT_OPTIONS } from '../../features/compare/options.ts';
import { defineOptions } from '../../util/options.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

export const compareCommand = defineCommand({
  name: 'compare',
  description: 'Test whether a variant triggers better than the current state',
  options: {
    ...COMPARE_VARIANTS_OPTIONS,
    ...defineOptions('Thresholds', {
      failOnWorse: {
        type: 'boolean',
        description: 'Exit with 1 if a variant is worse than the current state',
        foundConfig: 'allowed',
        foundConfigValue: true,
      },
    }),
    ...DRY_RUN_OPTIONS,
    ...RESULTS_OPTIONS,
  },
  variantOptions: VARIANT_OPTIONS,
  positional: 'skillPath',
  examples: [
    'compare skills/pdf --variant description="Merge and split PDF files"',
    'compare .claude/skills --variant ref=main --variant instructions=routing.md',
  ],
  async run({ dryRun, failOnWorse, ...options }) {
    const { compareVariants, planVariantComparison } = await import('../../features/compare/index.ts');
    if (dryRun) return createDryRunOutput(await planVariantComparison(options));
    const { redactResult } = await import('../../formats/redact.ts');
    const { formatVariantComparison } = await import('../../reporters/terminal/variant-comparison.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    return runWithResultsDirectory('compare', options, async (onProgress) => {
      const result = await compareVariants({ ...options, onProgress });
      const hasFailed = failOnWorse && result.variants.some(({ verdict }) => verdict === 'worse');
      const text = formatVariantComparison(redactResult(result), options.verbose);
      return { result, text, exitCode: result.stopped ? 2 : hasFailed ? 1 : 0 };
    });
  },
});
