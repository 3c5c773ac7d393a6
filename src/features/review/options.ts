import { RESULTS_DIRECTORY_OPTIONS, SKILL_SELECTION_OPTIONS } from '../../session/options.ts';
import type { OptionValues, WithDefaults } from '../../util/options.ts';
import { defineOptions } from '../../util/options.ts';

export const REVIEW_OPTIONS = {
  ...defineOptions('Input', {
    skillPath: SKILL_SELECTION_OPTIONS.skillPath,
    only: { ...SKILL_SELECTION_OPTIONS.only, description: 'Show only these skills or plugins, separated by commas' },
    skip: { ...SKILL_SELECTION_OPTIONS.skip, description: 'Show all but these skills or plugins' },
    evalSet: {
      ...SKILL_SELECTION_OPTIONS.evalSet,
      description: "An eval set to edit or create; {skill} stands for each skill's directory name",
      defaultDescription: 'those next to the skills, or evals/triggers.json',
      // `review` writes this file.
      foundConfig: undefined,
    },
    proposals: {
      type: 'string',
      description: 'The proposals of harvest queries to accept or dismiss',
      defaultDescription: 'those in your data directory',
      path: true,
    },
    resultsDir: { ...RESULTS_DIRECTORY_OPTIONS.resultsDir, description: 'The directory with the results of run-eval' },
  }),
  ...defineOptions('Behavior', {
    port: {
      type: 'integer',
      description: 'The port on 127.0.0.1',
      defaultDescription: 'a free port',
      range: { min: 0, max: 65_535 },
    },
  }),
};

/** The page is available at `url`, which contains its access token. */
export interface ReviewEvent {
  type: 'listening';
  url: string;
}

export type ReviewOptions = OptionValues<typeof REVIEW_OPTIONS> & {
  /** Ends the review like the page's Finish button, so the function resolves. */
  signal?: AbortSignal;
  onProgress?: (event: ReviewEvent) => void;
};
export type ResolvedReviewOptions = WithDefaults<ReviewOptions, typeof REVIEW_OPTIONS>;
