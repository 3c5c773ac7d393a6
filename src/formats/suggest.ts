import { z } from 'zod';
import { countSchema, createHeaderShape, simulatedSchema } from './fields.ts';
import { usageSummarySchema } from './usage.ts';

const suggestionSchema = z.object({
  query: z.string(),
  should_trigger: z.boolean(),
  instead: z.string().optional().describe('The skill that should trigger instead.'),
  note: z.string(),
});

const skillSuggestionsSchema = z.object({
  skill_name: z.string(),
  skill_dir: z.string(),
  file: z.string().describe('The path of the eval set.'),
  added: z.array(suggestionSchema),
  kept: countSchema.describe('The number of rows that the eval set already had.'),
});

export const suggestResultSchema = z
  .object({
    ...createHeaderShape('suggest'),
    ...skillSuggestionsSchema.omit({ skill_dir: true }).shape,
    skills: z
      .array(skillSuggestionsSchema)
      .optional()
      .describe('For a collection, the new eval sets. `file` and `added` are then empty.'),
    skipped: z
      .array(z.object({ skill_name: z.string(), reason: z.string() }))
      .optional()
      .describe('For a collection, the skills that got no new eval set.'),
    stopped: z.string().optional().describe('Why some eval sets of a collection were not created.'),
    simulated: simulatedSchema,
    spend: usageSummarySchema,
  })
  .describe('The queries that a model added to an eval set.');

export type Suggestion = z.infer<typeof suggestionSchema>;
export type SuggestResult = z.infer<typeof suggestResultSchema>;
export type SkillSuggestions = z.infer<typeof skillSuggestionsSchema>;
