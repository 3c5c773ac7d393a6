import { z } from 'zod';
import { stringListSchema } from './fields.ts';

export const replaySchema = z
  .object({
    args: stringListSchema.describe('The flags that reproduce the listing and the model.'),
    set_args: stringListSchema.describe('The other flags of the measurement, such as `--eval-set`.'),
  })
  .describe('The flags from which the reports build commands. Only the command line records them.');

export type Replay = z.infer<typeof replaySchema>;
