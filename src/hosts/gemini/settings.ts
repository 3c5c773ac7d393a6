import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import { getLineNumber } from '../../util/text/format.ts';

export const CONFIGURATION_DIRECTORY = '.gemini';

/** The keys of `settings.json` that a run takes from the user or the project. */
export interface Settings {
  security?: { auth?: { selectedType?: string; useExternal?: boolean } };
  model?: { name?: string };
  billing?: { vertexAi?: object };
  context?: { fileName?: string | string[] };
  advanced?: { ignoreLocalEnv?: boolean };
}

export const getSettingsFile = (directory: string) => join(directory, CONFIGURATION_DIRECTORY, 'settings.json');

/** Throws for an invalid file, because skipping it could select another login. */
export function readSettings(directory: string): Settings {
  const file = getSettingsFile(directory);
  const text = existsSync(file) ? readText(file, 5) : '';
  const errors: ParseError[] = [];
  const settings = parse(text, errors, { allowEmptyContent: true, allowTrailingComma: true });
  if (!errors[0]) return { ...settings };
  throw new UserError(
    `${file}, line ${getLineNumber(text, errors[0].offset)}: this is not valid JSON, so Gemini CLI's settings cannot be read. Fix the file.`,
  );
}
