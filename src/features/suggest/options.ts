import { HOST_IDS } from '../../formats/hosts.ts';
import type { ExecutionHooks } from '../../session/options.ts';
import {
  HOST_OPTIONS,
  SESSION_OPTIONS,
  SKILL_SELECTION_OPTIONS,
  SUGGESTION_COUNT_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, pickOptions } from '../../util/options.ts';

export const SUGGEST_OPTIONS = {
  ...pickOptions(SKILL_SELECTION_OPTIONS, 'skillPath', 'only', 'skip'),
  ...defineOptions('Input', {
    evalSet: {
      ...SKILL_SELECTION_OPTIONS.evalSet,
      description: 'The eval set to extend or create; for a collection, a pattern with {skill}',
      defaultDescription: 'the one next to the skill, or evals/triggers.json',
      // `suggest` writes this file.
      foundConfig: undefined,
    },
    with: SKILL_SELECTION_OPTIONS.with,
    alone: { ...SKILL_SELECTION_OPTIONS.alone, description: 'Exclude the sibling skills' },
  }),
  ...SUGGESTION_COUNT_OPTIONS,
  ...pickOptions(HOST_OPTIONS, 'host', 'hostPath'),
  ...SESSION_OPTIONS,
  ...defineOptions('Model', {
    host: { ...HOST_OPTIONS.host, description: `The agent CLI that writes the queries: ${HOST_IDS.join(', ')}` },
    model: { ...SESSION_OPTIONS.model, description: 'The model that writes the queries' },
  }),
};

export type SuggestOptions = OptionValues<typeof SUGGEST_OPTIONS> & ExecutionHooks;
export type ResolvedSuggestOptions = WithDefaults<SuggestOptions, typeof SUGGEST_OPTIONS>;
