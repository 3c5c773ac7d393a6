import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { readJson } from '../../formats/read-format.ts';
import { readPluginJson } from '../../skills/plugin-json.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';

export const MANIFEST_FILE = 'skill.manifest.json';

const RATIO_ERROR = 'must be a number from 0 to 1, such as 0.9';
const VERSION_ERROR = 'must be like 1.2.0, with only letters, digits, dots, + and -';
const TOOL_NAME_ERROR = 'must be the name of a tool, such as create_event';
const TOOL_TYPE_ERROR = 'must be read or write';

const ratioSchema = z.number(RATIO_ERROR).min(0, RATIO_ERROR).max(1, RATIO_ERROR).optional();

/** The keys of `quality_gate`. */
export const thresholdsShape = {
  min_precision: ratioSchema,
  min_recall: ratioSchema,
  min_pass_rate: ratioSchema,
  min_schema_valid_rate: ratioSchema,
  max_unsupported_claim_rate: ratioSchema,
  max_tool_error_rate: ratioSchema,
};

/** The version becomes part of a file name. */
export const versionSchema = z.string(VERSION_ERROR).regex(/^[a-z\d][a-z\d.+-]{0,63}$/i, VERSION_ERROR);

export const toolTypeSchema = z
  .string(TOOL_TYPE_ERROR)
  .trim()
  .toLowerCase()
  .pipe(z.enum(['read', 'write'], TOOL_TYPE_ERROR));

const manifestSchema = z.object({
  manifest_version: z.literal(1, 'must be 1. Update skill-trigger to read a later version').optional(),
  version: versionSchema.optional(),
  tools: z
    .array(
      z.object({
        name: z.string(TOOL_NAME_ERROR).trim().min(1, TOOL_NAME_ERROR),
        type: toolTypeSchema,
        requires_confirmation: z.boolean().optional(),
      }),
    )
    .default([]),
  // Unknown keys are rejected, because a misspelled threshold would not be checked.
  quality_gate: z.strictObject(thresholdsShape).default({}),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** Other keys are allowed, but a misspelling of one of these would silently disable its checks. */
function validateKeySpelling(file: string, data: unknown): void {
  const validKeys = Object.keys(manifestSchema.shape);
  for (const key of Object.keys(data ?? {})) {
    const similarKey = validKeys.find((validKey) => distance(key.toLowerCase().trim(), validKey) <= 1);
    if (similarKey && similarKey !== key)
      throw new UserError(`${file}: "${key}" is not a valid key. Write "${similarKey}".`);
  }
}

export function readManifest({ directory }: Skill): Manifest {
  const file = toDisplayPath(join(directory, MANIFEST_FILE));
  const data = existsSync(file) ? readJson(file, 1) : {};
  validateKeySpelling(file, data);
  const parsed = manifestSchema.safeParse(data);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const location = [file, z.core.toDotPath(issue?.path ?? [])].filter(Boolean).join(', ');
  throw new UserError(`${location}: ${issue?.message}.`);
}

function getFrontMatterVersion({ frontMatter, source }: Skill): unknown {
  const version: unknown = Object(frontMatter.metadata).version ?? frontMatter.version;
  // YAML parses 1.10 as the number 1.1, so a numeric version is taken from the source text.
  return typeof version === 'number' ? /\bversion:\s*([\d.]+)/.exec(source)?.[1] : version;
}

/** Returns the first version that is set: `--package-version`, the manifest, the front matter or the plugin. */
export function resolveVersion(skill: Skill, manifest: Manifest, packageVersion: string | undefined): string {
  const version =
    packageVersion ??
    manifest.version ??
    getFrontMatterVersion(skill) ??
    (skill.plugin && readPluginJson(skill.plugin).version);
  const file = toDisplayPath(skill.file);
  if (version === undefined)
    throw new UserError(
      `${file}: the skill has no version. Pass --package-version 1.0.0, or set metadata.version in its front matter.`,
    );
  const parsed = versionSchema.safeParse(version);
  if (parsed.success) return parsed.data;
  throw new UserError(`${packageVersion ? '--package-version' : `${file}: the version`} ${VERSION_ERROR}.`);
}
