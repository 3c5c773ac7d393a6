import type { InlineRowOptions } from '../../eval-sets/inline-rows.ts';
import type { ExecutionHooks } from '../../session/options.ts';
import {
  ENVIRONMENT_OPTIONS,
  HOST_OPTIONS,
  HOSTS_OPTIONS,
  MODELS_OPTIONS,
  SAMPLING_OPTIONS,
  SESSION_OPTIONS,
  SHARD_OPTIONS,
  SKILL_SELECTION_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues } from '../../util/options.ts';
import { defineOptions, omitOptions, pickOptions } from '../../util/options.ts';

export type { ProgressEvent } from '../../runner/progress.ts';
export type { ReplayOptions } from '../../session/replay-arguments.ts';
export { buildReplayArguments } from '../../session/replay-arguments.ts';

export const RUN_EVAL_OPTIONS = {
  ...SKILL_SELECTION_OPTIONS,
  ...ENVIRONMENT_OPTIONS,
  ...SHARD_OPTIONS,
  ...SAMPLING_OPTIONS,
  ...HOST_OPTIONS,
  ...SESSION_OPTIONS,
};

export type RunEvalOptions = OptionValues<typeof RUN_EVAL_OPTIONS> & InlineRowOptions & ExecutionHooks;

export const LOAD_EVAL_SET_OPTIONS = pickOptions(
  SKILL_SELECTION_OPTIONS,
  'skillPath',
  'evalSet',
  'only',
  'skip',
  'with',
);

export type LoadEvalSetOptions = OptionValues<typeof LOAD_EVAL_SET_OPTIONS> & InlineRowOptions;

export const COMPARE_MODELS_OPTIONS = {
  ...MODELS_OPTIONS,
  ...HOSTS_OPTIONS,
  ...omitOptions(RUN_EVAL_OPTIONS, 'model', 'host'),
};

export type CompareOptions = OptionValues<typeof COMPARE_MODELS_OPTIONS> &
  InlineRowOptions &
  ExecutionHooks &
  ({ models: string[] } | { hosts: string[] });

export const TRY_QUERY_OPTIONS = {
  ...SKILL_SELECTION_OPTIONS,
  ...ENVIRONMENT_OPTIONS,
  ...defineOptions('Input', {
    query: { type: 'string', description: 'Run this one query once, without an eval set' },
    case: {
      type: 'string',
      description: 'With --query: use the files and earlier messages of the row with this case_id',
    },
    expectedSkill: {
      type: 'string',
      description: 'With --query: fail unless one of these skills triggers',
      defaultDescription: 'any skill under test',
      repeatable: true,
    },
    forbiddenSkill: {
      type: 'string',
      description: 'With --query: fail if one of these skills triggers',
      repeatable: true,
    },
  }),
  ...HOST_OPTIONS,
  ...SESSION_OPTIONS,
};

export type TryQueryOptions = OptionValues<typeof TRY_QUERY_OPTIONS> & ExecutionHooks & { query: string };
