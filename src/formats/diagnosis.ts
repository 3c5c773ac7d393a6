import { z } from 'zod';
import { evalCaseSchema } from './eval-case.ts';
import { runMetadataSchema } from './evaluation.ts';
import { countSchema, createEnumSchema, createHeaderShape, notesSchema, stringListSchema } from './fields.ts';
import { usageSummarySchema } from './usage.ts';

const statusSchema = createEnumSchema({
  triggers: 'the skill triggers',
  explained: 'it does not, and `causes` says why',
  inconclusive: 'it does not trigger reliably, and `causes` explains that only in part or not at all',
  stopped: 'a limit or an error ended the search',
});

const triggerCountSchema = z.object({
  triggers: countSchema.describe('The number of hits.'),
  runs: countSchema.describe('The number of hits and misses.'),
});

const stepSchema = z.object({
  phase: createEnumSchema({
    baseline: 'the whole configuration, without the causes found so far',
    search: 'a step of the bisection',
    confirmation: 'new runs that test a candidate',
  }),
  label: z.string().describe('The configuration, in a few words.'),
  removed: stringListSchema.describe('The names of the parts that the runs did not include.'),
  ...triggerCountSchema.shape,
  other_skills: stringListSchema.describe('The skills that triggered in the misses.'),
});

const causeSchema = z.object({
  kind: createEnumSchema({
    'not-listed': "the model does not see the skill's entry",
    'listing-budget': 'the listing is over its budget, which removes or truncates the description',
    competitor: 'another skill',
    instructions: 'an instruction file',
    hook: "a hook's output",
    conversation: 'the earlier messages',
    description: 'the skill also fails without any other part of the configuration',
  }),
  name: z.string().describe('The skill, file or hook.'),
  file: z.string().nullable(),
  line: countSchema.optional(),
  explanation: z.string(),
  queries: stringListSchema.describe('The queries for which runs confirmed the cause. Empty if it needed no runs.'),
  confirmation: z
    .object({ with: triggerCountSchema, without: triggerCountSchema.optional() })
    .optional()
    .describe('The new runs with and without the cause, summed over `queries`.'),
  action: z.string().describe('What to do with `remedy`.'),
  remedy: z.string().describe('A command or a text to paste.'),
});

export const diagnosisSchema = z
  .object({
    ...createHeaderShape('diagnosis'),
    skill_name: z.string(),
    installed: z.boolean().describe('Whether the host loads a skill of this name. If not, the runs added it.'),
    status: statusSchema,
    causes: z.array(causeSchema),
    queries: z
      .array(z.object({ ...evalCaseSchema.shape, status: statusSchema, steps: z.array(stepSchema) }))
      .describe('Empty if a check that needs no runs found the cause.'),
    next_steps: z
      .array(z.object({ reason: z.string(), command: z.string() }))
      .describe('Commands for what was not tested or not explained.'),
    stamp: runMetadataSchema,
    spend: usageSummarySchema,
    notes: notesSchema,
    stopped: z.string().optional().describe('Why the search stopped early.'),
  })
  .describe("Why a skill does not trigger in the user's own configuration.");

export type Diagnosis = z.infer<typeof diagnosisSchema>;
export type DiagnosisCause = z.infer<typeof causeSchema>;
export type DiagnosisStep = z.infer<typeof stepSchema>;
export type DiagnosedQuery = Diagnosis['queries'][number];
