import { z } from 'zod';
import { amountSchema, countSchema } from './fields.ts';

export const usageSchema = z.object({
  cost_usd: amountSchema.describe('The cost that the host reported.'),
  tokens: z.object({ input: amountSchema, cache_write: amountSchema, cache_read: amountSchema, output: amountSchema }),
});

export const usageSummarySchema = z
  .object({
    ...usageSchema.shape,
    cost_unreported: z
      .boolean()
      .optional()
      .describe('True if a host reports no cost, so that `cost_usd` omits its runs.'),
    runs: countSchema.describe('Runs that were executed.'),
    reused: countSchema.describe('Runs that were read from the run cache.'),
    errors: countSchema.describe('Attempts that ended in an error.'),
    asks: countSchema.describe('Structured-output requests, such as rewrites and reviews.'),
    seconds: amountSchema.describe('Elapsed time.'),
  })
  .describe('The usage of this command. Cached runs cost nothing.');
