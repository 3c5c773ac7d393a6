import { z } from 'zod';
import { conversationDigestSchema, evalCaseSchema } from './eval-case.ts';
import {
  amountSchema,
  countSchema,
  createHeaderShape,
  hostOptionsSchema,
  hostSchema,
  notesSchema,
  ratioSchema,
  simulatedSchema,
  stringListSchema,
} from './fields.ts';
import { labelSchema } from './label.ts';
import { omissionSchema } from './omission.ts';
import { pairedTestSchema } from './paired-test.ts';
import { replaySchema } from './replay.ts';
import { usageSchema, usageSummarySchema } from './usage.ts';

const missKindSchema = z.enum(['other-skill', 'missing-files', 'began-writing', 'answered', 'max-turns']);

export const toolCallSchema = z.object({
  turn: countSchema,
  tool: z.string(),
  detail: z.string().describe('The command, path or skill name.'),
});

const outcomeSchema = z.object({
  outcome: z.enum(['hit', 'miss', 'error']),
  skill: z.string().optional().describe('The first labeled skill that triggered.'),
  triggered_skills: stringListSchema.optional().describe('Set if several labeled skills triggered.'),
  limit: z.string().optional().describe('The limit that ended the run while a label was undecided.'),
  miss: missKindSchema.optional().describe('Why the run is a miss.'),
  reason: z.string().describe('The outcome as a sentence.'),
  turn: countSchema.describe('The turn that decided the outcome.'),
  trail: z.array(toolCallSchema).describe('The tool calls of the run.'),
  other_skills: stringListSchema.describe('Other skills that triggered.'),
  reply: z.string().describe("The beginning of the model's reply."),
  model: z.string().optional().describe('The model that responded.'),
});

export const runSchema = z
  .object({
    ...outcomeSchema.shape,
    ...usageSchema.shape,
    seconds: amountSchema,
    reused: z.boolean().optional().describe('Whether the run was read from the run cache.'),
  })
  .describe('One execution of one query.');

export const queryResultSchema = z.object({
  ...evalCaseSchema.shape,
  ...labelSchema.shape,
  trigger_rate: ratioSchema.nullable().describe('`triggers` divided by `runs`. Null if no run finished.'),
  triggers: countSchema.describe('The number of hits.'),
  runs: countSchema.describe('The number of hits and misses. Errors are not counted.'),
  pass: z.boolean().nullable().describe('The verdict. Null if the query has none.'),
  unstable: z.boolean().optional().describe('True if the runs disagree.'),
  satisfied_by: z
    .string()
    .optional()
    .describe(
      'The alternative skill with which the label passed. The row then counts for neither precision nor recall.',
    ),
  reason: z.string().optional().describe('Why the query failed or has no verdict.'),
  note: z.string().optional().describe('The note from the eval set.'),
  run_details: z.array(runSchema),
});

const intervalSchema = z.tuple([ratioSchema, ratioSchema]);

export const summarySchema = z.object({
  total: countSchema,
  passed: countSchema,
  failed: countSchema,
  errored: countSchema.describe('Queries without a verdict.'),
  precision: ratioSchema.nullable(),
  recall: ratioSchema.nullable(),
  f1: ratioSchema.nullable(),
  intervals: z
    .object({ precision: intervalSchema.nullable(), recall: intervalSchema.nullable(), f1: intervalSchema.nullable() })
    .describe('95% confidence intervals, each as `[low, high]`.'),
});

export const runMetadataSchema = z
  .object({
    tool_version: z.string().describe('The version of skill-trigger.'),
    host: hostSchema,
    host_options: hostOptionsSchema,
    descriptions_option: z
      .string()
      .optional()
      .describe('Set if the host listed no descriptions: the `--host-option` that makes it list them.'),
    workspace_reads: z
      .boolean()
      .optional()
      .describe('False if the model could not read the workspace before it chose a skill.'),
    cli_version: z.string().describe('The version of the host.'),
    model: z.string().nullable().describe('The model that responded. Null if none did.'),
    requested_model: z.string().describe('The model that was requested, with aliases resolved.'),
    effort: z.string().nullable(),
    login: z
      .string()
      .optional()
      .describe('`subscription`, `api-key`, `token`, `cloud` or `none`. Absent if simulated.'),
    provider: z.string().optional().describe('Such as `anthropic`, `gateway` or `bedrock`. Absent if simulated.'),
    date: z.string(),
    commit: z
      .string()
      .optional()
      .describe('The git commit that was checked out at the skill path. Uncommitted changes are also measured.'),
    eval_set_hash: z
      .string()
      .optional()
      .describe('In an evaluation: the hash of the queries and labels of all shards.'),
    competitors: stringListSchema,
    fixture: z.string().nullable(),
    simulated: simulatedSchema,
    runs_per_query: countSchema,
    trigger_threshold: ratioSchema,
    max_turns: countSchema.describe('The turn limit of a positive label.'),
    negative_max_turns: countSchema
      .optional()
      .describe('The turn limit of a negative label. Absent means `max_turns`.'),
    max_message_characters: countSchema
      .nullable()
      .optional()
      .describe('The length of one message at which a run is a miss.'),
    full_run: z.boolean(),
    hooks: z.boolean().optional().describe('Set by `--hooks`.'),
    instructions: z.string().optional().describe('The hash of the text of `--instructions`.'),
    hook_text: z.string().optional().describe('The hash of the text of `--hook-text`.'),
    after: conversationDigestSchema.optional(),
    installed: z.boolean().optional().describe('Set by `--installed`.'),
  })
  .describe('The versions, model and settings of the measurement.');

export const runPlanSchema = z
  .object({
    skills: stringListSchema,
    competitors: stringListSchema,
    fixture: z.string().nullable(),
    managed_hooks: stringListSchema.optional().describe('The events whose managed hooks run in every run.'),
    hook_files: stringListSchema.optional().describe('The files whose hooks `--hooks` runs.'),
    instruction_characters: countSchema.optional().describe('The length of the text of `--instructions`.'),
    hook_text_characters: countSchema.optional().describe('The length of the text of `--hook-text`.'),
    after_messages: countSchema.optional().describe('The number of messages that `--after` puts before each query.'),
    variants: stringListSchema.optional().describe('Set by `compare`. The runs and the cost cover all of them.'),
    not_included: z.array(omissionSchema).optional(),
    hosts: stringListSchema.optional().describe('The agent CLIs. Absent means `claude-code`.'),
    model: z.string(),
    login: z.string().optional().describe('The account that pays for the runs. Absent if simulated.'),
    simulated: simulatedSchema,
    queries: countSchema,
    positives: countSchema.optional().describe('The queries that should trigger a skill under test.'),
    negatives: countSchema.optional().describe('The queries that have only negative labels.'),
    most_runs: countSchema.describe('The upper bound on new runs.'),
    stored_runs: countSchema.describe('Runs that are already in the run cache.'),
    quality_runs: countSchema.optional().describe('The part of `most_runs` that runs quality cases.'),
    most_asks: countSchema
      .optional()
      .describe('The upper bound on the requests that write queries, cases or a skill, without those of `run-loop`.'),
    estimated_cost_usd: amountSchema.describe(
      "An estimate for `most_runs` and `most_asks` at the host's prices, with no prompt cache.",
    ),
    typical_cost_usd: amountSchema
      .optional()
      .describe(
        'An estimate with the prompt cache, if the runs of each query agree and end in one turn. Absent if later runs depend on the results.',
      ),
    max_cost_usd: amountSchema.describe('The cost limit.'),
  })
  .describe('What a command is about to measure, with upper bounds on its runs and cost.');

const skillScoreSchema = z.object({
  name: z.string(),
  description: z.string(),
  summary: summarySchema.describe('`total` is 0 for a skill with no queries.'),
});

const confusionCellSchema = z.object({
  expected: z.string().nullable().describe('The skill that should trigger. Null if no skill under test should.'),
  taken_by: z.string().nullable().describe('The skill that triggered first in most runs, under test or not.'),
  queries: countSchema,
});

export const evalResultSchema = z
  .object({
    ...createHeaderShape('eval'),
    skill_name: z.string().describe('The skills under test, separated by commas.'),
    description: z.string().describe('Empty if several skills are under test.'),
    results: z.array(queryResultSchema),
    summary: summarySchema,
    skills: z.array(skillScoreSchema).describe('The scores of each skill under test.'),
    matrix: z.array(confusionCellSchema).describe('The confusion matrix, without its empty cells.'),
    stamp: runMetadataSchema,
    spend: usageSummarySchema,
    notes: notesSchema,
    replay: replaySchema.optional(),
    stopped: z.string().optional().describe('Why the evaluation stopped early.'),
    shard: z
      .object({ index: countSchema, count: countSchema, of: z.string() })
      .optional()
      .describe('Shards with the same `of` hash can be merged.'),
  })
  .describe('The evaluation of a set of queries on one model.');

export const comparisonSchema = z
  .object({
    ...createHeaderShape('comparison'),
    models: z.array(evalResultSchema).min(1),
    tests: z.array(pairedTestSchema).optional().describe('One for each model after the first, against the first.'),
  })
  .describe('The evaluations of the same queries on several models or hosts.');

export const queryTrialSchema = z
  .object({
    ...createHeaderShape('query'),
    ...evalCaseSchema.shape,
    entries: stringListSchema.describe('The listing entry of each skill under test, as the model received it.'),
    run: runSchema,
    pass: z.boolean().nullable().optional().describe('Whether the run met the expectation. Null after an error.'),
    stamp: runMetadataSchema,
    notes: notesSchema,
  })
  .describe('One run of one query.');

export type MissKind = z.infer<typeof missKindSchema>;
export type ToolCall = z.infer<typeof toolCallSchema>;
export type Outcome = z.infer<typeof outcomeSchema>;
export type Run = z.infer<typeof runSchema>;
export type QueryResult = z.infer<typeof queryResultSchema>;
export type Interval = z.infer<typeof intervalSchema>;
export type Summary = z.infer<typeof summarySchema>;
export type RunMetadata = z.infer<typeof runMetadataSchema>;
export type Usage = z.infer<typeof usageSchema>;
export type UsageSummary = z.infer<typeof usageSummarySchema>;
export type RunPlan = z.infer<typeof runPlanSchema>;
export type SkillScore = z.infer<typeof skillScoreSchema>;
export type ConfusionCell = z.infer<typeof confusionCellSchema>;
export type EvalResult = z.infer<typeof evalResultSchema>;
export type Comparison = z.infer<typeof comparisonSchema>;
export type QueryTrial = z.infer<typeof queryTrialSchema>;
