import type { ExecutionHooks } from '../../session/options.ts';
import { SAMPLING_OPTIONS, SESSION_OPTIONS, TRANSCRIPT_OPTIONS } from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, omitOptions } from '../../util/options.ts';

export const HARVEST_QUERIES_OPTIONS = {
  ...TRANSCRIPT_OPTIONS,
  ...defineOptions('Output', {
    out: {
      type: 'string',
      description: 'The file for the proposed queries',
      defaultDescription: 'proposals.jsonl in --state-dir',
      path: true,
    },
  }),
};

export type HarvestQueriesOptions = OptionValues<typeof HARVEST_QUERIES_OPTIONS> & ExecutionHooks;

export const HARVEST_SKILLS_OPTIONS = {
  ...TRANSCRIPT_OPTIONS,
  ...defineOptions('Behavior', {
    minCount: {
      type: 'integer',
      description: 'The number of similar tasks that a draft requires',
      default: 5,
      range: { min: 1, max: 1000 },
      foundConfig: 'allowed',
    },
  }),
  ...defineOptions('Permissions', {
    install: {
      type: 'boolean',
      description: 'Move all drafts that pass their evaluation to ~/.claude/skills',
      grantsPermission: true,
    },
  }),
  ...defineOptions('Output', {
    draftsDir: {
      type: 'string',
      description: 'The directory for the drafts',
      defaultDescription: 'drafts in --state-dir',
      path: true,
    },
  }),
  ...omitOptions(SAMPLING_OPTIONS, 'allRuns'),
  ...SESSION_OPTIONS,
  ...defineOptions('Model', {
    model: { ...SESSION_OPTIONS.model, description: 'The model that writes the drafts and is measured' },
  }),
};

export type HarvestSkillsOptions = OptionValues<typeof HARVEST_SKILLS_OPTIONS> & ExecutionHooks;
export type ResolvedHarvestSkillsOptions = WithDefaults<HarvestSkillsOptions, typeof HARVEST_SKILLS_OPTIONS>;
