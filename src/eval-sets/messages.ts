import { UserError } from '../util/errors.ts';
import { quoteRedactedText } from '../util/secrets.ts';
import { formatList } from '../util/text/format.ts';

const MAX_VALUE_LENGTH = 60;
const MAX_LIST_ITEMS = 5;

export interface SourceLocation {
  file: string;
  position?: string;
}

export function formatLocation({ file, position }: SourceLocation): string {
  return position ? `${file}, ${position}` : file;
}

export function createLocatedError(location: SourceLocation, message: string): UserError {
  return new UserError(`${formatLocation(location)}: ${message}`);
}

/** Formats a value from the user's file for a message. A string is truncated, and its control characters are escaped. */
export function formatValue(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object' && value !== null) return 'an object';
  if (typeof value !== 'string') return String(value);
  return quoteRedactedText(value, MAX_VALUE_LENGTH);
}

export function formatShortList(items: Iterable<string>, separator?: string): string {
  return formatList([...items], MAX_LIST_ITEMS, separator);
}
