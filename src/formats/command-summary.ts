import { z } from 'zod';
import { summarySchema } from './evaluation.ts';
import { countSchema, createHeaderShape, notesSchema, simulatedSchema } from './fields.ts';

const scoreSchema = z.object({
  name: z.string().describe('A model, variant, description or skill.'),
  ...summarySchema.omit({ intervals: true }).shape,
});

const failureSchema = z.object({
  subject: z.string().describe('The query, or the file and line.'),
  skill: z.string().optional(),
  reason: z.string(),
});

export const commandSummarySchema = z
  .object({
    ...createHeaderShape('summary'),
    command: z.string(),
    exit_code: countSchema,
    simulated: simulatedSchema,
    judgement: z.string().optional().describe('The outcome, in plain sentences.'),
    advice: z.string().optional().describe('What to do next.'),
    next_command: z.string().optional().describe('Absent if the advice is not a command.'),
    report: z.string().optional().describe('The path of the HTML report.'),
    result_file: z.string().optional().describe('The path of the whole result, if the command saves one.'),
    scores: z.array(scoreSchema).describe('The overall scores of each model, variant or description.'),
    skills: z.array(scoreSchema).describe('With several skills: the scores of each, most failures first.'),
    failures: z.array(failureSchema).describe('Worst first.'),
    details: z.record(z.string(), z.unknown()).describe("Other fields of the command's result, under the same keys."),
    notes: notesSchema,
    omitted: z
      .record(z.string(), countSchema)
      .describe('The number of items left out, by path. A command, path or description is whole or left out.'),
  })
  .describe('The outcome of a command in less than 8,000 bytes. Long text ends with `...`.');

export type CommandSummary = z.infer<typeof commandSummarySchema>;
