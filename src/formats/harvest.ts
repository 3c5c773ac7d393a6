import { z } from 'zod';
import { evalCaseSchema } from './eval-case.ts';
import { countSchema, createEnumSchema, createHeaderShape, simulatedSchema, stringListSchema } from './fields.ts';
import { scanSummarySchema, watermarkSchema } from './transcript-scan.ts';
import { usageSummarySchema } from './usage.ts';

export const proposalSchema = z
  .object({
    skill: z.string(),
    ...evalCaseSchema.pick({ query: true, prior_messages: true }).shape,
    should_trigger: z.literal(true),
    kind: createEnumSchema({ missed: 'the user had to invoke the skill manually', fired: 'the skill triggered' }),
    note: z.string(),
    date: z.string(),
    transcript: z.string().describe('The path of the transcript that contains the query.'),
  })
  .describe('A proposed eval set row.');

export const queryHarvestSchema = z
  .object({
    ...createHeaderShape('harvest-queries'),
    file: z.string().describe('The path of the proposals file.'),
    ...scanSummarySchema.shape,
    proposals: z.array(proposalSchema).describe('The new proposals, with missed triggers first.'),
  })
  .describe('Eval queries that were found in transcripts.');

export const queriesStateSchema = z
  .object({
    ...createHeaderShape('queries-state'),
    watermark: watermarkSchema,
    proposed: stringListSchema.default([]).describe('A hash of every proposal, so that a deleted one is not repeated.'),
  })
  .describe('The state of `harvest queries`.');

const draftReportSchema = z.object({
  name: z.string(),
  dir: z.string().describe('The current directory of the draft.'),
  status: z.enum(['passed', 'failed', 'installed']),
  score: z.object({ passed: countSchema, total: countSchema }).optional().describe('Absent if it was not measured.'),
  problem: z.string().optional().describe('Why the draft could not be measured or installed.'),
});

export const skillHarvestSchema = z
  .object({
    ...createHeaderShape('harvest-skills'),
    ...scanSummarySchema.shape,
    drafts: z.array(draftReportSchema).describe('The drafts that this command wrote, measured or installed.'),
    skipped: z
      .array(z.object({ prompt: z.string(), count: countSchema, reason: z.string() }))
      .describe('Recurring tasks that get no skill, each with its latest prompt.'),
    waiting: countSchema.describe('The number of tasks that are stored in case they recur.'),
    simulated: simulatedSchema,
    spend: usageSummarySchema.optional(),
    stopped: z.string().optional().describe('Why the command stopped early.'),
  })
  .describe('Skills that were drafted from recurring tasks in transcripts.');

const taskRecordSchema = z.object({
  id: z.string(),
  at: z.number().describe('The start time, in milliseconds since 1970.'),
  cwd: z.string(),
  why: z.array(z.enum(['long', 'workaround', 'correction'])).describe('Why the task was recorded.'),
  prompt: z.string(),
  steps: stringListSchema.describe('The tool calls and messages, in order.'),
});

/** The features by which tasks are clustered: the stems of the prompt, and the programs that were run. */
const signatureSchema = z.object({ words: stringListSchema, programs: stringListSchema });

const draftSchema = z.object({
  dir: z.string(),
  cwd: z
    .string()
    .describe("The most frequent working directory of its tasks, which determines the draft's competitors."),
  files: z.record(z.string(), z.string()).optional().describe('File contents that are not yet written to `dir`.'),
  score: z
    .object({ of: z.string(), passed: z.number(), total: z.number() })
    .optional()
    .describe('The last evaluation. `of` is a hash of the evaluated files.'),
});

export const skillsStateSchema = z
  .object({
    ...createHeaderShape('skills-state'),
    watermark: watermarkSchema,
    episodes: z.array(taskRecordSchema).default([]).describe('Tasks that may recur.'),
    settled: z.array(signatureSchema).default([]).describe('Signatures of the clusters that were drafted or skipped.'),
    most: z
      .number()
      .optional()
      .describe('The size of the largest cluster. Absent if the tasks must be clustered again.'),
    drafts: z.array(draftSchema).default([]),
  })
  .describe('The state of `harvest skills`.');

export type Proposal = z.infer<typeof proposalSchema>;
export type QueryHarvest = z.infer<typeof queryHarvestSchema>;
export type DraftReport = z.infer<typeof draftReportSchema>;
export type SkillHarvest = z.infer<typeof skillHarvestSchema>;
export type TaskRecord = z.infer<typeof taskRecordSchema>;
export type Signature = z.infer<typeof signatureSchema>;
export type Draft = z.infer<typeof draftSchema>;
export type SkillsState = z.infer<typeof skillsStateSchema>;
