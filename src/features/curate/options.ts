import type { ExecutionHooks } from '../../session/options.ts';
import {
  LISTING_OPTIONS,
  RESULTS_DIRECTORY_OPTIONS,
  SKILL_SELECTION_OPTIONS,
  TRANSCRIPT_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, pickOptions } from '../../util/options.ts';

export const CURATE_OPTIONS = {
  ...defineOptions('Input', {
    skillPath: {
      type: 'string',
      description: SKILL_SELECTION_OPTIONS.skillPath.description,
      defaultDescription: 'all installed skills',
      path: true,
      foundConfig: 'input',
    },
    resultsDir: {
      ...RESULTS_DIRECTORY_OPTIONS.resultsDir,
      description: "Saved results, to find skills that trigger on each other's queries",
    },
  }),
  ...TRANSCRIPT_OPTIONS,
  ...defineOptions('Permissions', {
    apply: { type: 'boolean', description: 'Take a snapshot, then make the planned changes', grantsPermission: true },
  }),
  ...defineOptions('Output', {
    merges: {
      type: 'string',
      description: 'The file for merge proposals',
      defaultDescription: 'merges.md in --state-dir',
      path: true,
    },
  }),
  ...LISTING_OPTIONS,
};

export type CurateOptions = OptionValues<typeof CURATE_OPTIONS> & ExecutionHooks;
export type ResolvedCurateOptions = WithDefaults<CurateOptions, typeof CURATE_OPTIONS>;

/** With `skillPath`, the latest snapshot that changed a skill under that path is restored. */
export const RESTORE_OPTIONS = pickOptions(CURATE_OPTIONS, 'skillPath', 'stateDir');

export type RestoreOptions = OptionValues<typeof RESTORE_OPTIONS> & Pick<ExecutionHooks, 'signal'>;
