import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import { getLineNumber } from '../../util/text/format.ts';

export interface Settings extends Record<string, unknown> {
  env?: Record<string, string>;
  permissions?: { deny?: string[]; ask?: string[] };
}

/** Returns the directory that contains the user's Claude Code settings, skills and transcripts. */
export function getConfigDirectory(env: NodeJS.ProcessEnv = process.env): string {
  return env.CLAUDE_CONFIG_DIR || join(getHomeDirectory(env), '.claude');
}

/** Returns the path of the file in which Claude Code stores state between conversations. */
export function getStateFile(env: NodeJS.ProcessEnv = process.env): string {
  return join(env.CLAUDE_CONFIG_DIR || getHomeDirectory(env), '.claude.json');
}

/** Throws for an invalid file: skipping it could send runs to the wrong endpoint, or drop a deny rule. */
export function readSettings(file: string, maxMegabytes = 5): Settings {
  const text = existsSync(file) ? readText(file, maxMegabytes).trim() : '';
  try {
    return { ...JSON.parse(text || '{}') };
  } catch (error) {
    // The parser's own message quotes the file, which can contain a key.
    const position = /position (\d+)/.exec(String(error))?.[1];
    const location = position ? `, line ${getLineNumber(text, Number(position))}` : '';
    throw new UserError(
      `${file}${location}: this is not valid JSON, so Claude Code's settings cannot be read. Fix the file.`,
    );
  }
}

/** Returns the `env` setting with its values converted to strings, as the CLI converts them. */
export function getSettingsEnv({ env }: Settings): Record<string, string> {
  return Object.fromEntries(Object.entries(env ?? {}).map(([name, value]) => [name, String(value)]));
}

/** Reads the variables in `.claude.json`, which apply with any setting sources. The CLI repairs that file if it is invalid. */
export function readGlobalEnv(env: NodeJS.ProcessEnv): Record<string, string> {
  try {
    return getSettingsEnv(JSON.parse(readFileSync(getStateFile(env), 'utf8')));
  } catch {
    return {};
  }
}

/** Returns the rules that keep files from the model, such as `Read(./secrets/**)`. */
export function getReadDenyRules(settings: Settings): string[] {
  const rules = settings.permissions?.deny;
  return Array.isArray(rules) ? rules.filter((rule) => String(rule).startsWith('Read(')) : [];
}
