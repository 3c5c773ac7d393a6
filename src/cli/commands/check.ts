import { CHECK_OPTIONS } from '../../features/check/options.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

export const checkCommand = defineCommand({
  name: 'check',
  description: 'Fail when triggering has regressed against a committed baseline',
  options: { ...CHECK_OPTIONS, ...DRY_RUN_OPTIONS, ...RESULTS_OPTIONS },
  isGate: true,
  positional: 'skillPath',
  examples: ['check skills/pdf --update', 'check skills --changed --junit triggers.xml', 'check skills --frozen'],
  async run(options) {
    const { check, planCheck } = await import('../../features/check/index.ts');
    if (options.dryRun && !options.frozen) return createDryRunOutput(await planCheck(options));
    const { createMeasurementOutput } = await import('../command-output.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    return runWithResultsDirectory('check', options, async (onProgress) =>
      createMeasurementOutput(await check({ ...options, onProgress }), options.verbose),
    );
  },
});
