import { z } from 'zod';
import { summarySchema } from './evaluation.ts';
import {
  countSchema,
  createEnumSchema,
  createHeaderShape,
  hostSchema,
  notesSchema,
  simulatedSchema,
} from './fields.ts';

const trendChangeSchema = z.object({
  kind: createEnumSchema({
    description: "the skill's description",
    model: 'the model',
    cli: 'the host or its version',
    'eval-set': "the skill's queries or labels",
    settings: 'the competitors, or an option that affects runs',
  }),
  before: z.string(),
  after: z.string(),
});

const trendPointSchema = z.object({
  date: z.string(),
  file: z.string().describe('The result file. For merged shards, the first of them.'),
  commit: z.string().optional().describe('Absent outside a repository, and in results of 0.1.0.'),
  eval_set_hash: z.string().optional().describe('Absent in results of 0.1.0.'),
  model: z.string(),
  cli_version: z.string(),
  summary: summarySchema,
  changes: z.array(trendChangeSchema).describe('What differs from the previous point.'),
});

const trendSeriesSchema = z.object({
  skill: z.string(),
  host: hostSchema,
  model: z.string().optional().describe('Set if the results alternate between models. Each then has its own series.'),
  simulated: simulatedSchema,
  points: z.array(trendPointSchema).describe('Oldest first.'),
});

export const trendsSchema = z
  .object({
    ...createHeaderShape('trends'),
    result_count: countSchema.describe('The number of results with a point. The shards of one command count once.'),
    series: z
      .array(trendSeriesSchema)
      .describe('Sorted by skill. Simulated and real results never share a series, nor do hosts.'),
    skipped: z.array(
      z.object({
        file: z.string(),
        kind: createEnumSchema({
          unreadable: 'it is not a valid result',
          partial: 'it covers only a part of the eval set',
          'other-command': 'it is not from `run-eval` or `check`',
        }),
        reason: z.string(),
      }),
    ),
    notes: notesSchema,
  })
  .describe("Each skill's scores over time.");

export type Trends = z.infer<typeof trendsSchema>;
export type TrendSeries = z.infer<typeof trendSeriesSchema>;
export type TrendPoint = z.infer<typeof trendPointSchema>;
export type TrendChange = z.infer<typeof trendChangeSchema>;
export type SkippedResult = Trends['skipped'][number];
