import { z } from 'zod';
import { evalCaseSchema } from './eval-case.ts';
import { countSchema, createEnumSchema, ratioSchema } from './fields.ts';

const changeSchema = z.number().min(-1).max(1);

const differenceSchema = z.object({
  estimate: changeSchema.describe('The second rate minus the first. 0.2 is 20 points.'),
  interval: z.tuple([changeSchema, changeSchema]).describe('The 95% confidence interval, without a correction.'),
  p_value: ratioSchema.describe("Two-sided. That of `difference` has Holm's correction over the compared states."),
});

export const pairedTestSchema = z
  .object({
    difference: differenceSchema
      .nullable()
      .describe(
        'The change in the share of runs that match their label. Positives and negatives weigh half each. Null if no query has runs in both states.',
      ),
    verdict: createEnumSchema({
      better: 'the difference is significantly positive, and neither recall nor false triggers are significantly worse',
      worse: 'the difference is significantly negative',
      inconclusive: 'neither',
    }),
    inconclusive_reason: createEnumSchema({
      'too-few-queries': 'chance can explain the difference',
      'lower-recall': 'the difference is positive, but recall is significantly lower',
      'more-false-triggers': 'the difference is positive, but false triggers rose significantly or reach the recall',
      'no-positives': 'no query that should trigger was measured',
      'no-negatives': 'no query that should not trigger was measured',
    }).optional(),
    recall_difference: differenceSchema.nullable().describe('The change in the trigger rate of the positives.'),
    false_trigger_difference: differenceSchema.nullable().describe('The change in the trigger rate of the negatives.'),
    paired_queries: countSchema.describe('The queries that have runs in both states.'),
    gained: z.array(evalCaseSchema).describe('The queries that fail in the first state and pass in the second.'),
    lost: z.array(evalCaseSchema).describe('The queries that pass in the first state and fail in the second.'),
    more_queries: z
      .object({ count: countSchema, difference: ratioSchema })
      .optional()
      .describe('With `too-few-queries`: `count` further queries would detect `difference` in 80% of comparisons.'),
  })
  .describe('A paired test of two states on the same queries. The query is the unit.');

export type Difference = z.infer<typeof differenceSchema>;
export type PairedTest = z.infer<typeof pairedTestSchema>;
