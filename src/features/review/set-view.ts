import { type EditableRow, type EditableSet, getRowLabel, type SetContents } from '../../eval-sets/editable-set.ts';
import { resolveRowFiles } from '../../eval-sets/row-files.ts';
import { findLoaderError } from '../../eval-sets/verify-edits.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import type { EvalResult, QueryResult, RunMetadata } from '../../formats/evaluation.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import { formatCount } from '../../util/text/format.ts';
import { readSetContents } from './review-sets.ts';

/** The results of each case, newest first. */
export type ResultIndex = Map<string, { result: QueryResult; stamp: RunMetadata }[]>;

export function indexResults(evaluations: EvalResult[]): ResultIndex {
  const entries = evaluations.flatMap(({ results, stamp }) => results.map((result) => ({ result, stamp })));
  return Map.groupBy(entries, ({ result }) => getCaseId(result));
}

/** The id of a row does not depend on its position, so that an unsaved edit survives changes to other rows. */
export function listRowIds({ set, rows }: SetContents): string[] {
  const occurrenceCounts = new Map<string, number>();
  return rows.map(({ row }) => {
    const key = hashJson([set.file, getCaseId(row), row.skillName]);
    const occurrence = occurrenceCounts.get(key) ?? 0;
    occurrenceCounts.set(key, occurrence + 1);
    return `${key}-${occurrence}`;
  });
}

/** The case id of a result includes the contents of the row's files. */
function resolveCaseId({ row }: EditableRow): string {
  try {
    return getCaseId((row.files && resolveRowFiles([row])[0]) || row);
  } catch (error) {
    if (error instanceof UserError) return getCaseId(row);
    throw error;
  }
}

function findLatestResult(row: EditableRow, skill: string, resultIndex: ResultIndex) {
  const entries = (resultIndex.get(resolveCaseId(row)) ?? []).filter(({ result }) =>
    skill === '' ? row.labels.some((label) => label.skill === result.skill) : result.skill === skill,
  );
  // The page compares `hasTriggered` with the current label, which can differ from the label of the result.
  const getHasTriggered = ({ pass, should_trigger }: QueryResult) => (pass === null ? null : pass === should_trigger);
  const latestEntries = entries.filter(({ stamp }) => stamp === entries[0]?.stamp);
  const entry = latestEntries.find(({ result }) => getHasTriggered(result)) ?? latestEntries[0];
  if (!entry) return undefined;
  const { result, stamp } = entry;
  return {
    skill,
    hasTriggered: getHasTriggered(result),
    triggerCount: result.triggers,
    runCount: result.runs,
    reason: result.reason,
    source: `${stamp.simulated ? 'simulated' : (stamp.model ?? stamp.requested_model)}, ${stamp.date.slice(0, 10)}`,
  };
}

function createRowView(editableRow: EditableRow, id: string | undefined, resultIndex: ResultIndex) {
  const { query, note = '', position, prior_messages, files, split, expectedSkills = [] } = editableRow.row;
  const label = getRowLabel(editableRow);
  const hasOtherSkills = expectedSkills.length > (label.should_trigger ? 1 : 0);
  const details = [
    position,
    hasOtherSkills && `expects ${expectedSkills.join(', ')}`,
    split && `${split} split`,
    files && formatCount(files.length, 'file'),
  ].filter(Boolean);
  const result = findLatestResult(editableRow, label.skill, resultIndex);
  return { id, query, note, ...label, prior_messages, details, result };
}

/** Returns what the page shows for a set. A set that cannot be read has an `error` and no `revision`. */
export function createSetView(set: EditableSet, resultIndex: ResultIndex) {
  const { file, skillNames } = set;
  try {
    const contents = readSetContents(set);
    const ids = listRowIds(contents);
    const rows = contents.rows.flatMap((row, index) =>
      row.labels.length > 0 ? createRowView(row, ids[index], resultIndex) : [],
    );
    const hiddenRowCount = contents.rows.length - rows.length;
    const error = findLoaderError(contents)?.message;
    return { file, skillNames, revision: hashJson(contents.text), rows, hiddenRowCount, error };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { file, skillNames, rows: [], hiddenRowCount: 0, error: error.message };
  }
}
