import { z } from 'zod';
import { countSchema } from './fields.ts';

// skill-creator's scripts save only counts of hits: no metadata, cost or runs. `readResult` adds the `format` field.

const queryResultsSchema = z.array(
  z.object({
    query: z.string(),
    should_trigger: z.boolean(),
    triggers: countSchema,
    runs: countSchema,
    pass: z.boolean(),
  }),
);

export const creatorEvalSchema = z.object({
  format: z.literal('skill-creator/eval'),
  skill_name: z.string(),
  description: z.string(),
  results: queryResultsSchema,
});

export const creatorLoopSchema = z.object({
  format: z.literal('skill-creator/loop'),
  skill_name: z.string().optional(),
  exit_reason: z.string(),
  original_description: z.string(),
  best_description: z.string(),
  history: z.array(
    z.object({
      iteration: countSchema,
      description: z.string(),
      train_results: queryResultsSchema,
      test_results: queryResultsSchema.nullish(),
    }),
  ),
});

/** The output of `run_eval.py`. */
export type CreatorEval = z.infer<typeof creatorEvalSchema>;

/** The `results.json` of `run_loop.py`. Its held-out scores come from the runs that selected the winner. */
export type CreatorLoop = z.infer<typeof creatorLoopSchema>;

/** Identifies a skill-creator result by its keys, because it has no `format` field. */
export function detectCreatorFormat(data: object): (CreatorEval | CreatorLoop)['format'] | undefined {
  if ('history' in data && 'best_description' in data) return 'skill-creator/loop';
  return 'results' in data && 'skill_name' in data ? 'skill-creator/eval' : undefined;
}
