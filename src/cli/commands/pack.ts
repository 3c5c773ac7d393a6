import { PACK_OPTIONS } from '../../features/pack/options.ts';
import { createDryRunOutput, defineCommand, omitDirectoryEvent } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

export const packCommand = defineCommand({
  name: 'pack',
  description: 'Verify a skill by running it, and write its ZIP file only if it passes',
  options: { ...PACK_OPTIONS, ...DRY_RUN_OPTIONS, ...RESULTS_OPTIONS },
  positional: 'skillPath',
  examples: ['pack skills/pdf --package-version 1.0.0', 'pack skills/pdf --out-dir dist --allow-tools Write'],
  async run(options) {
    const { pack, planPack } = await import('../../features/pack/index.ts');
    if (options.dryRun)
      return createDryRunOutput(await planPack({ ...options, onProgress: omitDirectoryEvent(options) }));
    const { createReleaseOutput } = await import('../command-output.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    return runWithResultsDirectory('pack', options, async (onProgress) =>
      createReleaseOutput(await pack({ ...options, onProgress }), options.verbose),
    );
  },
});
