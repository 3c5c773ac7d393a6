import { z } from 'zod';
import { countSchema, createHeaderShape } from './fields.ts';

const reviewedFileSchema = z.object({
  file: z.string().describe('The path of the eval set.'),
  added: countSchema.describe('The number of new rows, including accepted proposals.'),
  edited: countSchema,
  deleted: countSchema,
});

export const reviewResultSchema = z
  .object({
    ...createHeaderShape('review'),
    files: z.array(reviewedFileSchema).describe('The eval sets that were saved, with the sums over all saves.'),
  })
  .describe('The changes that were saved from the review page.');

export type ReviewedFile = z.infer<typeof reviewedFileSchema>;
export type ReviewResult = z.infer<typeof reviewResultSchema>;
