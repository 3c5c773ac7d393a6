import type { ProgressEvent } from '../../runner/progress.ts';
import type { ExecutionHooks } from '../../session/options.ts';
import {
  PACKAGING_OPTIONS,
  SAMPLING_OPTIONS,
  SESSION_OPTIONS,
  SINGLE_SKILL_OPTIONS,
  SKILL_SELECTION_OPTIONS,
} from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions, omitOptions, RATIO_RANGE } from '../../util/options.ts';

/** These apply when neither an option nor the `quality_gate` of the manifest sets the threshold. */
export const DEFAULT_THRESHOLDS = { min_precision: 0.9, min_recall: 0.9, min_pass_rate: 1 } as const;

function declareThreshold<Metric extends string, Value extends number>(metric: Metric, defaultValue: Value) {
  return {
    type: 'number',
    description: `Fail when ${metric} is lower`,
    defaultDescription: `the manifest's, or ${defaultValue}`,
    range: RATIO_RANGE,
    foundConfig: 'allowed',
    foundConfigRange: { min: defaultValue, max: 1 },
  } as const;
}

export const PACK_OPTIONS = {
  ...omitOptions(SKILL_SELECTION_OPTIONS, 'description', 'only', 'skip'),
  ...SINGLE_SKILL_OPTIONS,
  ...defineOptions('Input', {
    packageVersion: {
      type: 'string',
      description: 'The version in the name of the ZIP file',
      defaultDescription: "the manifest's, the skill's or the plugin's",
      foundConfig: 'allowed',
    },
  }),
  ...defineOptions('Thresholds', {
    minPrecision: declareThreshold('the precision', DEFAULT_THRESHOLDS.min_precision),
    minRecall: declareThreshold('the recall', DEFAULT_THRESHOLDS.min_recall),
    minPassRate: declareThreshold('the pass rate of the quality runs', DEFAULT_THRESHOLDS.min_pass_rate),
  }),
  ...defineOptions('Permissions', {
    allowTools: {
      type: 'string',
      description: 'Tools that quality cases may use, such as Write',
      repeatable: true,
      grantsPermission: true,
    },
    allowScripts: {
      type: 'boolean',
      description: 'Run hooks, scaffold scripts and promptfoo with your privileges',
      grantsPermission: true,
    },
    allowRealServers: {
      type: 'boolean',
      description: "Start the plugin's MCP servers that have no mock, with your privileges",
      grantsPermission: true,
    },
    promptfooPath: {
      type: 'string',
      description: 'The promptfoo executable',
      defaultDescription: "the project's, or promptfoo on PATH",
      grantsPermission: true,
    },
  }),
  ...SAMPLING_OPTIONS,
  ...SESSION_OPTIONS,
  ...PACKAGING_OPTIONS,
};

/** The `folder` event is emitted once, before any run. `dir` is the results directory of the command. */
export type ReleaseEvent = ProgressEvent | { type: 'folder'; dir: string };

export type PackOptions = OptionValues<typeof PACK_OPTIONS> & ExecutionHooks<ReleaseEvent>;
export type ResolvedPackOptions = WithDefaults<PackOptions, typeof PACK_OPTIONS>;
