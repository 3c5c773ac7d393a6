import { isDeepStrictEqual } from 'node:util';
import { getCaseId } from '../formats/eval-case.ts';
import { UserError } from '../util/errors.ts';
import { insertRows } from './insert-rows.ts';
import { findInsertionPoints } from './insertion-points.ts';
import { MAX_MEGABYTES } from './limits.ts';
import { createLocatedError } from './messages.ts';
import type { EvalRow } from './read-rows.ts';
import type { NewRow } from './row-style.ts';
import {
  type EvalSetTarget,
  hasSameLabel,
  parseTargetContents,
  readTargetContents,
  type TargetContents,
  type TargetRow,
} from './target-contents.ts';

type ContentsParser = (text: string) => TargetContents;

/** Returns every row of the eval set, including the rows for other skills. */
export function readTargetRows(target: EvalSetTarget): EvalRow[] {
  return readTargetContents(target).rows.map(({ row }) => row);
}

/** Whether `after` consists of exactly `newRows` with their labels and the unchanged rows of `before`. */
function isValidEdit(before: TargetContents, after: TargetContents, newRows: NewRow[]): boolean {
  const missingRows = Map.groupBy(newRows, getCaseId);
  const retainedRows: TargetRow[] = [];
  const oldPositions = new Set(before.rows.map(({ row }) => row.position));
  for (const targetRow of after.rows) {
    const candidates = oldPositions.has(targetRow.row.position)
      ? []
      : (missingRows.get(getCaseId(targetRow.row)) ?? []);
    const index = candidates.findIndex(
      (newRow) => (targetRow.row.note ?? '') === newRow.note && hasSameLabel(targetRow, newRow, before),
    );
    if (index >= 0) candidates.splice(index, 1);
    else retainedRows.push(targetRow);
  }
  const omitPosition = ({ row, shouldTrigger }: TargetRow) => [{ ...row, position: '' }, shouldTrigger];
  return (
    missingRows.values().every((rows) => rows.length === 0) &&
    isDeepStrictEqual(retainedRows.map(omitPosition), before.rows.map(omitPosition))
  );
}

/** Adds rows that all have the same label at the first insertion point that yields a valid edit. */
function tryAddRows(
  contents: TargetContents,
  newRows: [NewRow, ...NewRow[]],
  parseContents: ContentsParser,
): TargetContents | undefined {
  const { target } = contents;
  for (const { path, createItems } of findInsertionPoints(newRows, contents)) {
    try {
      const text = insertRows(contents.text, target.file, path, createItems());
      if (Buffer.byteLength(text) > MAX_MEGABYTES * 1024 ** 2) continue;
      const editedContents = parseContents(text);
      if (isValidEdit(contents, editedContents, newRows)) return editedContents;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return undefined;
}

function formatLabel({ should_trigger, instead }: NewRow, usesExpectedSkills: boolean): string {
  if (should_trigger) return 'should trigger';
  return usesExpectedSkills && instead ? `expects ${instead}` : 'should not trigger';
}

/**
 * Returns `initialContents` with `rows` added in its own format and structure. Every edit is verified with
 * `parseContents`. Throws a `UserError` that ends with `remedy` if the structure cannot represent a label.
 */
export function addRows(
  initialContents: TargetContents,
  rows: NewRow[],
  remedy: string,
  parseContents: ContentsParser,
): TargetContents {
  let contents = initialContents;
  const getLabel = (row: NewRow) => formatLabel(row, initialContents.usesExpectedSkills);
  for (const group of Map.groupBy(rows, (row) => `${getLabel(row)} ${row.split}`).values()) {
    const rowsWithLabel = group as [NewRow, ...NewRow[]];
    const editedContents = tryAddRows(contents, rowsWithLabel, parseContents);
    if (!editedContents)
      throw createLocatedError(
        contents.target,
        `cannot add a query that ${getLabel(rowsWithLabel[0])} to the structure of this eval set. ${remedy}`,
      );
    contents = editedContents;
  }
  return contents;
}

/** Returns the text of the eval set with `rows` added, without writing the file. */
export function renderWithAddedRows(target: EvalSetTarget, rows: NewRow[]): string {
  const remedy = 'Add one such row manually, or pass a new file with --eval-set.';
  return addRows(readTargetContents(target), rows, remedy, (text) => parseTargetContents(target, text)).text;
}
