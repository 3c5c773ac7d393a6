import { z } from 'zod';
import { evalCaseSchema } from './eval-case.ts';
import { evalResultSchema, summarySchema } from './evaluation.ts';
import {
  countSchema,
  createEnumSchema,
  createHeaderShape,
  hostSchema,
  notesSchema,
  ratioSchema,
  simulatedSchema,
  stringListSchema,
} from './fields.ts';
import { usageSummarySchema } from './usage.ts';

const findingKindSchema = createEnumSchema({
  regression: 'it passed in the baseline, and a change in the repository makes it fail',
  'new-failing': 'it is not in the baseline, and also fails its retest',
  drift: 'it passed in the baseline, and now also fails in the state of the baseline',
  flaky: 'it passed in the baseline and failed now, but the retest found no significant difference',
  worse: 'it passed in the baseline that `--update` replaced, and fails in the new one',
  improved: 'it failed in the baseline, and passes now',
  new: 'it is not in the baseline',
  removed: 'it is only in the baseline',
  unmeasured: 'an error or a limit left it without a verdict',
});

const findingSchema = z.object({
  kind: findingKindSchema,
  skill: z.string(),
  ...evalCaseSchema.shape,
  should_trigger: z.boolean(),
  reason: z.string().describe('The evidence, as a sentence.'),
  taken_by: z.string().optional().describe('The skill that triggered instead of `skill`.'),
  changed_files: stringListSchema
    .optional()
    .describe('Changed files that the failing runs could access. Those that a tool call names come first.'),
  hash_only: z
    .boolean()
    .optional()
    .describe(
      'Set if the baseline has only a hash of one of `changed_files`, so that the `old` runs had its current content.',
    ),
  halves_recall: z
    .boolean()
    .optional()
    .describe('Set on drift that halves the recall of `skill`, which fails the check.'),
  pairs: z
    .object({ old: z.array(z.boolean()), new: z.array(z.boolean()) })
    .optional()
    .describe("Whether each retest run passed, with the baseline's state and with the current one."),
});

const changeKindSchema = z.enum(['changed', 'added', 'removed']);

const projectChangeSchema = z.object({
  type: z.enum(['instructions', 'settings', 'option', 'file']),
  name: z.string().describe('The path of the file, or the flag of the option.'),
  kind: changeKindSchema,
  keys: stringListSchema.describe('The settings that changed.'),
});

const changeSchema = z.object({
  skill: z.string(),
  file: z.string().optional(),
  kind: changeKindSchema,
  keys: stringListSchema.describe('The keys that changed, such as `description`.'),
  before: z.string().optional().describe('The description in the baseline.'),
  after: z.string().optional().describe('The current description.'),
});

const skillScoresSchema = z.array(z.object({ name: z.string(), summary: summarySchema }));

const scopeSchema = z.object({
  measured_queries: countSchema.describe('Includes the sampled queries whose one run agreed with the baseline.'),
  total_queries: countSchema,
  full_reason: z.string().optional().describe('Why every query was measured.'),
  scores: skillScoresSchema.describe(
    "Each skill's scores, with the baseline's verdict for a query that was not measured.",
  ),
});

const modelCheckSchema = z.object({
  host: hostSchema,
  model: z.string(),
  changes: z.array(changeSchema).describe('Skills and competitors whose routing keys differ from the baseline.'),
  project_changes: z.array(projectChangeSchema).optional().describe('The other differences from the baseline.'),
  baseline_hits: z
    .record(z.string(), countSchema)
    .optional()
    .describe('The number of current positive queries that passed in the baseline, by skill name.'),
  baseline_scores: skillScoresSchema.optional().describe('The scores of each skill in the baseline.'),
  scope: scopeSchema
    .optional()
    .describe('Set by `--changed`. `evaluation` then has only the queries with a new verdict.'),
  truncated_skills: stringListSchema
    .optional()
    .describe('The skills under test whose descriptions are truncated, because the listing is over its budget.'),
  findings: z.array(findingSchema).describe('Queries whose result differs from the baseline.'),
  evaluation: evalResultSchema.optional().describe('Absent with `--frozen`, and if a skill is no longer listed.'),
});

export const checkResultSchema = z
  .object({
    ...createHeaderShape('check'),
    mode: z.enum(['check', 'update', 'frozen']),
    status: z.enum(['passed', 'failed', 'error']).describe('These correspond to exit codes 0, 1 and 2.'),
    problems: stringListSchema.describe('Why the check did not pass.'),
    baseline: z.string().describe('The path of the baseline file.'),
    simulated: simulatedSchema,
    arguments: z
      .object({
        skill_path: z.string(),
        input: stringListSchema.describe('The flags that select the same queries, competitors and project.'),
        update: stringListSchema.describe('The arguments of `check` that accept the current state.'),
      })
      .optional()
      .describe('The arguments for the commands that the reports suggest.'),
    untested_skills: stringListSchema.optional().describe('The skills that fail `--require-eval-set`.'),
    models: z.array(modelCheckSchema),
    places: z
      .record(z.string(), z.object({ file: z.string(), line: countSchema }))
      .describe('The location of each description, by skill name.'),
    limits: z.object({
      min_precision: ratioSchema.optional(),
      min_recall: ratioSchema.optional(),
      fail_on_drift: z.boolean().optional(),
    }),
    spend: usageSummarySchema.optional(),
    notes: notesSchema,
  })
  .describe('The comparison of the current skills with a baseline.');

export type FindingKind = z.infer<typeof findingKindSchema>;
export type Finding = z.infer<typeof findingSchema>;
export type Change = z.infer<typeof changeSchema>;
export type ProjectChange = z.infer<typeof projectChangeSchema>;
export type ModelCheck = z.infer<typeof modelCheckSchema>;
export type CheckResult = z.infer<typeof checkResultSchema>;
