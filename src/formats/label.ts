import { z } from 'zod';
import { stringListSchema } from './fields.ts';

/** What one skill is expected to do for one case. */
export const labelSchema = z.object({
  skill: z.string().describe('The skill that the label applies to. Empty for any skill under test.'),
  should_trigger: z.boolean(),
  alternative_skills: stringListSchema.optional().describe('Other skills that also satisfy a positive label.'),
  expected_other_skills: stringListSchema
    .optional()
    .describe('Set on a negative that `expected_skill` only implies. It is decided when one of these skills triggers.'),
});

export type RunLabel = z.infer<typeof labelSchema>;

/** The start of `Run.limit` for a run that an edit ended. */
export const BEGAN_WRITING_PREFIX = 'began writing';

interface RunOutcome {
  outcome: string;
  skill?: string;
  triggered_skills?: string[];
}

/** Whether `skill` triggered before its label was decided. */
export function hasTriggered(run: RunOutcome, skill: string): boolean {
  return skill === '' ? run.outcome === 'hit' : (run.triggered_skills?.includes(skill) ?? run.skill === skill);
}

export function isHit(run: RunOutcome, { skill = '', alternative_skills }: Partial<RunLabel>): boolean {
  return hasTriggered(run, skill) || (alternative_skills?.some((name) => hasTriggered(run, name)) ?? false);
}
