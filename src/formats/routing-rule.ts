import { z } from 'zod';
import { queryResultSchema, summarySchema } from './evaluation.ts';
import { countSchema, createEnumSchema } from './fields.ts';

const ruleLineSchema = z.object({ skill: z.string(), text: z.string() });
const ruleScoreSchema = z.object({ results: z.array(queryResultSchema), summary: summarySchema });

export const routingRuleSchema = z
  .object({
    status: createEnumSchema({
      accepted: 'more held-out queries pass with it, and no retested query regresses',
      rejected: 'no proposal met these conditions, so nothing is written',
    }),
    reason: z.string(),
    file: z.string().nullable().describe("The project's instruction file. Null if the runs have no project."),
    lines: z.array(ruleLineSchema).describe('The proposal that was best in training. Empty if there is none.'),
    holdout: z
      .object({ before: ruleScoreSchema, after: ruleScoreSchema })
      .optional()
      .describe('Runs of the held-out queries with the descriptions that `--write` leaves, without and with `lines`.'),
    retested_queries: countSchema.describe("The queries, including other skills', that were tested for regressions."),
    candidates: z
      .array(z.object({ lines: z.array(ruleLineSchema), reason: z.string() }))
      .describe('The other proposals, and why each was not selected.'),
  })
  .describe('The result of `--routing-rule`. Present only if rewording stalled.');

export type RuleLine = z.infer<typeof ruleLineSchema>;
export type RoutingRule = z.infer<typeof routingRuleSchema>;

/** Returns the Markdown list that the instruction file gets. */
export function formatRuleLines(lines: RuleLine[]): string {
  return lines.map(({ text }) => `- ${text}`).join('\n');
}
