import { getEntries, isMapping } from './document.ts';
import type { ListItem } from './insert-rows.ts';
import { matchesAlias } from './key-aliases.ts';
import { formatRowInStyle, type NewRow, type RowStyle } from './row-style.ts';
import { indexSkills } from './skill-names.ts';
import { hasSameLabel, type TargetContents, type TargetRow } from './target-contents.ts';
import type { DocumentPath } from './text-edits.ts';

/** A list in the document, and the items that represent the new rows in that list. */
export interface InsertionPoint {
  path: DocumentPath;
  createItems(): ListItem[];
}

interface DocumentList {
  path: DocumentPath;
  items: unknown[];
}

/** An existing row whose keys and spellings the new rows copy, and the path of its list. */
interface RowTemplate {
  path: DocumentPath;
  item: unknown;
}

const DEFAULT_TEMPLATE_ROW = new Map<string, unknown>([
  ['query', ''],
  ['should_trigger', true],
]);
/** Each insertion point is tested by parsing the whole file again, so their number is limited. */
const MAX_INSERTION_POINTS = 6;

function* findLists(value: unknown, path: DocumentPath = []): Generator<DocumentList> {
  for (const [key, child] of getEntries(value)) yield* findLists(child, [...path, key]);
  if (!Array.isArray(value)) return;
  yield { path, items: value };
  for (const [index, item] of value.entries()) yield* findLists(item, [...path, index]);
}

export function detectRowStyle({ target, rows, usesExpectedSkills }: TargetContents): RowStyle {
  const namesInFile = [...new Set(rows.flatMap(({ row }) => row.expectedSkills ?? []))];
  return {
    entries: rows.flatMap(({ rawValue }) => getEntries(rawValue)),
    skillName: target.skill.listedName,
    usesExpectedSkills,
    formatSkillName(listedName) {
      const skills = [target.skill, ...target.competitors].filter((skill) => skill.listedName === listedName);
      return namesInFile.find(indexSkills(skills).hasSkill) ?? listedName;
    },
  };
}

/** A lower rank is better: rows with the label of `newRow`, then rows with an expected skill. Rows of another split lose ties. */
function rankTemplate(targetRow: TargetRow, newRow: NewRow, contents: TargetContents): number {
  const { expectedSkills, split } = targetRow.row;
  const labelRank = hasSameLabel(targetRow, newRow, contents) ? 0 : expectedSkills?.length ? 2 : 4;
  return labelRank + ((split === 'test') === (newRow.split === 'test') ? 0 : 1);
}

/** Returns the best template for each combination of a list and a set of keys, best first. */
function findTemplates(newRow: NewRow, contents: TargetContents, lists: DocumentList[]): RowTemplate[] {
  const occurrences = lists.flatMap(({ path, items }) => items.map((item) => ({ path, item })));
  const occurrencesByItem = Map.groupBy(occurrences, ({ item }) => item);
  const templates = contents.rows
    .filter(({ shouldTrigger }) => shouldTrigger !== undefined)
    .map((targetRow) => ({ rawValue: targetRow.rawValue, rank: rankTemplate(targetRow, newRow, contents) }))
    .sort((a, b) => a.rank - b.rank)
    .flatMap(({ rawValue }) => (occurrencesByItem.get(rawValue) ?? []).slice(0, MAX_INSERTION_POINTS));
  const templatesByShape = Map.groupBy(templates, ({ path, item }) => `${path} ${isMapping(item) && [...item.keys()]}`);
  return [...templatesByShape.values()].flatMap((group) => group.slice(0, 1));
}

/** Returns the key that names the skill of the group that contains the list at `listPath`, if that group is a list item. */
function findGroupNameKey(listPath: DocumentPath, lists: DocumentList[]): string | undefined {
  const groupList = lists.find(({ path }) => String(path) === String(listPath.slice(0, -2)));
  const group = groupList?.items[Number(listPath.at(-2))];
  return getEntries(group).find(([key]) => matchesAlias('skill', key) || key === 'name')?.[0];
}

/** Returns where `newRows`, which all have the same label, could be inserted. The most likely point is first. */
export function findInsertionPoints(newRows: [NewRow, ...NewRow[]], contents: TargetContents): InsertionPoint[] {
  const [firstRow] = newRows;
  const lists = [...findLists(contents.root)];
  const style = detectRowStyle(contents);
  const formatRows = (templateRow: unknown) =>
    newRows.map((row, index): ListItem => {
      const isPlainQuery = typeof templateRow === 'string' && row.note === '' && !row.prior_messages;
      return row.copy ?? (isPlainQuery ? row.query : formatRowInStyle(templateRow, row, index, style));
    });
  const emptyLists = lists.filter(({ items }) => items.length === 0);
  const templates =
    contents.rows.length > 0
      ? findTemplates(firstRow, contents, lists)
      : emptyLists.map(({ path }) => ({ path, item: DEFAULT_TEMPLATE_ROW }));
  // An empty list can be the only one with the label.
  const emptyListTemplates = contents.rows.length > 0 ? emptyLists.map(({ path }) => ({ path, item: '' })) : [];
  const points = [
    ...templates.slice(0, MAX_INSERTION_POINTS),
    ...emptyListTemplates.slice(0, MAX_INSERTION_POINTS),
  ].map(({ path, item }) => ({ path, createItems: () => formatRows(item) }));

  // If each group lists the queries of one skill, a row with another label requires a new group.
  const [template] = contents.rows.length > 0 ? templates : [];
  const nameKey = template && findGroupNameKey(template.path, lists);
  // A new group is written from plain data, which would drop the comments of a moved row.
  const hasComments = newRows.some(
    ({ copy }) => copy && (copy.comments.length > 0 || /\s(#|\/[/*])/.test(copy.inlineText)),
  );
  if (!template || !nameKey || hasComments) return points;
  const groupName = firstRow.should_trigger ? style.skillName : (firstRow.instead ?? 'none');
  const createGroupRows = () => formatRows(template.item).map((item, index) => newRows[index]?.copy?.value ?? item);
  const createItems = () => [{ [nameKey]: groupName, [String(template.path.at(-1))]: createGroupRows() }];
  return [...points, { path: template.path.slice(0, -2), createItems }];
}
