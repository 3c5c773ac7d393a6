import { isDeepStrictEqual } from 'node:util';
import { getEntries, isBlank, isMapping, type MappingEntry } from './document.ts';
import { type EditableRow, getRowLabel, type RowLabel, type SetContents, toTargetContents } from './editable-set.ts';
import { detectRowStyle } from './insertion-points.ts';
import { LABEL_KEYS, matchesAlias, matchesAnyAlias, normalizeKey, QUERY_KEYS } from './key-aliases.ts';
import { formatRowInStyle } from './row-style.ts';
import { indexSkills } from './skill-names.ts';
import type { ValueChange } from './text-edits.ts';

/** The new values of an existing row. An omitted value is unchanged. */
export interface RowUpdate {
  query?: string;
  note?: string;
  label?: RowLabel;
}

/** Without a query key, the query is the last of the row's messages. */
function createQueryChanges(entries: MappingEntry[], oldQuery: string, query: string): ValueChange[] {
  const hasOldQuery = ([, value]: MappingEntry) => typeof value === 'string' && value.trim() === oldQuery;
  const queryEntries = entries.filter((entry) => matchesAnyAlias(QUERY_KEYS, entry[0]) && hasOldQuery(entry));
  const messageChanges = entries.flatMap(([key, messages]): ValueChange[] => {
    if (!matchesAlias('priorMessages', key) || !Array.isArray(messages)) return [];
    const content = getEntries(messages.at(-1)).find(
      (entry) => normalizeKey(entry[0]) !== 'role' && hasOldQuery(entry),
    );
    return content ? [[[key, messages.length - 1, content[0]], query]] : [];
  });
  return [...queryEntries.map(([key]): ValueChange => [[key], query]), ...messageChanges];
}

function createNoteChanges(entries: MappingEntry[], note: string, defaultKey: string): ValueChange[] {
  const noteEntries = entries.filter(([key]) => matchesAlias('note', key));
  const textKeys = noteEntries.filter(([, value]) => typeof value === 'string' && !isBlank(value)).map(([key]) => key);
  if (note === '') return textKeys.map((key) => [[key], '']);
  return [[[textKeys[0] ?? noteEntries.find(([, value]) => isBlank(value))?.[0] ?? defaultKey], note]];
}

/** Returns a function that gives the changes for one row of `contents`. Their paths are relative to the row. */
export function createChangePlanner(contents: SetContents): (row: EditableRow, update: RowUpdate) => ValueChange[] {
  const allEntries = contents.rows.values().flatMap(({ rawRow }) => getEntries(rawRow.value));
  const noteKey = allEntries.find(([key]) => matchesAlias('note', key))?.[0] ?? 'note';
  const { resolveName } = indexSkills(contents.set.skills, contents.set.competitors);
  const styles = new Map<string, ReturnType<typeof detectRowStyle>>();
  const changesByLabel = new Map<string, ValueChange[]>();

  function createLabelChanges(editableRow: EditableRow, entries: MappingEntry[], label: RowLabel): ValueChange[] {
    const { row } = editableRow;
    const { skill, should_trigger } = label;
    const style = styles.getOrInsertComputed(skill, () => detectRowStyle(toTargetContents(contents, skill)));
    const oldSkill = getRowLabel(editableRow).skill;
    const newValues = formatRowInStyle(new Map(entries), { query: '', note: '', should_trigger }, 0, style);
    // A row that expects several skills loses only the skill whose label is changed.
    const otherSkills = (row.expectedSkills ?? []).filter((name) => resolveName(name, row) !== oldSkill);
    const keepsOtherSkills = skill === oldSkill && !should_trigger && otherSkills.length > 0;
    return entries.flatMap(([key, oldValue]): ValueChange[] => {
      let value = newValues[key];
      if (keepsOtherSkills && matchesAnyAlias(['expectedSkill', 'requiredSkill', 'genericLabel'], key))
        value = Array.isArray(oldValue) ? otherSkills : otherSkills.join(', ');
      else if (skill !== oldSkill && skill !== '' && matchesAlias('skill', key)) value = style.formatSkillName(skill);
      return value === undefined || isDeepStrictEqual(value, oldValue) ? [] : [[[key], value]];
    });
  }

  return (editableRow, { query, note, label }) => {
    const { row, rawRow } = editableRow;
    if (!isMapping(rawRow.value)) {
      if (note) return [[[], { query: query ?? row.query, [noteKey]: note }]];
      return query === undefined ? [] : [[[], query]];
    }
    const entries = getEntries(rawRow.value);
    const labelEntries = entries.filter(([key]) => matchesAnyAlias(LABEL_KEYS, key));
    // Finding the spelling of a label reads every row, so equal changes are computed once.
    const cacheKey = JSON.stringify([labelEntries, getRowLabel(editableRow), label]);
    return [
      ...(query === undefined ? [] : createQueryChanges(entries, row.query, query)),
      ...(label
        ? changesByLabel.getOrInsertComputed(cacheKey, () => createLabelChanges(editableRow, labelEntries, label))
        : []),
      ...(note === undefined ? [] : createNoteChanges(entries, note, noteKey)),
    ];
  };
}
