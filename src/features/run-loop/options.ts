import type { InlineRowOptions } from '../../eval-sets/inline-rows.ts';
import type { LoopResult } from '../../formats/loop.ts';
import type { ProgressEvent } from '../../runner/progress.ts';
import type { ExecutionHooks } from '../../session/options.ts';
import {
  ENVIRONMENT_OPTIONS,
  HOST_OPTIONS,
  REWRITE_OPTIONS,
  SAMPLING_OPTIONS,
  SESSION_OPTIONS,
  SKILL_SELECTION_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions } from '../../util/options.ts';

export const RUN_LOOP_OPTIONS = {
  ...SKILL_SELECTION_OPTIONS,
  ...defineOptions('Input', {
    skillPath: {
      ...SKILL_SELECTION_OPTIONS.skillPath,
      description: 'One or more skills, or a collection; the skills with failures are rewritten',
      repeatable: true,
    },
  }),
  ...ENVIRONMENT_OPTIONS,
  ...defineOptions('Input', {
    finalSet: {
      type: 'string',
      description: 'Test queries that are scored once, after the last iteration',
      repeatable: true,
      path: true,
      foundConfig: 'input',
    },
  }),
  ...SAMPLING_OPTIONS,
  ...HOST_OPTIONS,
  ...SESSION_OPTIONS,
  ...REWRITE_OPTIONS,
  ...defineOptions('Behavior', {
    holdout: {
      type: 'number',
      description: 'The fraction of the queries that is hidden from the rewriter',
      default: 0.4,
      range: { min: 0, below: 1 },
      foundConfig: 'allowed',
    },
    routingRule: {
      type: 'boolean',
      description: "If rewording stalls, also propose a few lines for the project's instructions, such as CLAUDE.md",
    },
    candidates: {
      type: 'integer',
      description: 'The number of descriptions proposed in each iteration',
      default: 3,
      range: { min: 1, max: 10 },
      foundConfig: 'allowed',
    },
  }),
};

/** A `snapshot` event carries the result so far. */
export type LoopEvent = ProgressEvent | { type: 'snapshot'; result: LoopResult };

type ListOptions = OptionValues<typeof RUN_LOOP_OPTIONS> & InlineRowOptions & ExecutionHooks<LoopEvent>;
export type RunLoopOptions = Omit<ListOptions, 'skillPath'> & { skillPath?: string | string[] };
export type ResolvedRunLoopOptions = WithDefaults<ListOptions, typeof RUN_LOOP_OPTIONS>;
