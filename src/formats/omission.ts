import { z } from 'zod';
import { countSchema, stringListSchema } from './fields.ts';

export const omissionSchema = z
  .object({
    kind: z.enum([
      'personal-skills',
      'project-skills',
      'plugins',
      'agents',
      'instructions',
      'hooks',
      'mcp-servers',
      'git-state',
    ]),
    count: countSchema,
    files: stringListSchema.optional().describe('The paths of instruction files.'),
    flag: z.string().optional().describe('The flag that includes it, if there is one.'),
  })
  .describe("A part of the user's configuration that can change routing, and that the runs do not include.");

export type Omission = z.infer<typeof omissionSchema>;
