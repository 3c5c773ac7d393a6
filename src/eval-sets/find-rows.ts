import { getEntries, isMapping, type Mapping, type ParsedDocument } from './document.ts';
import { matchesAlias, matchesAnyAlias, normalizeKey, SKILL_LIST_KEYS } from './key-aliases.ts';
import { DEPTH_LIMIT_MESSAGE, MAX_DEPTH, MAX_ROWS, ROW_LIMIT_MESSAGE } from './limits.ts';
import { createLocatedError, formatValue } from './messages.ts';
import {
  getGroupContext,
  getListLabel,
  getStructuralKeyContext,
  getUnknownKeyContext,
  hasLabeledRows,
  isCollection,
  isGroup,
  isLabeledRow,
  isRow,
  isSentence,
  isStructuralKey,
  type RowContext,
  type SkillPredicate,
} from './row-context.ts';

/** A value that is in the position of a row. `readRows` validates it. */
export interface RawRow {
  value: unknown;
  position: string;
  context: RowContext;
}

/** Other keys are quoted and escaped in a position. */
const PLAIN_PATH_SEGMENT = /^[\w :.-]{1,80}$/;

function formatPosition({ path }: RowContext): string {
  return path.join(', ');
}

function isUnderSkillGroupsKey({ path }: RowContext): boolean {
  return matchesAlias('skillGroups', path.at(-1) ?? '');
}

/** Matches a wrapper of labeled lists, such as `trigger: { positive: […], negative: […] }`. */
function hasLabeledChildren(key: string, value: unknown): boolean {
  return (
    isStructuralKey(key) &&
    getEntries(value).some(([name, child]) => Array.isArray(child) && getListLabel(name) !== undefined)
  );
}

function validateInheritedEntries(context: RowContext, file: string): void {
  const keys = new Set<string>();
  for (const [key] of context.inheritedEntries) {
    if (keys.has(normalizeKey(key)))
      throw createLocatedError(
        { file, position: formatPosition(context) },
        `${formatValue(key)} is set twice for these rows. Remove one.`,
      );
    keys.add(normalizeKey(key));
  }
}

/** Finds the rows in any supported structure. `unlabeledLists` has the positions of query lists without labels. */
export function findRows({ root, itemPositions }: ParsedDocument, file: string, isSkill: SkillPredicate) {
  const rows: RawRow[] = [];
  const unlabeledLists: string[] = [];

  function createChildContext(parent: RowContext, segment: string, overrides: Partial<RowContext> = {}): RowContext {
    if (parent.path.length > MAX_DEPTH) throw createLocatedError({ file }, DEPTH_LIMIT_MESSAGE);
    const path = [...parent.path, PLAIN_PATH_SEGMENT.test(segment) ? segment : formatValue(segment)];
    return { ...parent, ...overrides, path };
  }

  function addRow(value: unknown, context: RowContext): void {
    rows.push({ value, position: formatPosition(context), context });
    if (rows.length > MAX_ROWS) throw createLocatedError({ file }, ROW_LIMIT_MESSAGE);
  }

  function visitList(items: unknown[], context: RowContext, positions?: string[]): void {
    const isNamedAfterSkill = (item: unknown) =>
      getEntries(item).some(
        ([key, name]) => matchesAlias('groupName', key) && typeof name === 'string' && isSkill(name),
      );
    // If one item is named after a skill under test, the names of its siblings are skill names too.
    const isSkillList = isUnderSkillGroupsKey(context) || items.some(isNamedAfterSkill);
    for (const [index, item] of items.entries()) {
      const itemContext = createChildContext(context, positions?.[index] ?? `row ${index + 1}`);
      const countBefore = rows.length + unlabeledLists.length;
      if (isMapping(item) && !isRow(item)) visitGroup(item, itemContext, isSkillList ? () => true : isSkill);
      // A mapping without queries is treated as a row, so that `readRows` reports it.
      if (rows.length + unlabeledLists.length === countBefore) addRow(item, itemContext);
    }
  }

  function visitGroup(group: Mapping, parent: RowContext, isSkillName = isSkill): void {
    const entries = getEntries(group);
    const context = getGroupContext(entries, parent, isSkill, isSkillName);
    validateInheritedEntries(context, file);
    const children = entries.filter(
      ([key, value]) =>
        isCollection(value) && (isSkill(key) || !matchesAnyAlias(['metadata', ...SKILL_LIST_KEYS], key)),
    );
    const hasOnlySkillKeys = isUnderSkillGroupsKey(context);
    const isKeyedBySkill = hasOnlySkillKeys || children.some(([key]) => isSkill(key) && !isStructuralKey(key));
    const hasLabeledList = children.some(
      ([key, value]) => getListLabel(key) !== undefined || hasLabeledRows(value) || hasLabeledChildren(key, value),
    );

    for (const [key, value] of children) {
      const isUnknownKey = hasOnlySkillKeys || !isStructuralKey(key);
      const overrides = isUnknownKey
        ? getUnknownKeyContext(key, context, isKeyedBySkill)
        : getStructuralKeyContext(key, value);
      const childContext = createChildContext(context, key, overrides);
      const inheritsLabel = childContext.shouldTrigger !== undefined || childContext.inheritedEntries.length > 0;
      if (isMapping(value)) {
        if (isRow(value) && (inheritsLabel || isLabeledRow(value))) addRow(value, createChildContext(context, key));
        else visitGroup(value, childContext);
      } else if (Array.isArray(value)) {
        const keyImpliesRows = isUnknownKey ? isKeyedBySkill : !hasLabeledList && !matchesAlias('skillGroups', key);
        const hasQueries = value.some((item) => isSentence(item) || isRow(item));
        const hasLabels = hasLabeledRows(value) || (inheritsLabel && (!isUnknownKey || hasQueries));
        if (keyImpliesRows || hasLabels || value.some(isGroup)) visitList(value, childContext);
        else if (hasQueries) unlabeledLists.push(formatPosition(childContext));
      }
    }
  }

  const rootContext: RowContext = { path: [], inheritedEntries: [], groupEntries: [] };
  if (Array.isArray(root)) visitList(root, rootContext, itemPositions);
  else if (isRow(root)) visitList([root], rootContext);
  else if (isMapping(root)) visitGroup(root, rootContext);
  return { rows, unlabeledLists };
}
