import { z } from 'zod';
import { editRows } from '../../eval-sets/edit-rows.ts';
import type { EditableSet } from '../../eval-sets/editable-set.ts';
import { createLocatedError } from '../../eval-sets/messages.ts';
import { evalCaseSchema } from '../../formats/eval-case.ts';
import type { ReviewedFile } from '../../formats/review.ts';
import { UserError } from '../../util/errors.ts';
import { writeFileAtomically } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import { cacheContents, readSetContents, readSetText } from './review-sets.ts';
import { listRowIds } from './set-view.ts';

const textSchema = z.string().overwrite((text) => text.toWellFormed().replace(/\r\n?/g, '\n').trim());
const querySchema = textSchema.min(1, 'A query is empty. Write a query, or delete the row.');
const labelSchema = z.object({ skill: z.string(), should_trigger: z.boolean() });

const saveRequestSchema = z.object({
  file: z.string(),
  revision: z.string(),
  updates: z.array(
    z.object({
      id: z.string(),
      query: querySchema.optional(),
      note: textSchema.optional(),
      label: labelSchema.optional(),
    }),
  ),
  deletedIds: z.array(z.string()),
  addedRows: z.array(
    labelSchema.extend({ query: querySchema, note: textSchema, prior_messages: evalCaseSchema.shape.prior_messages }),
  ),
});

export function parseRequest<Schema extends z.ZodType>(schema: Schema, body: unknown): z.infer<Schema> {
  const { data, error } = schema.safeParse(body);
  if (error) throw new UserError(error.issues[0]?.message);
  return data;
}

function requireRevision(set: EditableSet, revision: string): void {
  if (hashJson(readSetText(set)) === revision) return;
  throw createLocatedError(
    set,
    'the file has changed since this page read it, so nothing was written. Your edits are now shown on the new version. Check them, and save again.',
  );
}

/** Writes the edits of one of `sets`, or throws a `UserError` and writes nothing. */
export function saveEdits(sets: EditableSet[], body: unknown): ReviewedFile {
  const { file, revision, updates, deletedIds, addedRows } = parseRequest(saveRequestSchema, body);
  const set = sets.find((candidate) => candidate.file === file);
  if (!set) throw new UserError(`${file}: this file is not under review.`);
  for (const { skill, should_trigger } of [...addedRows, ...updates.flatMap(({ label }) => label ?? [])]) {
    if (skill === '' ? should_trigger : !set.skillNames.includes(skill))
      throw createLocatedError(set, 'a row that should trigger has no skill of this eval set. Select one.');
  }
  requireRevision(set, revision);
  const contents = readSetContents(set);
  const indexById = new Map(listRowIds(contents).map((id, index) => [id, index]));
  function getRowIndex(id: string): number {
    const index = indexById.get(id);
    if (index === undefined) throw new UserError(`${file}: an edited row does not exist. Reload the page.`);
    return index;
  }
  const editedContents = editRows(contents, {
    updates: new Map(updates.map(({ id, ...update }) => [getRowIndex(id), update])),
    deletedIndexes: new Set(deletedIds.map(getRowIndex)),
    addedRows,
  });
  // Editing a large file takes long enough for another program to write it.
  requireRevision(set, revision);
  if (editedContents.text !== contents.text) writeFileAtomically(file, editedContents.text);
  cacheContents(editedContents);
  return { file, added: addedRows.length, edited: updates.length, deleted: deletedIds.length };
}
