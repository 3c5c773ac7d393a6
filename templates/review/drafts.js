// A row has the `saved` values from the server and the unsaved `changes`. Its `kind` is `saved`, `new` or `proposal`.

const STORAGE_KEY = `drafts ${location.pathname}`;

export const getValues = (row) => ({ ...row.saved, ...row.changes });
export const isUnsaved = (row) => row.kind === 'new' || Object.keys(row.changes).length > 0;

export function createNewRow(file, values) {
  const saved = { id: crypto.randomUUID(), query: '', note: '', should_trigger: true, details: ['new'], ...values };
  return { kind: 'new', file, saved, changes: {} };
}

/** A value that equals the saved one is no longer a change. */
export function changeRow(row, values) {
  for (const [key, value] of Object.entries(values)) {
    if (value === (row.saved[key] ?? false)) delete row.changes[key];
    else row.changes[key] = value;
  }
}

export const loadDrafts = () => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]');

/** Returns false if the drafts exceed the storage quota. */
export function storeDrafts(rows) {
  const drafts = rows.filter(isUnsaved).map((row) => ({ ...row, saved: { ...row.saved, result: undefined } }));
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(drafts));
    return true;
  } catch {
    return false;
  }
}

/** Applies `drafts` to the rows of a new state. An edit whose row no longer exists becomes a new row. */
export function createRows({ sets, proposals }, drafts) {
  const rows = [
    ...proposals.map((saved) => ({ kind: 'proposal', file: saved.file, saved, changes: {} })),
    ...sets.flatMap(({ file, rows }) => rows.map((saved) => ({ kind: 'saved', file, saved, changes: {} }))),
  ];
  const rowsById = new Map(rows.map((row) => [row.saved.id, row]));
  const unreadableFiles = new Set(sets.filter(({ revision }) => !revision).map(({ file }) => file));
  // The response to a successful save can be lost, so a draft can already be in the file.
  const getKey = (row, { query, note, skill, should_trigger } = getValues(row)) =>
    JSON.stringify([row.file, query.trim(), note.trim(), skill, should_trigger]);
  const savedKeys = new Set(rows.filter(({ kind }) => kind === 'saved').map((row) => getKey(row)));
  const newRows = drafts.flatMap((draft) => {
    const row = rowsById.get(draft.saved.id);
    if (row) changeRow(row, draft.changes);
    if (unreadableFiles.has(draft.file)) return draft;
    if (row || draft.changes.isDeleted || savedKeys.has(getKey(draft))) return [];
    if (draft.kind === 'new') return draft;
    const { id, isAccepted, ...values } = getValues(draft);
    return createNewRow(draft.file, { ...values, details: ['new: the row that you edited is no longer in the file'] });
  });
  return [...newRows, ...rows];
}

/** Returns the edits for the unsaved `rows` of one file. */
export function createEdits(rows) {
  const edits = { updates: [], deletedIds: [], addedRows: [] };
  for (const row of rows) {
    const { id, query, note, skill, should_trigger, prior_messages, isDeleted } = getValues(row);
    const { changes } = row;
    if (row.kind !== 'saved') {
      // New rows are shown newest first.
      if (!isDeleted)
        edits.addedRows[row.kind === 'new' ? 'unshift' : 'push']({
          query,
          note,
          skill,
          should_trigger,
          prior_messages,
        });
    } else if (isDeleted) edits.deletedIds.push(id);
    else {
      const label = 'skill' in changes || 'should_trigger' in changes ? { skill, should_trigger } : undefined;
      edits.updates.push({ id, query: changes.query, note: changes.note, label });
    }
  }
  return edits;
}
