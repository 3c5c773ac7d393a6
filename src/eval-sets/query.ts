import type { EvalCase } from '../formats/eval-case.ts';

export interface SkillNames {
  /** The name in the listing: `plugin:skill` or `skill`. */
  listedName: string;
  /** Other names that identify the skill, such as its directory name and its front-matter name. */
  aliases: string[];
}

/** The label of one case for one skill. */
export interface EvalQuery extends EvalCase {
  /** The `listedName` of the skill that the label applies to. */
  skill: string;
  should_trigger: boolean;
  /** Set for a negative label that is implied by `expected_skill`: the skills that the row expects instead. */
  expected_other_skills?: string[];
  /** Set on a positive label that any of these skills, under test or not, also satisfies. */
  alternative_skills?: string[];
  note?: string;
  split?: 'train' | 'test';
  file: string;
  /** Display text such as `row 7`, `line 3` or `should_trigger, row 2`. */
  position: string;
}

export interface EvalSet {
  queries: EvalQuery[];
  /** Messages for the user about rows that were skipped or merged, and about assumptions of the reader. */
  notes: string[];
}
