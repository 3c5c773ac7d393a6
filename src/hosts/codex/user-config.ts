import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import { type Env, filterKeys } from '../shared/variables.ts';

export const SYSTEM_CONFIG_FILE =
  process.platform === 'win32' ? 'C:\\ProgramData\\OpenAI\\Codex\\config.toml' : '/etc/codex/config.toml';
const MAX_FILE_MEGABYTES = 5;
const textMapSchema = z.record(z.string(), z.string());

const providerSchema = z.looseObject({
  name: z.string().optional(),
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  experimental_bearer_token: z.string().optional(),
  http_headers: textMapSchema.optional(),
  env_http_headers: textMapSchema.optional(),
  query_params: textMapSchema.optional(),
  requires_openai_auth: z.boolean().optional(),
  supports_websockets: z.boolean().optional(),
  auth: z
    .object({
      command: z.string(),
      args: z.array(z.string()).default([]),
      cwd: z.string().default('.'),
      timeout_ms: z.number().default(5000),
      refresh_interval_ms: z.number().default(300_000),
    })
    .optional(),
});

/** Has only the keys that select the endpoint and the model. Parsing removes all others. */
const configSchema = z
  .object({
    model: z.string(),
    model_provider: z.string(),
    model_providers: z.record(z.string(), providerSchema),
    model_reasoning_effort: z.string(),
    model_reasoning_summary: z.string(),
    model_verbosity: z.string(),
    model_context_window: z.number(),
    model_catalog_json: z.string(),
    service_tier: z.string(),
    openai_base_url: z.string(),
    chatgpt_base_url: z.string(),
  })
  .partial();

export type Provider = z.infer<typeof providerSchema>;

export interface UserConfig {
  /** The user's `CODEX_HOME`. */
  directory: string;
  /** The user's variables, and those of `.env` in `directory`. */
  env: Env;
  settings: Omit<z.infer<typeof configSchema>, 'model_providers' | 'model_provider'>;
  providerId: string;
  /** Undefined for a built-in provider. */
  provider?: Provider;
}

const readOptionalText = (file: string) => (existsSync(file) ? readText(file, MAX_FILE_MEGABYTES) : '');

function readConfigFile(file: string): z.infer<typeof configSchema> {
  try {
    return configSchema.parse(parse(readOptionalText(file)));
  } catch (error) {
    // The rest of the message quotes the file, which can contain a key.
    if (error instanceof TomlError)
      throw new UserError(`${file}, line ${error.line}: ${error.message.split('\n')[0]}.`);
    const issue = error instanceof z.ZodError && error.issues[0];
    throw issue ? new UserError(`${file}, ${issue.path.join('.')}: ${issue.message}.`) : error;
  }
}

/** The user's file takes precedence over `systemFile`, in which an administrator can set a default provider. */
export function readUserConfig(processEnv: Env, systemFile?: string): UserConfig {
  const directory = resolve(processEnv.CODEX_HOME || join(getHomeDirectory(processEnv), '.codex'));
  const systemConfig = systemFile ? readConfigFile(systemFile) : {};
  const ownConfig = readConfigFile(join(directory, 'config.toml'));
  const { model_provider = 'openai', model_providers, ...settings } = { ...systemConfig, ...ownConfig };
  if (settings.model_catalog_json) settings.model_catalog_json = resolve(directory, settings.model_catalog_json);
  // Codex ignores its own variables in this file.
  const fileEnv = filterKeys(parseEnv(readOptionalText(join(directory, '.env'))), (name) => !/^CODEX_/i.test(name));
  return {
    ...{ directory, settings, providerId: model_provider },
    env: { ...processEnv, ...fileEnv },
    provider: model_providers?.[model_provider] ?? systemConfig.model_providers?.[model_provider],
  };
}
