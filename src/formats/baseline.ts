import { z } from 'zod';
import { conversationDigestSchema, evalCaseSchema } from './eval-case.ts';
import { createHeaderShape, hostOptionsSchema, hostSchema, simulatedSchema, stringListSchema } from './fields.ts';
import { routingSettingsSchema } from './routing-settings.ts';

// Baselines are written from parsed values, so the key order in this file is the key order in users' repositories.

export const baselineEntrySchema = z
  .object({
    listed_as: z.string().min(1).describe('The name in the listing.'),
    file: z.string().optional().describe('The file of a skill under test, relative to the baseline.'),
    project_path: z
      .string()
      .optional()
      .describe("The directory that contains a project skill's `.claude`, `.agents` or the like."),
    plugin: z.string().optional(),
    declaration_index: z.int().positive().optional().describe("Which of its plugin's paths declares the skill."),
    command: z.boolean().optional().describe('True for a slash command file.'),
    aliases: stringListSchema.optional(),
    name: z.string().optional(),
    description: z.string(),
    when_to_use: z.string().optional(),
    paths: stringListSchema.optional(),
    'disable-model-invocation': z.boolean().optional(),
  })
  .describe("The data needed to reproduce a skill's listing entry.");

const baselineRowSchema = z.object({
  ...evalCaseSchema.omit({ prior_messages: true }).shape,
  skill: z.string(),
  should_trigger: z.boolean(),
  alternative_skills: stringListSchema.optional().describe('Other skills that also satisfy a positive label.'),
  pass: z.boolean(),
  satisfied_by: z.string().optional().describe('The alternative skill with which the label passed.'),
  confirmed: z
    .boolean()
    .optional()
    .describe('Set if the query can depend on files that are stored as hashes, and it also passed further runs.'),
  triggered_skills: stringListSchema
    .optional()
    .describe("On a query's first row: the unexpected skills that triggered in this or an earlier measurement."),
  accessed_files: stringListSchema
    .optional()
    .describe("On a query's first row, if it can access files: the tracked files that its tool calls named."),
});

/** Stored text is written to this path in the workspace, so the path must stay inside it. */
const instructionPathSchema = z
  .string()
  .refine((path) => path.split('/').every((segment) => !/^(\.{0,2}|\.git)$|[\\\0]/i.test(segment)));
const hashesSchema = z.record(z.string(), z.string());

const baselineProjectSchema = z.object({
  settings: z.array(routingSettingsSchema).describe('The shared routing settings.'),
  instructions: z
    .record(instructionPathSchema, z.string(), { error: 'this is not a path inside the project' })
    .describe('The text of each tracked instruction file, rule, agent and imported file, by path.'),
  instruction_hashes: hashesSchema.describe('The hash of each such file that is local, too large or has a secret.'),
  files: hashesSchema.describe('The hash of each other tracked file of the fixture, by path.'),
  untracked: hashesSchema.describe('The hash of each untracked file of the fixture, by the hash of its path.'),
});

export const baselineRecordSchema = z.object({
  stamp: z
    .object({
      simulated: simulatedSchema,
      host: hostSchema,
      host_options: hostOptionsSchema,
      requested_model: z.string().min(1),
      model: z.string().nullable(),
      effort: z.string().nullable(),
      runs_per_query: z.int().positive(),
      trigger_threshold: z.number().positive().max(1),
      max_turns: z.int().positive(),
      negative_max_turns: z.int().positive().optional(),
      full_run: z.boolean(),
      hooks: z.boolean().optional().describe('Set by `--hooks`. No command or output of a hook is stored.'),
      instructions: z.string().optional().describe('The hash of the text of `--instructions`.'),
      hook_text: z.string().optional().describe('The hash of the text of `--hook-text`.'),
      after: conversationDigestSchema.optional(),
      installed: z.boolean().optional().describe('Set by `--installed`. Nothing that the flag adds is stored.'),
      cli_version: z.string(),
      tool_version: z.string(),
      date: z.string(),
    })
    .describe('The versions, model and settings of the measurement.'),
  skills: z.array(baselineEntrySchema),
  competitors: z.array(baselineEntrySchema),
  truncated_skills: stringListSchema.optional().describe('The entries that the listing budget truncated.'),
  predicted_drops: hashesSchema
    .optional()
    .describe('For each skill that breaks a front-matter rule of the host, the hash of the cause.'),
  eval_sets: stringListSchema.optional().describe('The eval sets, relative to the baseline.'),
  labels_hash: z.string().describe('A hash of the queries and their labels.'),
  queries: z.array(baselineRowSchema).describe('The verdict of each query.'),
  project: baselineProjectSchema.optional().describe('Absent in a record that was measured for version 1.'),
});

export const baselineSchema = z
  .object({
    ...createHeaderShape('baseline'),
    version: z.literal(2),
    models: z.array(baselineRecordSchema).describe('One record for each host, model and selection of skills.'),
  })
  .describe('The state and the verdicts that `check` compares with.');

/** Converts the JSON of version 1 to version 2, which only adds optional keys. Any other value is returned unchanged. */
export function migrateBaseline(data: unknown): unknown {
  return Object(data).version === 1 ? { ...Object(data), version: 2 } : data;
}

export type BaselineEntry = z.infer<typeof baselineEntrySchema>;
export type BaselineProject = z.infer<typeof baselineProjectSchema>;
export type BaselineRow = z.infer<typeof baselineRowSchema>;
export type BaselineRecord = z.infer<typeof baselineRecordSchema>;
export type Baseline = z.infer<typeof baselineSchema>;
