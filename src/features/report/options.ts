import { RESULTS_DIRECTORY_OPTIONS } from '../../session/options.ts';
import type { OptionValues } from '../../util/options.ts';
import { defineOptions } from '../../util/options.ts';

export const TRENDS_OPTIONS = defineOptions('Input', {
  results: {
    type: 'string',
    description: 'A results.json of skill-trigger or skill-creator, a directory that contains some, or - for stdin',
    repeatable: true,
    path: true,
    keywords: ['-'],
  },
  skillName: {
    type: 'string',
    description: "Limit trends to this skill, or set the title of skill-creator's result",
  },
});

export const REPORT_OPTIONS = { ...TRENDS_OPTIONS, ...RESULTS_DIRECTORY_OPTIONS };

export type TrendsOptions = OptionValues<typeof TRENDS_OPTIONS> & { signal?: AbortSignal };
