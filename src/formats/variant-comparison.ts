import { z } from 'zod';
import { queryResultSchema, runMetadataSchema, summarySchema } from './evaluation.ts';
import { createHeaderShape, notesSchema, ratioSchema, stringListSchema } from './fields.ts';
import { pairedTestSchema } from './paired-test.ts';
import { usageSummarySchema } from './usage.ts';

const variantResultSchema = z.object({
  name: z.string(),
  changes: z
    .record(z.string(), z.union([z.string(), z.boolean(), stringListSchema]))
    .describe('The options that differ from the current state.'),
  ...pairedTestSchema.partial().shape,
  trigger_rates: z
    .object({ positives: ratioSchema.nullable(), negatives: ratioSchema.nullable() })
    .describe('The mean share of runs that triggered. The reports call them recall and false triggers.'),
  summary: summarySchema,
  skills: z.array(z.object({ name: z.string(), description: z.string() })).describe('The skills under test.'),
  results: z.array(queryResultSchema),
  stamp: runMetadataSchema,
});

export const variantComparisonSchema = z
  .object({
    ...createHeaderShape('variant-comparison'),
    skill_name: z.string().describe('The skills under test, separated by commas.'),
    variants: z
      .array(variantResultSchema)
      .min(2)
      .describe('The current state is first. Each other variant has the fields of its paired test against it.'),
    spend: usageSummarySchema,
    notes: notesSchema,
    stopped: z.string().optional().describe('Why some queries were not measured.'),
  })
  .describe('The same queries in the current state and in each variant.');

export type VariantResult = z.infer<typeof variantResultSchema>;
export type VariantComparison = z.infer<typeof variantComparisonSchema>;
