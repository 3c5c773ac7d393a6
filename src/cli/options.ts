import { REPORT_OPTIONS } from '../features/report/options.ts';
import type { OptionValues } from '../util/options.ts';
import { defineOptions } from '../util/options.ts';

// The options in this file exist only on the command line and in the config file, not in the API.

/** Every command has these. */
export const COMMON_OPTIONS = defineOptions('Output', {
  json: { type: 'boolean', description: 'Print the result as JSON even on a terminal', foundConfig: 'allowed' },
  summary: {
    type: 'boolean',
    description: 'Print a JSON summary under 8 kB in place of the tables and the result, for agents and scripts',
  },
  config: {
    type: 'string',
    description: 'The config file with defaults for these flags; --no-config disables it',
    defaultDescription: 'skill-trigger.config.yaml',
  },
});

export const VERBOSE_OPTIONS = defineOptions('Output', {
  verbose: { type: 'boolean', description: 'Show every query and run', foundConfig: 'allowed' },
});

export const DRY_RUN_OPTIONS = defineOptions('Limits', {
  dryRun: { type: 'boolean', description: 'Validate the input and show the plan, without using tokens' },
});

/** For a command that writes a results directory. */
export const RESULTS_OPTIONS = {
  ...defineOptions('Output', {
    resultsDir: REPORT_OPTIONS.resultsDir,
    report: {
      type: 'string',
      description: 'Write the HTML report to this file, or "none"',
      path: 'report',
      keywords: ['none', 'auto'],
      foundConfig: 'allowed',
      foundConfigValue: 'none',
    },
    markdown: { type: 'string', description: 'Also write a summary for a pull request to this file', path: 'report' },
    junit: { type: 'string', description: 'Also write JUnit XML to this file', path: 'report' },
    open: { type: 'boolean', description: 'Open the report in a browser' },
  }),
  ...VERBOSE_OPTIONS,
};

export type ResultsOptions = OptionValues<typeof RESULTS_OPTIONS>;
