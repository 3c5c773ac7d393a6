import type { ExecutionHooks } from '../../session/options.ts';
import {
  PACKAGING_OPTIONS,
  REWRITE_OPTIONS,
  SAMPLING_OPTIONS,
  SESSION_OPTIONS,
  SKILL_SELECTION_OPTIONS,
  SUGGESTION_COUNT_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions } from '../../util/options.ts';
import type { ReleaseEvent } from '../pack/index.ts';

export const FORGE_OPTIONS = {
  ...defineOptions('Input', {
    input: { type: 'string', description: 'The requirement file, in YAML', path: true, foundConfig: 'input' },
    with: SKILL_SELECTION_OPTIONS.with,
    fixture: { ...SKILL_SELECTION_OPTIONS.fixture, defaultDescription: 'none' },
  }),
  ...SUGGESTION_COUNT_OPTIONS,
  ...defineOptions('Behavior', {
    maxRepairAttempts: {
      type: 'integer',
      description: 'The maximum number of repairs after the first draft',
      default: 2,
      range: { min: 0, max: 10 },
      foundConfig: 'allowed',
    },
  }),
  ...SAMPLING_OPTIONS,
  ...SESSION_OPTIONS,
  ...REWRITE_OPTIONS,
  ...PACKAGING_OPTIONS,
};

export type ForgeOptions = OptionValues<typeof FORGE_OPTIONS> & ExecutionHooks<ReleaseEvent> & { input: string };
export type ResolvedForgeOptions = WithDefaults<ForgeOptions, typeof FORGE_OPTIONS>;
