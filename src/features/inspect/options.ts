import { HOST_IDS } from '../../formats/hosts.ts';
import type { ExecutionHooks } from '../../session/options.ts';
import { HOSTS_OPTIONS, LISTING_OPTIONS, SKILL_SELECTION_OPTIONS } from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, pickOptions } from '../../util/options.ts';

export const INSPECT_OPTIONS = {
  ...pickOptions(SKILL_SELECTION_OPTIONS, 'skillPath', 'evalSet', 'only', 'skip'),
  ...defineOptions('Input', {
    installed: {
      type: 'boolean',
      description: 'Inspect your personal, project and plugin skills, with --skill-path added to them',
    },
  }),
  ...pickOptions(HOSTS_OPTIONS, 'hostPath', 'hostOption'),
  ...LISTING_OPTIONS,
};

export type InspectOptions = OptionValues<typeof INSPECT_OPTIONS> & Pick<ExecutionHooks, 'signal'>;
export type ResolvedInspectOptions = WithDefaults<InspectOptions, typeof INSPECT_OPTIONS>;

export const INSPECT_HOSTS_OPTIONS = {
  ...pickOptions(SKILL_SELECTION_OPTIONS, 'skillPath', 'only', 'skip'),
  ...HOSTS_OPTIONS,
  ...defineOptions('Model', {
    hosts: {
      ...HOSTS_OPTIONS.hosts,
      description: `Show how these hosts list each skill: ${HOST_IDS.join(', ')}, or all`,
    },
  }),
  ...LISTING_OPTIONS,
};

export type InspectHostsOptions = OptionValues<typeof INSPECT_HOSTS_OPTIONS> & Pick<ExecutionHooks, 'signal'>;
