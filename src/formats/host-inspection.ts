import { z } from 'zod';
import { countSchema, createEnumSchema, createHeaderShape, hostOptionsSchema, notesSchema } from './fields.ts';

const entryStatusSchema = createEnumSchema({
  whole: 'the listing has the whole description',
  cut: 'it has only the start of the description',
  replaced: 'it has another text in place of the description',
  'name-only': "it has only the skill's name",
  dropped: 'the skill is not listed',
});

const hostEntrySchema = z.object({
  skill: z.string(),
  status: entryStatusSchema,
  text: z.string().nullable().describe('The description as listed. Null if the skill is not listed.'),
  problem: z
    .object({ file: z.string(), line: countSchema, message: z.string() })
    .optional()
    .describe('The line to change. Absent if no change to the skill is needed or would help.'),
});

const hostListingSchema = z.object({
  host: z.string(),
  status: createEnumSchema({
    inspected: 'the listing was recorded',
    'not-installed': 'the host is missing or too old',
    error: 'the listing could not be recorded',
  }),
  message: z.string().optional().describe('Why the host was not inspected, and what to do.'),
  cli_version: z.string().optional(),
  model: z.string().optional(),
  host_options: hostOptionsSchema,
  entries: z.array(hostEntrySchema),
});

export const hostInspectionSchema = z
  .object({
    ...createHeaderShape('host-inspection'),
    hosts: z.array(hostListingSchema),
    summary: z.object({ skills: countSchema, problems: countSchema }),
    notes: notesSchema,
  })
  .describe('How each host lists each skill.');

export type HostEntry = z.infer<typeof hostEntrySchema>;
export type HostListing = z.infer<typeof hostListingSchema>;
export type HostInspection = z.infer<typeof hostInspectionSchema>;
