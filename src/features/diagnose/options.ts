import type { ExecutionHooks } from '../../session/options.ts';
import { ENVIRONMENT_OPTIONS, SESSION_OPTIONS, SKILL_SELECTION_OPTIONS } from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, omitOptions, pickOptions } from '../../util/options.ts';

export const MAX_QUERY_COUNT = 5;

export const DIAGNOSE_OPTIONS = {
  ...defineOptions('Input', {
    skillPath: {
      ...SKILL_SELECTION_OPTIONS.skillPath,
      description: 'The name of an installed skill, a skill directory, or its SKILL.md',
    },
    query: {
      type: 'string',
      description: 'A prompt that should trigger the skill',
      defaultDescription: `up to ${MAX_QUERY_COUNT} positives of the eval set`,
    },
  }),
  ...pickOptions(SKILL_SELECTION_OPTIONS, 'evalSet', 'with', 'fixture'),
  ...omitOptions(ENVIRONMENT_OPTIONS, 'installed'),
  ...SESSION_OPTIONS,
};

export type DiagnoseOptions = OptionValues<typeof DIAGNOSE_OPTIONS> & ExecutionHooks;
export type ResolvedDiagnoseOptions = WithDefaults<DiagnoseOptions, typeof DIAGNOSE_OPTIONS>;
