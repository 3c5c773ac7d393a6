import { UserError } from '../util/errors.ts';
import { getEntries, isBlank } from './document.ts';
import { type EditableRow, hasLabel, type RowLabel, type SetContents } from './editable-set.ts';
import { LABEL_KEYS, matchesAnyAlias, QUERY_KEYS } from './key-aliases.ts';
import { mergeDuplicates } from './merge-duplicates.ts';
import { createLocatedError, formatValue } from './messages.ts';
import type { RowUpdate } from './row-changes.ts';
import { checkUnreadKeys } from './unread-keys.ts';

const UNSAFE_EDIT_CAUSE =
  'the row would not have the intended values after this save. Its text is shared through a YAML anchor, or its label depends on other keys or rows. Nothing was written. Undo this change, and make it in an editor.';

/** Serializes parsed values, whose mappings are Maps. */
export function serializeValue(value: unknown): string {
  return JSON.stringify(value, (_key, item) => (item instanceof Map ? Object.fromEntries(getEntries(item)) : item));
}

/** Covers all that a row means and all of its other keys. With `update.label`, it omits the labels. */
function createSignature({ row, rawRow, labels }: EditableRow, update: RowUpdate = {}): string {
  const otherEntries = getEntries(rawRow.value).filter(
    ([key, value]) =>
      !isBlank(value) &&
      !matchesAnyAlias([...QUERY_KEYS, 'note', 'priorMessages', ...(update.label ? LABEL_KEYS : [])], key),
  );
  const labelValues = labels.map((label) => [label.skill, label.should_trigger, label.alternative_skills]);
  return serializeValue([
    [update.query ?? row.query, update.note ?? row.note ?? '', row.prior_messages, row.files, row.split],
    otherEntries.sort(([a], [b]) => (a < b ? -1 : 1)),
    update.label ? [] : labelValues,
  ]);
}

/** Returns the error of the loader's checks that span rows or keys, which do not prevent a set from being edited. */
export function findLoaderError({ set, rows }: SetContents): UserError | undefined {
  try {
    const evalRows = rows.map(({ row }) => row);
    const rawRows = rows.map(({ rawRow }) => rawRow);
    const queries = rows.flatMap(({ labels }) => labels);
    checkUnreadKeys(rawRows, evalRows, set.file);
    mergeDuplicates(queries, evalRows);
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** Throws unless `after` has exactly the `keptRows` of `before` with their updates, and the `addedRows`. */
export function verifyEdits(
  before: SetContents,
  after: SetContents,
  keptRows: [EditableRow, RowUpdate][],
  addedRows: (RowLabel & { query: string })[],
): void {
  const unmatchedRows = Map.groupBy(after.rows, ({ row }) => row.query);
  function removeMatch(query: string, isMatch: (row: EditableRow) => boolean): boolean {
    const candidates = unmatchedRows.get(query) ?? [];
    const index = candidates.findIndex(isMatch);
    return index >= 0 && candidates.splice(index, 1).length > 0;
  }
  for (const [oldRow, update] of keptRows) {
    const { label } = update;
    const signature = createSignature(oldRow, update);
    const isMatch = (row: EditableRow) =>
      (!label || hasLabel(row, label)) && createSignature(row, { label }) === signature;
    if (!removeMatch(update.query ?? oldRow.row.query, isMatch))
      throw createLocatedError(oldRow.row, UNSAFE_EDIT_CAUSE);
  }
  for (const addedRow of addedRows) {
    if (!removeMatch(addedRow.query, (row) => hasLabel(row, addedRow)))
      throw createLocatedError({ file: after.set.file, position: formatValue(addedRow.query) }, UNSAFE_EDIT_CAUSE);
  }
  const [extraRow] = [...unmatchedRows.values()].flat();
  if (extraRow) throw createLocatedError(extraRow.row, UNSAFE_EDIT_CAUSE);
  const loaderError = findLoaderError(after);
  if (loaderError && !findLoaderError(before)) throw loaderError;
}
