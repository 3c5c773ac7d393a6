import { createEvalCase, type EvalCase, pickCase } from '../formats/eval-case.ts';
import { UserError } from '../util/errors.ts';
import { addRows } from './add-rows.ts';
import { type CellChange, removeCsvRows, setCsvCells } from './edit-csv.ts';
import { copyTreeItem, removeTreeItems, setTreeValues } from './edit-tree.ts';
import {
  type EditableRow,
  findRowPath,
  hasLabel,
  parseItemNumber,
  parseSetContents,
  type RowLabel,
  type SetContents,
  toTargetContents,
} from './editable-set.ts';
import { MAX_MEGABYTES } from './limits.ts';
import { createLocatedError } from './messages.ts';
import { requireFileFormat } from './parse-file.ts';
import { createChangePlanner, type RowUpdate } from './row-changes.ts';
import type { NewRow } from './row-style.ts';
import { parseSourceTree } from './source-tree.ts';
import { applyTextEdits, type DocumentPath, extractContent, type TextEdit, type ValueChange } from './text-edits.ts';
import { serializeValue, verifyEdits } from './verify-edits.ts';

export type AddedRow = RowLabel & Pick<EvalCase, 'query' | 'prior_messages'> & { note: string };

/** Indexes refer to `SetContents.rows`. Queries and notes are trimmed, and their line breaks are `\n`. */
export interface RowEdits {
  updates: Map<number, RowUpdate>;
  deletedIndexes: Set<number>;
  addedRows: AddedRow[];
}

/** A position counts the line of an opening code fence, which is not part of the edited content. */
function getCsvRowNumber({ text }: SetContents, { position }: EditableRow['row']): number {
  return parseItemNumber(position) - (/^\ufeff?```/.test(text) && text.trimEnd().endsWith('```') ? 1 : 0);
}

function applyEdits({ set, text }: SetContents, createEdits: (content: string) => TextEdit[]): SetContents {
  try {
    return parseSetContents(set, applyTextEdits(text, createEdits));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`Nothing was written, because the file would become invalid: ${error.message}`);
  }
}

/** Changes values inside rows, so the indexes of the rows stay valid. */
function updateRows(contents: SetContents, updates: RowEdits['updates']): SetContents {
  const { set, document, rows } = contents;
  const planChanges = createChangePlanner(contents);
  const changes = [...updates].flatMap(([index, update]) => {
    const row = rows[index] as EditableRow;
    return planChanges(row, update).map(([path, value]) => ({ ...row, path, value }));
  });
  if (changes.length === 0) return contents;
  const format = requireFileFormat(set.file);
  return applyEdits(contents, (text) => {
    if (format === 'csv') {
      const cells = changes.map(
        ({ row, path, value }): CellChange => [getCsvRowNumber(contents, row), `${path}`, value],
      );
      return setCsvCells(text, set.file, cells);
    }
    const values = changes.map(
      ({ rawRow, path, value }): ValueChange => [[...findRowPath(document, rawRow), ...path], value],
    );
    return setTreeValues(text, parseSourceTree(text, format), values);
  });
}

/** Returns copies of the `rows` whose label comes from their list, for the list that has their new label. */
function copyRows({ set, text, document }: SetContents, rows: [EditableRow, RowLabel][]): (NewRow & RowLabel)[] {
  const format = requireFileFormat(set.file);
  if (rows.length === 0 || format === 'csv') return [];
  const { content } = extractContent(text);
  const root = parseSourceTree(content, format);
  return rows.map(([{ row, rawRow }, label]) => ({
    ...pickCase(row),
    ...label,
    note: row.note ?? '',
    split: row.split,
    copy: copyTreeItem(content, root, findRowPath(document, rawRow), JSON.parse(serializeValue(rawRow.value))),
  }));
}

function appendRows(contents: SetContents, rows: (NewRow & RowLabel)[]): SetContents {
  let latestContents = contents;
  for (const [skill, skillRows] of Map.groupBy(rows, (row) => row.skill)) {
    // `addRows` returns the last text that it has parsed.
    addRows(toTargetContents(latestContents, skill), skillRows, 'Add one such row in an editor.', (text) => {
      latestContents = parseSetContents(contents.set, text);
      return toTargetContents(latestContents, skill);
    });
  }
  return latestContents;
}

/** A group without rows is invalid in a list, so its path replaces those of its last rows. */
function includeEmptyGroups({ document, rows }: SetContents, paths: DocumentPath[]): DocumentPath[] {
  const listGroupPaths = (path: DocumentPath) =>
    path.slice(0, -1).flatMap((key, index) => (typeof key === 'number' ? [path.slice(0, index + 1)] : []));
  if (paths.every((path) => listGroupPaths(path).length === 0)) return paths;
  const removedKeys = new Set(paths.map(serializeValue));
  const keptPaths = rows
    .map(({ rawRow }) => findRowPath(document, rawRow))
    .filter((path) => !removedKeys.has(serializeValue(path)));
  const keptGroupKeys = new Set(keptPaths.flatMap(listGroupPaths).map(serializeValue));
  const finalPaths = paths.map(
    (path) => listGroupPaths(path).find((groupPath) => !keptGroupKeys.has(serializeValue(groupPath))) ?? path,
  );
  return [...new Map(finalPaths.map((path) => [serializeValue(path), path])).values()];
}

/** `rows` are from `source`, an earlier version of `contents` in which they have the same paths. */
function removeRows(contents: SetContents, source: SetContents, rows: EditableRow[]): SetContents {
  if (rows.length === 0) return contents;
  const { file } = contents.set;
  const format = requireFileFormat(file);
  const rowNumbers = rows.map(({ row }) => getCsvRowNumber(contents, row));
  const paths = rows.map(({ rawRow }) => findRowPath(source.document, rawRow));
  return applyEdits(contents, (text) =>
    format === 'csv'
      ? removeCsvRows(text, file, rowNumbers)
      : removeTreeItems(text, parseSourceTree(text, format), includeEmptyGroups(contents, paths)),
  );
}

/**
 * Returns `contents` after `edits`, without writing the file. Only the text of the edited rows changes. The result is
 * verified by parsing it, and a `UserError` names the row and the cause if it differs from the intended one.
 */
export function editRows(contents: SetContents, { updates, deletedIndexes, addedRows }: RowEdits): SetContents {
  const keptUpdates = new Map([...updates].filter(([index]) => !deletedIndexes.has(index)));
  const updated = updateRows(contents, keptUpdates);
  const movedRows = updated.rows.flatMap((row, index): [EditableRow, RowLabel][] => {
    const label = keptUpdates.get(index)?.label;
    return label && !hasLabel(row, label) ? [[row, label]] : [];
  });
  const newRows = addedRows.map((row) => ({ ...row, ...createEvalCase(row) }));
  // Appending does not change the path of an existing row, and the removed rows can still serve as templates.
  const extended = appendRows(appendRows(updated, copyRows(updated, movedRows)), newRows);
  const removedRows = [
    ...movedRows.map(([row]) => row),
    ...updated.rows.filter((_, index) => deletedIndexes.has(index)),
  ];
  const result = removeRows(extended, updated, removedRows);

  const keptRows = contents.rows.flatMap((row, index): [EditableRow, RowUpdate][] =>
    deletedIndexes.has(index) ? [] : [[row, keptUpdates.get(index) ?? {}]],
  );
  verifyEdits(contents, result, keptRows, addedRows);
  if (Buffer.byteLength(result.text) > MAX_MEGABYTES * 1024 ** 2)
    throw createLocatedError(contents.set, `the file would exceed the limit of ${MAX_MEGABYTES} MB.`);
  return result;
}
