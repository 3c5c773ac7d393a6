import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { z } from 'zod';
import { readFormat } from '../formats/read-format.ts';
import { UserError } from '../util/errors.ts';
import { writeFileAtomically } from '../util/files.ts';
import type { TranscriptOptions } from './options.ts';

type StateOptions = Pick<TranscriptOptions, 'stateDir'>;

const MAX_STATE_MEGABYTES = 256;

/** Creates the directory with access for its owner only, because state files contain prompts. Returns its path. */
export function ensureStateDirectory({ stateDir }: StateOptions): string {
  const directory = resolve(stateDir ?? envPaths('skill-trigger', { suffix: '' }).data);
  try {
    mkdirSync(dirname(directory), { recursive: true });
    mkdirSync(directory, { recursive: true, mode: 0o700 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(`${directory}: cannot create the state directory (${code}). Pass another with --state-dir.`);
  }
  return directory;
}

/** Reads `<name>.state.json`, or creates an empty state. Every field of `schema` but `format` and `version` needs a default. */
export function openState<Schema extends z.ZodObject>(options: StateOptions, name: string, schema: Schema) {
  const file = join(ensureStateDirectory(options), `${name}.state.json`);
  let state: z.infer<Schema>;
  try {
    const { format, version } = schema.shape;
    state = existsSync(file)
      ? readFormat(file, MAX_STATE_MEGABYTES, schema)
      : schema.parse({ format: format.value, version: version.value });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${error.message}\nTo discard this state and read all transcripts again, delete the file.`);
  }
  return { state, saveState: () => writeFileAtomically(file, JSON.stringify(state)) };
}
