import { z } from 'zod';
import { queryResultSchema, runMetadataSchema, summarySchema } from './evaluation.ts';
import { countSchema, createEnumSchema, createHeaderShape, notesSchema, ratioSchema } from './fields.ts';
import { replaySchema } from './replay.ts';
import { routingRuleSchema } from './routing-rule.ts';
import { usageSummarySchema } from './usage.ts';

const queryResultsSchema = z.array(queryResultSchema);

const candidateSchema = z.object({
  description: z.string(),
  descriptions: z
    .record(z.string(), z.string())
    .optional()
    .describe('With several skills: the descriptions of one group, by skill name.'),
  fate: createEnumSchema({
    rejected: 'validation or the reviewer rejected it, so it has no results',
    dropped: 'it was eliminated during selection',
    beaten: 'it won its iteration, but not the comparison with the best description on the held-out queries',
    kept: 'it became the best description',
  }),
  reason: z.string(),
  results: z
    .array(queryResultSchema.omit({ run_details: true }))
    .describe('The training queries that got a verdict before selection ended for this candidate.'),
});

const iterationSchema = z.object({
  iteration: countSchema.describe('Iteration 1 measures the original description.'),
  description: z.string().describe('The winning candidate.'),
  measured: z
    .boolean()
    .describe(
      'False if no candidate won. The description and results then repeat the best so far. In a loop over several skills, the lists of results are then empty.',
    ),
  candidates: z.array(candidateSchema),
  train_passed: countSchema,
  train_failed: countSchema,
  train_total: countSchema,
  train_results: queryResultsSchema,
  test_passed: countSchema.nullable().describe('The `test_` fields are null if no queries are held out.'),
  test_failed: countSchema.nullable(),
  test_total: countSchema.nullable(),
  test_results: queryResultsSchema.nullable(),
});

const scoredResultsSchema = z.object({ results: queryResultsSchema, summary: summarySchema });

/** Both sides are equal when the original description is also the best. */
const beforeAndAfterSchema = z.object({
  original: scoredResultsSchema,
  best: scoredResultsSchema,
  stored: scoredResultsSchema.optional().describe('The description in SKILL.md, if `--description` overrides it.'),
});

const exitReasonSchema = createEnumSchema({
  all_passed: 'the training and held-out queries passed, also in the confirmation runs',
  not_confirmed: 'they passed during selection, but not in the confirmation runs',
  final_set_failed: 'they passed, but a query of `--final-set` failed',
  max_iterations: '`--max-iterations` was reached',
  needs_files: 'the remaining misses are caused by missing files, which no description can fix',
  stopped: 'a limit, an error or an interrupt ended the loop',
  running: 'the loop has not ended',
});

const loopSkillSchema = z.object({
  name: z.string(),
  file: z.string(),
  original_description: z.string(),
  best_description: z.string(),
});

export const loopResultSchema = z
  .object({
    ...createHeaderShape('loop'),
    skill_name: z.string(),
    skills: z
      .array(loopSkillSchema)
      .optional()
      .describe(
        'Only in a loop over several skills: those that were selected for rewriting. The results then cover the skills with failures, and each field for one description is empty.',
      ),
    exit_reason: exitReasonSchema,
    original_description: z.string(),
    best_description: z.string(),
    best_score: z.string().nullable().describe('Such as `7/8`, from `confirmation`. Null until that is measured.'),
    best_train_score: z.string().nullable(),
    best_test_score: z.string().nullable().describe('`best_score`, or null if no queries are held out.'),
    final_description: z.string().describe('The description of the last iteration.'),
    best_iteration: countSchema.describe('1 if the original description is the best.'),
    iterations_run: countSchema,
    max_iterations: countSchema.describe('With several skills, the limit for all groups together.'),
    holdout: ratioSchema,
    seed: z.number(),
    train_size: countSchema,
    test_size: countSchema,
    history: z.array(iterationSchema),
    confirmation: beforeAndAfterSchema
      .optional()
      .describe('New runs after selection: on the held-out queries, or on the training queries if none are held out.'),
    final_set: beforeAndAfterSchema.optional().describe('Runs on `--final-set`, which selection never uses.'),
    regression: z
      .string()
      .optional()
      .describe(
        'Set if the text of `--description` is the best, but breaks a query of another skill. It is then not written.',
      ),
    routing_rule: routingRuleSchema.optional(),
    prompts: z.array(z.object({ role: z.string(), hash: z.string() })).describe('The prompts that were sent.'),
    rewrite_model: z.string().nullable(),
    stamp: runMetadataSchema,
    spend: usageSummarySchema,
    notes: notesSchema,
    replay: replaySchema.optional(),
    stopped: z.string().optional().describe('Why the loop stopped early.'),
  })
  .describe('The optimization of the descriptions of one or more skills.');

export type Candidate = z.infer<typeof candidateSchema>;
export type LoopSkill = z.infer<typeof loopSkillSchema>;
export type Iteration = z.infer<typeof iterationSchema>;
export type ScoredResults = z.infer<typeof scoredResultsSchema>;
export type BeforeAndAfter = z.infer<typeof beforeAndAfterSchema>;
export type ExitReason = z.infer<typeof exitReasonSchema>;
export type LoopResult = z.infer<typeof loopResultSchema>;
