import { RUN_LOOP_OPTIONS } from '../../features/run-loop/options.ts';
import { defineOptions } from '../../util/options.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

export const runLoopCommand = defineCommand({
  name: 'run-loop',
  description: 'Rewrite descriptions until the held-out queries pass',
  options: {
    ...RUN_LOOP_OPTIONS,
    ...defineOptions('Behavior', {
      write: { type: 'boolean', description: 'Write the best descriptions to SKILL.md: all files or none' },
    }),
    ...DRY_RUN_OPTIONS,
    ...RESULTS_OPTIONS,
  },
  positional: 'skillPath',
  examples: [
    'run-loop --skill-path .claude/skills/pdf --open',
    'run-loop skills/pdf skills/scans --write',
    'run-loop skills',
  ],
  async run(options) {
    const { planLoop, runLoop } = await import('../../features/run-loop/index.ts');
    if (options.dryRun)
      return createDryRunOutput(
        await planLoop({ ...options, onProgress: (event) => event.type !== 'snapshot' && options.onProgress(event) }),
      );
    const { createDescriptionWriter } = await import('../../features/run-loop/write-description.ts');
    const { finishLoop, withIterationSteps } = await import('../loop-output.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    const writer = createDescriptionWriter(options);
    return runWithResultsDirectory('run-loop', options, async (onProgress) =>
      finishLoop(await runLoop({ ...options, onProgress: withIterationSteps(onProgress) }), writer, options),
    );
  },
});
