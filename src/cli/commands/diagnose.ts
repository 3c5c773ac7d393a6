import { DIAGNOSE_OPTIONS } from '../../features/diagnose/options.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS, RESULTS_OPTIONS } from '../options.ts';

const STATUS_EXIT_CODES = { triggers: 0, explained: 1, inconclusive: 1, stopped: 2 } as const;

export const diagnoseCommand = defineCommand({
  name: 'diagnose',
  description: 'Find out why a skill does not trigger in your own configuration',
  options: { ...DIAGNOSE_OPTIONS, ...DRY_RUN_OPTIONS, ...RESULTS_OPTIONS },
  positional: 'skillPath',
  examples: ['diagnose pdf --query "merge these two scans"', 'diagnose .claude/skills/pdf --hooks'],
  async run({ dryRun, ...options }) {
    const { diagnose, planDiagnosis } = await import('../../features/diagnose/index.ts');
    if (dryRun) return createDryRunOutput(await planDiagnosis(options));
    const { redactResult } = await import('../../formats/redact.ts');
    const { formatDiagnosis } = await import('../../reporters/terminal/diagnosis.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    return runWithResultsDirectory('diagnose', options, async (onProgress) => {
      const result = await diagnose({ ...options, onProgress });
      return { result, text: formatDiagnosis(redactResult(result)), exitCode: STATUS_EXIT_CODES[result.status] };
    });
  },
});
