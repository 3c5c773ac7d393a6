import { getEntries, type MappingEntry } from './document.ts';
import type { RawRow } from './find-rows.ts';
import {
  getAliasKinds,
  isEmptyValue,
  isMessageListEntry,
  matchesAlias,
  normalizeKey,
  parseBoolean,
} from './key-aliases.ts';
import { createLocatedError, formatShortList, formatValue } from './messages.ts';
import type { EvalRow } from './read-rows.ts';

// These patterns apply to normalized keys.
const LABEL_LIKE_KEY =
  /^(is|should|expect(s|ed)?|must|will|does)?(?<negation>not?|nt|never)?(be|to)?(skill)?(trigger|activat|invo[kc]|fire|positive|(?<negative>negative|nearmiss))(es?|e?d|s|ion|ation)?(skill|expected|case|test)?$/;
const OTHER_SKILL_KEY = /skill|anyof|allof|oneof|alternat|accept|allow|forbid|exclud|requir|optional/;
const IDENTIFIER_KEY = /^(id|index|idx|n|no|num|number|row|)$/;

function listUnreadEntries(value: unknown): MappingEntry[] {
  return getEntries(value).filter(
    ([key, item]) => getAliasKinds(key).every((kind) => kind === 'unreadContext') && !isEmptyValue(item),
  );
}

/** Whether a skill name is the only reason that the row is a positive. */
function isLabeledByName(row: EvalRow): boolean {
  return row.shouldTrigger === undefined && Boolean(row.expectedSkills?.length);
}

/** Whether the entry says "should not trigger", if it is a label. */
function hasNegativeValue([key, value]: MappingEntry): boolean {
  const { negation, negative } = LABEL_LIKE_KEY.exec(normalizeKey(key))?.groups ?? {};
  return parseBoolean(value) === (Boolean(negation) !== Boolean(negative));
}

/**
 * Throws if an unread key probably inverts the label of its row. Otherwise returns a note that names the unread keys
 * that could change the meaning of a row, if there are any. `rows[i]` was read from `rawRows[i]`.
 */
export function checkUnreadKeys(rawRows: RawRow[], rows: EvalRow[], file: string): string | undefined {
  const entriesByRow = rawRows.map(({ value }) => listUnreadEntries(value));
  const entriesByKey = Map.groupBy(entriesByRow.flat(), ([key]) => key);
  const isOtherNumber = ([, value]: MappingEntry) => parseBoolean(value) === undefined && !Number.isNaN(Number(value));
  const findKeys = (predicate: (key: string, entries: MappingEntry[]) => boolean) =>
    new Set(entriesByKey.keys().filter((key) => predicate(key, entriesByKey.get(key) ?? [])));
  // In a column of numbers, 0 and 1 are not booleans.
  const flagKeys = findKeys((key, entries) => !IDENTIFIER_KEY.test(normalizeKey(key)) && !entries.some(isOtherNumber));
  // If every row names the same skill, a flag that differs between rows is what distinguishes the negatives.
  const hasOneLabel = rows.every(isLabeledByName) && new Set(rows.flatMap((row) => row.expectedSkills)).size === 1;
  const labelKeys = findKeys(
    (key, entries) =>
      LABEL_LIKE_KEY.test(normalizeKey(key)) ||
      (hasOneLabel && !matchesAlias('unreadContext', key) && entries.filter(hasNegativeValue).length < rows.length),
  ).intersection(flagKeys);

  const positionByKey = new Map<string, string>();
  for (const [index, row] of rows.entries()) {
    for (const entry of entriesByRow[index] ?? []) {
      const [key, value] = entry;
      const isPossibleLabel = isLabeledByName(row) && flagKeys.has(key) && parseBoolean(value) !== undefined;
      if (isPossibleLabel && labelKeys.has(key) && hasNegativeValue(entry))
        throw createLocatedError(
          row,
          `${formatValue(key)} is ${formatValue(value)}, but it is not a known label key, so the row would be a positive. Add should_trigger (true or false).`,
        );
      if (isPossibleLabel || matchesAlias('unreadContext', key) || OTHER_SKILL_KEY.test(normalizeKey(key)))
        positionByKey.getOrInsert(key, row.position);
    }
  }
  for (const groupEntries of new Set(rawRows.map(({ context }) => context.groupEntries)))
    for (const [key, value] of groupEntries)
      if (!isEmptyValue(value) && !isMessageListEntry([key, value])) positionByKey.getOrInsert(key, 'above the rows');
  const keyList = formatShortList(
    positionByKey.entries().map(([key, position]) => `${formatValue(key)} (${position})`),
    '; ',
  );
  return keyList ? `Ignored keys in ${file} that could change the meaning of a row: ${keyList}.` : undefined;
}
