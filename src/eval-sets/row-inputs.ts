import type { CaseFile, PriorMessage } from '../formats/eval-case.ts';
import { UserError } from '../util/errors.ts';
import { getEntries, isBlank, isMapping, type MappingEntry } from './document.ts';
import { isEmptyValue, isMessageListEntry } from './key-aliases.ts';
import { readMessageList } from './message-list.ts';
import { createLocatedError, formatValue, type SourceLocation } from './messages.ts';
import { parseJson } from './parse-json.ts';
import type { RowContext } from './row-context.ts';

/** Returns the value of the only non-empty field. A string that starts like JSON, as in a CSV cell, is parsed. */
function readStructuredField(fields: MappingEntry[], location: SourceLocation): unknown {
  const [field, otherField] = fields.filter(([, value]) => !isEmptyValue(value));
  if (!field) return undefined;
  const [key, value] = field;
  if (otherField)
    throw createLocatedError(location, `${formatValue(key)} and ${formatValue(otherField[0])} are aliases. Keep one.`);
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseJson(value, formatValue(key)).root;
  } catch (error) {
    throw error instanceof UserError ? createLocatedError(location, `invalid JSON in ${error.message}`) : error;
  }
}

/**
 * Reads the row's own conversation, or else that of its nearest group. `finalUserText` is set if the row's own
 * conversation ends with a user message, which can be the query.
 */
export function readRowMessages(
  fields: MappingEntry[],
  { groupEntries }: RowContext,
  location: SourceLocation,
): { messages: PriorMessage[]; finalUserText?: string } {
  const ownValue = readStructuredField(fields, location);
  const messages = readMessageList(ownValue ?? groupEntries.findLast(isMessageListEntry)?.[1] ?? [], location);
  const lastMessage = ownValue === undefined ? undefined : messages.at(-1);
  return { messages, finalUserText: lastMessage?.role === 'user' ? lastMessage.content : undefined };
}

/** Reads a list of paths, a string of delimited paths, or `{ path: content }`. The paths are not resolved. */
export function readFileList(fields: MappingEntry[], location: SourceLocation): CaseFile[] {
  const value = readStructuredField(fields, location) ?? [];
  const items = typeof value === 'string' ? value.split(/[,;|\n]/).filter((path) => !isBlank(path)) : [value].flat();
  return items.flatMap((item): CaseFile[] => {
    if (typeof item === 'string' && !isBlank(item)) return [{ path: item.trim() }];
    if (!isMapping(item))
      throw createLocatedError(
        location,
        `${formatValue(item)} in "files" is not a path. Use paths, or { path: content }.`,
      );
    const isFileObject = item.size === 2 && typeof item.get('path') === 'string' && item.has('content');
    const entries = isFileObject ? [[String(item.get('path')), item.get('content')] as const] : getEntries(item);
    return entries.map(([path, content]) => {
      if (typeof content === 'string') return { path, content };
      throw createLocatedError(
        location,
        `the content of ${formatValue(path)} is ${formatValue(content)}, not a string. Enclose it in quotes.`,
      );
    });
  });
}
