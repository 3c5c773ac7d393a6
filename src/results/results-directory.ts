import { appendFileSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createFileError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';

export const RESULT_FILE = 'results.json';
const EVENT_LOG_FILE = 'events.jsonl';
const MAX_NAME_LENGTH = 40;

function formatDirectoryName(names: string[]): string {
  const localTime = Temporal.Now.plainDateTimeISO().toString({ smallestUnit: 'second' });
  const safeNames = names.map((name) => name.replace(/[^\w-]+/g, '-').slice(0, MAX_NAME_LENGTH));
  return [localTime.replace('T', '_').replaceAll(':', '-'), ...safeNames].join('_');
}

/** Results quote users' queries and the model's replies. */
function excludeFromGit(directory: string): void {
  writeFileSync(join(directory, '.gitignore'), '*\n');
}

/**
 * Creates a new directory with an empty event log for one command, such as `2027-01-05_14-30-07_pdf_run-eval`. It gets
 * a random suffix if that name exists.
 */
export function createResultsDirectory(parentDirectory: string, ...names: string[]): string {
  const preferredPath = join(parentDirectory, formatDirectoryName(names));
  try {
    if (mkdirSync(parentDirectory, { recursive: true })) excludeFromGit(parentDirectory);
    // With `recursive`, `mkdirSync` returns undefined if a concurrent command has just created the directory.
    const isCreated = !existsSync(preferredPath) && mkdirSync(preferredPath, { recursive: true });
    const directory = isCreated ? preferredPath : mkdtempSync(`${preferredPath}_`);
    excludeFromGit(directory);
    writeFileSync(join(directory, EVENT_LOG_FILE), '');
    return directory;
  } catch (error) {
    const remedy = 'Pass another directory with --results-dir.';
    throw createFileError(error, toDisplayPath(parentDirectory), 'results cannot be written here', remedy);
  }
}

/** Appends a progress event, with the current time, to the event log in a results directory. */
export function appendEvent(directory: string, event: object): void {
  appendFileSync(join(directory, EVENT_LOG_FILE), `${JSON.stringify({ version: 1, at: new Date(), ...event })}\n`);
}
