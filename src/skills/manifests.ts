import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../util/errors.ts';
import { getLineNumber } from '../util/text/format.ts';
import { readSkillText } from './read-skill.ts';

export const MANIFEST_DIRECTORY = '.claude-plugin';

const RELATIVE_PATH = /^\.(\/|$)/;

const pathSchema = z.string().regex(RELATIVE_PATH, { error: 'must start with "./"' });
const pathSchemas = [pathSchema, z.array(pathSchema)] as const;
const commandSchema = z.object({ source: pathSchema.optional(), description: z.string().optional() });

const pluginSchema = z.object({
  name: z
    .string({ error: 'must be a string, such as "my-plugin"' })
    .regex(/^(?!\.+$)[^\s/\\]+$/, { error: 'must have no spaces or slashes, as in "my-plugin"' }),
  skills: z.union(pathSchemas, { error: 'must be a path that starts with "./", or a list of them' }).optional(),
  commands: z
    .union([...pathSchemas, z.record(z.string(), commandSchema)], {
      error: 'must be a path that starts with "./", a list of them, or commands by name',
    })
    .optional(),
  // Agents do not affect skills, so an invalid value is not an error here.
  agents: z.union(pathSchemas).optional().catch(undefined),
});

const marketplaceSchema = z.object({
  metadata: z.object({ pluginRoot: z.string().optional() }).optional(),
  plugins: z.array(z.looseObject({}), { error: 'must be a list of plugins' }),
});

export type PluginManifest = z.infer<typeof pluginSchema>;

export interface MarketplaceEntry {
  name: unknown;
  /** Absent for a remote source, which is an object instead of a path. */
  sourceDirectory?: string;
  /** Validation is deferred, so that an invalid plugin does not affect the others of its marketplace. */
  parseManifest(): PluginManifest;
}

function readManifestJson(file: string): unknown {
  const text = readSkillText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as SyntaxError;
    const offset = /at position (\d+)/.exec(message)?.[1];
    const location = offset ? `${file}, line ${getLineNumber(text, Number(offset))}` : file;
    const cause = message.replace(/( in JSON)? at position .*| is not valid JSON$/, '').replace(/\s+/g, ' ');
    throw new UserError(`${location}: this is not valid JSON (${cause}), so Claude Code cannot load it. Fix the file.`);
  }
}

/** `keyPath` is the position of `value` in `file`. */
function validateManifest<Manifest>(
  schema: z.ZodType<Manifest>,
  value: unknown,
  file: string,
  keyPath: PropertyKey[] = [],
): Manifest {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const key = z.core.toDotPath([...keyPath, ...(issue?.path ?? [])]);
  throw new UserError(`${key ? `${file}, ${key}` : file}: ${issue?.message}.`);
}

export function readPluginManifest(directory: string): PluginManifest | undefined {
  const file = join(directory, MANIFEST_DIRECTORY, 'plugin.json');
  return existsSync(file) ? validateManifest(pluginSchema, readManifestJson(file), file) : undefined;
}

export function readMarketplaceEntries(directory: string): MarketplaceEntry[] {
  const file = join(directory, MANIFEST_DIRECTORY, 'marketplace.json');
  if (!existsSync(file)) return [];
  const { metadata, plugins } = validateManifest(marketplaceSchema, readManifestJson(file), file);
  return plugins.map((plugin, index) => {
    const { name, source } = plugin;
    if (source === undefined)
      throw new UserError(
        `${file}, plugins[${index}].source: is missing. Set it to the plugin's directory, such as "./".`,
      );
    const entry = { name, parseManifest: () => validateManifest(pluginSchema, plugin, file, ['plugins', index]) };
    if (typeof source !== 'string') return entry;
    const pluginRoot = RELATIVE_PATH.test(source) ? '' : (metadata?.pluginRoot ?? '');
    return { ...entry, sourceDirectory: resolve(directory, pluginRoot, source) };
  });
}
