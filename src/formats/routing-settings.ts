import { z } from 'zod';

export const routingSettingsSchema = z
  .object({
    file: z
      .string()
      .describe("The settings file, relative to the project's root. A personal file has an absolute path."),
    scope: z
      .enum(['project', 'local', 'personal'])
      .describe('Only a `project` file is shared through the repository. The others belong to one user.'),
    values: z.record(z.string(), z.json()).describe("The settings that shape the request, in the host's own syntax."),
  })
  .describe('The part of one settings file that can change routing. It contains no credential, endpoint or command.');

export type RoutingSettings = z.infer<typeof routingSettingsSchema>;
