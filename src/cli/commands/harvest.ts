import { HARVEST_QUERIES_OPTIONS, HARVEST_SKILLS_OPTIONS } from '../../features/harvest/options.ts';
import { omitOptions } from '../../util/options.ts';
import { createDryRunOutput, defineCommand } from '../command.ts';
import { DRY_RUN_OPTIONS, VERBOSE_OPTIONS } from '../options.ts';

export const harvestQueriesCommand = defineCommand({
  name: 'harvest queries',
  description: 'Propose eval queries from your own prompts, without calling a model',
  options: HARVEST_QUERIES_OPTIONS,
  examples: ['harvest queries', 'harvest queries --out proposals.jsonl'],
  async run(options) {
    const { harvestQueries } = await import('../../features/harvest/index.ts');
    const { formatQueryHarvest } = await import('../../reporters/terminal/harvest.ts');
    const result = await harvestQueries(options);
    return { result, text: formatQueryHarvest(result), exitCode: 0 };
  },
});

export const harvestSkillsCommand = defineCommand({
  name: 'harvest skills',
  description: 'Draft and measure skills for the tasks that you repeat',
  options: { ...omitOptions(HARVEST_SKILLS_OPTIONS, 'fullRun'), ...DRY_RUN_OPTIONS, ...VERBOSE_OPTIONS },
  examples: ['harvest skills --offline', 'harvest skills --install --max-cost-usd 5'],
  async run(options) {
    const { harvestSkills, planSkillHarvest } = await import('../../features/harvest/index.ts');
    if (options.dryRun) return createDryRunOutput(await planSkillHarvest(options));
    const { formatSkillHarvest } = await import('../../reporters/terminal/harvest.ts');
    const result = await harvestSkills(options);
    const hasFailedDraft = result.drafts.some(({ status }) => status === 'failed');
    return { result, text: formatSkillHarvest(result), exitCode: result.stopped ? 2 : hasFailedDraft ? 1 : 0 };
  },
});
