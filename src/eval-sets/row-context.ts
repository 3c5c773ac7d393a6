import { getEntries, isBlank, isMapping, type MappingEntry } from './document.ts';
import {
  EXPLICIT_LABEL_KEYS,
  hasAliasKey,
  isMessageListEntry,
  isSectionKey,
  isWrapperKey,
  LABEL_KEYS,
  matchesAlias,
  matchesAnyAlias,
  matchesListAlias,
  QUERY_KEYS,
  SKILL_LIST_KEYS,
} from './key-aliases.ts';
import type { EvalQuery } from './query.ts';

export type SkillPredicate = (name: string) => boolean;

/** What a row inherits from the lists and groups that contain it. */
export interface RowContext {
  /** The keys and item positions from the root, as display text. */
  path: string[];
  skillName?: string;
  /** True if `skillName` belongs to one of several groups, and not to the whole file. */
  isSkillGroup?: boolean;
  shouldTrigger?: boolean;
  split?: EvalQuery['split'];
  /** Labels that a group sets for all of its rows. */
  inheritedEntries: MappingEntry[];
  /** Entries of the enclosing groups that could affect the runs of their rows. */
  groupEntries: MappingEntry[];
}

export function isCollection(value: unknown): boolean {
  return Array.isArray(value) || isMapping(value);
}

/** Distinguishes a query from an identifier. Non-ASCII text counts, because some scripts have no spaces. */
export function isSentence(value: unknown): boolean {
  return typeof value === 'string' && /\S\s+\S|[^\p{ASCII}]/u.test(value);
}

/** A key such as `task` or `intent` can also be the title of a group, so a mapping with nested queries is not a row. */
export function isRow(value: unknown): boolean {
  const entries = getEntries(value);
  const hasText = hasAliasKey(value, QUERY_KEYS) || entries.some(isMessageListEntry);
  return hasAliasKey(value, ['query']) || (hasText && !entries.some(hasNestedQueries));
}

function hasNestedQueries([key, value]: MappingEntry): boolean {
  if (!isStructuralKey(key)) return false;
  return Array.isArray(value)
    ? value.some((item) => isSentence(item) || hasAliasKey(item, QUERY_KEYS))
    : isMapping(value);
}

export function isLabeledRow(value: unknown): boolean {
  if (hasAliasKey(value, EXPLICIT_LABEL_KEYS)) return true;
  return isRow(value) && hasAliasKey(value, LABEL_KEYS) && !hasAliasKey(value, ['outputAssertion']);
}

export function hasLabeledRows(value: unknown): boolean {
  return Array.isArray(value) && value.some(isLabeledRow);
}

/** Whether `value` is a mapping that can contain rows. */
export function isGroup(value: unknown): boolean {
  return !isRow(value) && getEntries(value).some(([key, child]) => isCollection(child) && isStructuralKey(key));
}

/** Whether `key` describes the structure of the eval set. Any other key of a collection can be a skill name. */
export function isStructuralKey(key: string): boolean {
  return (
    isWrapperKey(key) ||
    isSectionKey(key) ||
    getListLabel(key) !== undefined ||
    getListSplit(key) !== undefined ||
    matchesAlias('skillGroups', key)
  );
}

/** Returns the `should_trigger` value that `key` assigns to the rows of its list. */
export function getListLabel(key: string): boolean | undefined {
  if (matchesListAlias('negatives', key)) return false;
  // A wrapper such as `trigger_evals` contains both classes.
  return matchesListAlias('positives', key) && !isWrapperKey(key) ? true : undefined;
}

function getListSplit(key: string): RowContext['split'] {
  if (matchesListAlias('train', key)) return 'train';
  // Wrappers such as `test_cases` and `test_set` often name a whole eval set.
  return matchesAlias('test', key) || (matchesListAlias('test', key) && !isWrapperKey(key)) ? 'test' : undefined;
}

/** Returns what the rows in `value` inherit from a structural `key`. */
export function getStructuralKeyContext(key: string, value: unknown): Partial<RowContext> {
  const split = getListSplit(key);
  if (split) return { split };
  const shouldTrigger = getListLabel(key);
  const hasBothClasses = /^triggers?$/i.test(key) && (isMapping(value) || hasLabeledRows(value));
  return shouldTrigger === undefined || hasBothClasses ? {} : { shouldTrigger };
}

/** An unknown `key` is a skill name, except inside a skill's group or a labeled list, where it is a section title. */
export function getUnknownKeyContext(key: string, parent: RowContext, isKeyedBySkill: boolean): Partial<RowContext> {
  if (isKeyedBySkill) return { skillName: key, isSkillGroup: true };
  const isSectionTitle = parent.skillName !== undefined || parent.shouldTrigger !== undefined;
  return isSectionTitle ? {} : { skillName: key, isSkillGroup: false };
}

/** Adds the skill and the labels that a group's own `entries` declare. `isSkillName` applies to its `name` key. */
export function getGroupContext(
  entries: MappingEntry[],
  parent: RowContext,
  isSkill: SkillPredicate,
  isSkillName: SkillPredicate,
): RowContext {
  const textEntries = entries.filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string' && !isBlank(entry[1]),
  );
  const skillEntry =
    textEntries.find(([key]) => matchesAlias('skill', key)) ??
    textEntries.find(([key, name]) => matchesAlias('groupName', key) && isSkillName(name));
  const labelEntries = entries.filter(
    ([key, value]) =>
      matchesAnyAlias(SKILL_LIST_KEYS, key) ||
      (matchesAnyAlias(['shouldTrigger', 'split'], key) && !isCollection(value)),
  );
  const groupEntries = entries.filter(
    (entry) =>
      isMessageListEntry(entry) ||
      (matchesAnyAlias(['unreadContext', 'files'], entry[0]) && !isSkill(entry[0]) && !hasLabeledRows(entry[1])),
  );
  const isListItem = /^(row|line|document) /.test(parent.path.at(-1) ?? '');
  return {
    ...parent,
    ...(skillEntry && { skillName: skillEntry[1].trim(), isSkillGroup: isListItem }),
    inheritedEntries: [...parent.inheritedEntries, ...labelEntries],
    groupEntries: [...parent.groupEntries, ...groupEntries],
  };
}
