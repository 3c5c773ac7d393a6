import { z } from 'zod';
import { countSchema, notesSchema } from './fields.ts';

export const scanSummarySchema = z.object({
  transcripts: countSchema.describe('The number of transcripts that were found.'),
  changed: countSchema.describe('The number of transcripts that were new or modified.'),
  notes: notesSchema,
});

const transcriptCursorSchema = z.object({
  offset: countSchema.describe('The byte offset of the turn.'),
  id: z.string().describe('The id of the turn.'),
  listings: z.array(countSchema).describe('The byte offsets of the skill listings that apply to the turn.'),
  opening: z.boolean().describe('Whether the model has not yet responded in the conversation.'),
});

export const watermarkSchema = z
  .array(
    z.object({
      file: z.string(),
      size: z.number(),
      modified: z.number(),
      bookmark: transcriptCursorSchema.optional().describe('The start of the last task, which may still continue.'),
    }),
  )
  .default([])
  .describe('The read position in each transcript.');

export type ScanSummary = z.infer<typeof scanSummarySchema>;
export type TranscriptCursor = z.infer<typeof transcriptCursorSchema>;
export type Watermark = z.infer<typeof watermarkSchema>;
