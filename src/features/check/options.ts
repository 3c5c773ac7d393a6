import type { ExecutionHooks } from '../../session/options.ts';
import {
  ENVIRONMENT_OPTIONS,
  HOSTS_OPTIONS,
  MODELS_OPTIONS,
  SAMPLING_OPTIONS,
  SESSION_OPTIONS,
  SHARD_OPTIONS,
  SKILL_SELECTION_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, omitOptions, RATIO_RANGE } from '../../util/options.ts';

export const CHECK_OPTIONS = {
  ...omitOptions(SKILL_SELECTION_OPTIONS, 'description'),
  ...ENVIRONMENT_OPTIONS,
  ...SHARD_OPTIONS,
  ...defineOptions('Input', {
    baseline: {
      type: 'string',
      description: 'The baseline file',
      defaultDescription: 'next to the eval set',
      path: true,
    },
  }),
  ...defineOptions('Behavior', {
    update: { type: 'boolean', description: 'Measure, and write the baseline' },
    changed: {
      type: 'boolean',
      description:
        'Measure only the queries that the difference from the baseline can affect, and a sample of the rest',
    },
    frozen: {
      type: 'boolean',
      description: 'Make no runs; fail if the skills, queries, project or options differ from the baseline',
    },
  }),
  ...defineOptions('Thresholds', {
    minPrecision: {
      type: 'number',
      description: 'Fail when the precision of a skill is lower',
      range: RATIO_RANGE,
      foundConfig: 'allowed',
    },
    minRecall: {
      type: 'number',
      description: 'Fail when the recall of a skill is lower',
      range: RATIO_RANGE,
      foundConfig: 'allowed',
    },
    requireEvalSet: {
      type: 'boolean',
      description: 'Fail when no query should trigger one of the skills',
      foundConfig: 'allowed',
      foundConfigValue: true,
    },
    failOnDrift: {
      type: 'boolean',
      description: 'Fail on any drift, also if it does not halve the recall of a skill',
      foundConfig: 'allowed',
      foundConfigValue: true,
    },
  }),
  ...defineOptions('Model', { models: { ...MODELS_OPTIONS.models, defaultDescription: 'the models in the baseline' } }),
  ...HOSTS_OPTIONS,
  ...defineOptions('Model', { hosts: { ...HOSTS_OPTIONS.hosts, defaultDescription: 'the hosts in the baseline' } }),
  ...SAMPLING_OPTIONS,
  ...omitOptions(SESSION_OPTIONS, 'model'),
};

export type CheckOptions = OptionValues<typeof CHECK_OPTIONS> & ExecutionHooks;
export type ResolvedCheckOptions = WithDefaults<CheckOptions, typeof CHECK_OPTIONS>;
