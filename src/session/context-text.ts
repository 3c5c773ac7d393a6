import { UserError } from '../util/errors.ts';
import { readText } from '../util/files.ts';

const MAX_TEXT_MEGABYTES = 1;

/** Reads the file of an option such as `--instructions`, whose text the model receives. */
export function readContextText(file: string, flag: string): string {
  const text = readText(file, MAX_TEXT_MEGABYTES).replaceAll('\r\n', '\n').trim();
  if (!text) throw new UserError(`${file}: this file is empty. Write the text for ${flag} in it.`);
  if (text.includes('\0')) throw new UserError(`${file}: this is not a text file, which ${flag} requires.`);
  return text;
}
