import { z } from 'zod';
import { amountSchema, countSchema, createHeaderShape, hostSchema, notesSchema } from './fields.ts';

const scopeSchema = z.enum(['personal', 'project', 'plugin', 'folder']);

const listingIssueKindSchema = z.enum([
  'unparsed',
  'not-at-top',
  'no-description',
  'cut-at-hash',
  'hidden',
  'needs-paths',
  'shadowed',
  'too-long',
  'bare-name',
]);

const problemKindSchema = z.enum([
  ...listingIssueKindSchema.exclude(['needs-paths']).options,
  'misnamed',
  'too-deep',
  'unreadable',
]);

const adviceKindSchema = z.enum([
  'spec',
  'look-alike-key',
  'one-class',
  'too-few',
  'near-duplicates',
  'eval-set',
  'no-queries',
  'similar-descriptions',
  'small-context',
]);

const findingShape = {
  skill: z.string().nullable().describe('The listed name of the skill, if it has one.'),
  file: z.string().describe('Relative to the working directory if it is inside it.'),
  line: countSchema,
  message: z.string().describe('The cause and the remedy.'),
};

const inspectFindingSchema = z.discriminatedUnion('severity', [
  z
    .object({ severity: z.literal('problem'), kind: problemKindSchema, ...findingShape })
    .describe('The model does not receive what the author wrote.'),
  z.object({ severity: z.literal('advice'), kind: adviceKindSchema, ...findingShape }),
]);

const listingShareSchema = z.object({
  name: z.string(),
  characters: countSchema.describe('The length of the entry.'),
  share: amountSchema.nullable().describe('`characters` divided by the listing budget. Null if the budget is unknown.'),
});

export const inspectedSkillSchema = listingShareSchema.extend({
  file: z.string(),
  scope: scopeSchema,
  entry: z.string().nullable().describe("The skill's entry in the listing. Null if it is not listed."),
});

export const inspectionSchema = z
  .object({
    ...createHeaderShape('inspect'),
    installed: z.boolean().describe('Whether `--installed` was used.'),
    skills: z
      .array(inspectedSkillSchema)
      .describe('Sorted by name. A file that cannot be loaded is only in `findings`.'),
    others: z
      .array(listingShareSchema.extend({ source: z.enum(['bundled', 'command', 'skill']) }))
      .describe('The other entries of the listing. `bundled` entries are built into the host.'),
    listing: z.object({
      characters: countSchema,
      budget: amountSchema.nullable().describe('Null if the host does not report it.'),
      needed: countSchema.describe('The length of the listing if no description were dropped to fit the budget.'),
    }),
    findings: z.array(inspectFindingSchema).describe('Problems first, then sorted by file and line.'),
    summary: z.object({ skills: countSchema, problems: countSchema, advice: countSchema }),
    notes: notesSchema,
    next_command: z.string().optional().describe('The command to run next. Absent if no skill could be loaded.'),
    stamp: z.object({
      tool_version: z.string(),
      host: hostSchema,
      cli_version: z.string(),
      model: z.string(),
      date: z.string(),
    }),
  })
  .describe('The listing that the model receives, and how it differs from the skill files.');

export type Scope = z.infer<typeof scopeSchema>;
/** How a skill's listing entry differs from its SKILL.md. */
export type ProblemKind = z.infer<typeof problemKindSchema>;
export type AdviceKind = z.infer<typeof adviceKindSchema>;
export type InspectFinding = z.infer<typeof inspectFindingSchema>;
export type ListingShare = z.infer<typeof listingShareSchema>;
export type InspectedSkill = z.infer<typeof inspectedSkillSchema>;
export type Inspection = z.infer<typeof inspectionSchema>;
