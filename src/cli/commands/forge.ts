import { FORGE_OPTIONS } from '../../features/forge/options.ts';
import { UserError } from '../../util/errors.ts';
import { createDryRunOutput, defineCommand, omitDirectoryEvent } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

export const forgeCommand = defineCommand({
  name: 'forge',
  description: 'Generate a skill from a requirement file, repair it, and package it if it passes',
  options: { ...FORGE_OPTIONS, ...DRY_RUN_OPTIONS, ...RESULTS_OPTIONS },
  positional: 'input',
  examples: [
    'forge --input examples/calendar-scheduling.yaml --offline',
    'forge --input requirement.yaml --out-dir dist',
  ],
  async run({ input, ...options }) {
    if (input === undefined)
      throw new UserError('Pass the requirement file: skill-trigger forge --input requirement.yaml');
    const { forge, planForge } = await import('../../features/forge/index.ts');
    if (options.dryRun)
      return createDryRunOutput(await planForge({ ...options, input, onProgress: omitDirectoryEvent(options) }));
    const { createReleaseOutput } = await import('../command-output.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    return runWithResultsDirectory('forge', options, async (onProgress) =>
      createReleaseOutput(await forge({ ...options, input, onProgress }), options.verbose),
    );
  },
});
