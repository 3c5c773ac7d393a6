import { z } from 'zod';
import { countSchema, createEnumSchema, createHeaderShape, stringListSchema } from './fields.ts';
import { inspectedSkillSchema } from './inspect.ts';
import { scanSummarySchema, watermarkSchema } from './transcript-scan.ts';

const lifecycleActionSchema = z.enum(['stale', 'active', 'archive']);

const curatedSkillSchema = inspectedSkillSchema.omit({ entry: true }).extend({
  auto: z.boolean().describe('Whether the skill has `author: auto`.'),
  status: z.string().nullable().describe('The status before `action`.'),
  uses: z.number(),
  last_used: z.string().nullable(),
  idle_days: countSchema.describe('Days since its last use or its creation on which transcripts show it as listed.'),
  action: lifecycleActionSchema.nullable().describe('The planned change.'),
});

const mergeSchema = z.object({
  keep: z.string(),
  fold: z.string().describe('The skill to merge into `keep`.'),
  basis: createEnumSchema({
    measured: "one skill triggered on the other's queries",
    wording: 'the descriptions are similar',
  }),
  reason: z.string(),
});

export const curationSchema = z
  .object({
    ...createHeaderShape('curate'),
    ...scanSummarySchema.shape,
    skills: z.array(curatedSkillSchema),
    merges: z.array(mergeSchema).describe('Proposed merges.'),
    merges_file: z.string().nullable(),
    snapshot: z.string().nullable().describe('The path of the snapshot. Null unless `--apply` changed something.'),
  })
  .describe('The usage of each skill, and the planned changes.');

export const restorationSchema = z
  .object({
    ...createHeaderShape('restore'),
    snapshot: z.string(),
    restored: stringListSchema.describe('The directories that were restored.'),
    left: z
      .array(z.object({ dir: z.string(), reason: z.string() }))
      .describe('The directories that were skipped, because restoring them would discard later changes.'),
  })
  .describe('The result of restoring a snapshot.');

const snapshotChangeSchema = z.union([
  z.object({ dir: z.string(), movedTo: z.string() }).describe('The skill directory is moved.'),
  z.object({ dir: z.string(), newText: z.string() }).describe('The text of SKILL.md is replaced.'),
]);

export const snapshotManifestSchema = z
  .object({ ...createHeaderShape('snapshot'), changes: z.array(snapshotChangeSchema) })
  .describe('The changes that were applied after a snapshot was created.');

export const archiveStateSchema = z
  .object({
    ...createHeaderShape('archive-state'),
    archived: z
      .record(z.string(), z.number())
      .default({})
      .describe('The time at which each directory was last archived. If it exists again, the user has restored it.'),
  })
  .describe('The skills that `curate` has archived.');

const usageTableSchema = z.array(z.tuple([z.string(), z.array(z.number())])).default([]);

export const usageStateSchema = z
  .object({
    ...createHeaderShape('usage-state'),
    watermark: watermarkSchema,
    rules: countSchema.optional().describe('The version of the rules by which uses were detected.'),
    uses: usageTableSchema.describe('For each skill, the times of its uses, in milliseconds since 1970.'),
    offered: usageTableSchema.describe('For each skill, the days on which it was listed, counted from 1970 in UTC.'),
    worked: usageTableSchema.describe('For each working directory, the days on which the model responded there.'),
  })
  .describe('The skill usage that `curate` has read from transcripts, including those that were since deleted.');

export type LifecycleAction = z.infer<typeof lifecycleActionSchema>;
export type CuratedSkill = z.infer<typeof curatedSkillSchema>;
export type Merge = z.infer<typeof mergeSchema>;
export type Curation = z.infer<typeof curationSchema>;
export type Restoration = z.infer<typeof restorationSchema>;
export type SnapshotChange = z.infer<typeof snapshotChangeSchema>;
