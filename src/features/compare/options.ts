import type { InlineRowOptions } from '../../eval-sets/inline-rows.ts';
import type { ExecutionHooks } from '../../session/options.ts';
import {
  ENVIRONMENT_OPTIONS,
  HOST_OPTIONS,
  SAMPLING_OPTIONS,
  SESSION_OPTIONS,
  SKILL_SELECTION_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, getFlagName, pickOptions } from '../../util/options.ts';

/**
 * The keys of a variant. Each key except `ref` and `with` replaces the option of the same name, so a further option only
 * needs an entry here. A variant is only measured, so a config file that was found may set more than at its top level.
 */
export const VARIANT_OPTIONS = defineOptions('Input', {
  description: { ...SKILL_SELECTION_OPTIONS.description, foundConfig: 'input' },
  ref: { type: 'string', description: 'Use the skills and instruction files at this git ref', foundConfig: 'input' },
  instructions: { ...ENVIRONMENT_OPTIONS.instructions, foundConfig: 'input' },
  hookText: { ...ENVIRONMENT_OPTIONS.hookText, foundConfig: 'input' },
  after: { ...ENVIRONMENT_OPTIONS.after, foundConfig: 'input' },
  ...pickOptions(ENVIRONMENT_OPTIONS, 'hooks', 'installed'),
  ...pickOptions(SKILL_SELECTION_OPTIONS, 'with'),
  ...pickOptions(HOST_OPTIONS, 'host'),
  ...pickOptions(SESSION_OPTIONS, 'model', 'effort'),
});

export type VariantOptions = OptionValues<typeof VARIANT_OPTIONS>;

export const VARIANT_KEYS = Object.entries(VARIANT_OPTIONS).map((option) => getFlagName(...option));

export const COMPARE_VARIANTS_OPTIONS = {
  ...defineOptions('Input', {
    variant: {
      type: 'string',
      description: `KEY=VALUE, or a name under variants in the config file; repeat it for several. Keys: ${VARIANT_KEYS.join(', ')}`,
      defaultDescription: 'all named variants',
      repeatable: true,
    },
  }),
  ...SKILL_SELECTION_OPTIONS,
  ...ENVIRONMENT_OPTIONS,
  ...defineOptions('Sampling', {
    runsPerQuery: { ...SAMPLING_OPTIONS.runsPerQuery, description: 'The number of runs of each query in each variant' },
    triggerThreshold: SAMPLING_OPTIONS.triggerThreshold,
  }),
  ...HOST_OPTIONS,
  ...SESSION_OPTIONS,
};

export type CompareVariantsOptions = OptionValues<typeof COMPARE_VARIANTS_OPTIONS> &
  InlineRowOptions &
  ExecutionHooks & {
    /** Named variants, each of which can change several options. */
    variants?: Record<string, VariantOptions>;
  };
export type ResolvedCompareVariantsOptions = WithDefaults<CompareVariantsOptions, typeof COMPARE_VARIANTS_OPTIONS>;
