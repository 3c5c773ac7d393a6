import { resolve } from 'node:path';
import { UserError } from '../util/errors.ts';
import { formatCount } from '../util/text/format.ts';
import { findRows } from './find-rows.ts';
import { parseInlineRows } from './inline-rows.ts';
import { labelRows } from './label-rows.ts';
import { mergeDuplicates } from './merge-duplicates.ts';
import { createLocatedError, formatLocation, formatShortList } from './messages.ts';
import { parseFile } from './parse-file.ts';
import type { EvalQuery, EvalSet, SkillNames } from './query.ts';
import { readRows } from './read-rows.ts';
import { resolveRowFiles } from './row-files.ts';
import { indexSkills, type SkillIndex } from './skill-names.ts';
import { checkUnreadKeys } from './unread-keys.ts';
import { validateSkillNames } from './validate-skill-names.ts';

export interface EvalSetSource {
  file: string;
  /** The `listedName` of the skill in whose directory the file was found. */
  owner?: string;
  /** Rows from the API. `file` is then only their name in messages. */
  rows?: unknown;
}

/** Matches `/name` and `/plugin:name`, but not a path such as `/etc/hosts` or `/index.html`. */
const SLASH_COMMAND = /^\/[\p{L}\p{N}_:-]+(\s|$)/u;

/** Reads and validates eval sets. Returns one query for each pair of a case and a skill that has a label. */
export function readEvalSets(sources: EvalSetSource[], skills: SkillNames[], competitors: SkillNames[] = []): EvalSet {
  const skillIndex = indexSkills(skills, competitors);
  const { queries, notes } = readLabels(sources, skillIndex);
  return { queries, notes: [...notes, ...createCoverageNotes(queries, skillIndex.listedNames)] };
}

/**
 * Like `readEvalSets`, but without notes on missing labels, so that a caller can read files separately.
 * `rowNotes` is the subset of `notes` about rows that the author should correct or remove.
 */
export function readLabels(sources: EvalSetSource[], skillIndex: SkillIndex): EvalSet & { rowNotes: string[] } {
  if (sources.length === 0) throw new UserError('No eval set was specified. Pass one with --eval-set.');
  // A plugin's eval set is found once for each of its skills, but it is read only once.
  const sourceGroups = [...Map.groupBy(sources, ({ file }) => resolve(file)).values()];
  const evalSets = sourceGroups.map((group) => {
    const ownerNames = [...new Set(group.flatMap(({ owner }) => owner ?? []))];
    return readEvalSet(group[0] as EvalSetSource, ownerNames, skillIndex);
  });
  const rows = evalSets.flatMap((evalSet) => evalSet.rows);
  const queries = evalSets.flatMap((evalSet) => evalSet.queries);
  const { misspellingNote, impliedNegativeNote, skippedRowNote } = validateSkillNames(rows, queries, skillIndex);
  const filteredSet = omitSlashCommands(queries);
  const mergedSet = mergeDuplicates(filteredSet.queries, rows);
  const removalNotes = [skippedRowNote, ...filteredSet.notes, ...mergedSet.notes];
  const unlabeledListNotes = [...Map.groupBy(evalSets, ({ unlabeledPositions }) => unlabeledPositions)].flatMap(
    ([positions, group]) =>
      positions
        ? `Skipped the lists in ${formatShortList(group.map(({ file }) => file))} that have no trigger labels: ${positions}.`
        : [],
  );
  const fileNotes = [...evalSets.flatMap(({ notes }) => notes), ...unlabeledListNotes];
  return {
    queries: mergedSet.queries,
    notes: [...fileNotes, misspellingNote, impliedNegativeNote, ...removalNotes].filter((note) => note !== undefined),
    rowNotes: [misspellingNote, ...removalNotes].filter((note) => note !== undefined),
  };
}

function readEvalSet({ file, rows: inlineRows }: EvalSetSource, ownerNames: string[], skillIndex: SkillIndex) {
  const document = inlineRows === undefined ? parseFile(file) : parseInlineRows(inlineRows);
  const { rows: rawRows, unlabeledLists } = findRows(document, file, skillIndex.hasSkill);
  const unlabeledPositions = formatShortList(unlabeledLists, '; ');
  if (rawRows.length === 0) {
    const cause = unlabeledPositions
      ? `the queries under ${unlabeledPositions} have no labels`
      : 'the file has no queries';
    throw createLocatedError({ file }, `${cause}. Write a list such as [{ "query": "…", "should_trigger": true }].`);
  }
  const writtenRows = readRows(rawRows, file, skillIndex.hasSkill);
  const rowWithPath = inlineRows
    ? writtenRows.find((row) => row.files?.some(({ content }) => content === undefined))
    : undefined;
  if (rowWithPath)
    throw createLocatedError(rowWithPath, 'an inline row cannot name a path in "files". Write { path: content }.');
  const rows = resolveRowFiles(writtenRows);
  const unreadKeyNote = checkUnreadKeys(rawRows, rows, file);
  const { queries, notes } = labelRows(rows, file, ownerNames, skillIndex);
  if (unreadKeyNote) notes.push(unreadKeyNote);
  return { file, rows, queries, notes, unlabeledPositions };
}

/** A slash command invokes its skill directly, so it does not test a description. */
function omitSlashCommands(queries: EvalQuery[]): EvalSet {
  const commands = queries.filter(({ query }) => SLASH_COMMAND.test(query));
  if (!commands[0]) return { queries, notes: [] };
  const plainQueries = queries.filter(({ query }) => !SLASH_COMMAND.test(query));
  if (plainQueries.length === 0)
    throw createLocatedError(
      { file: commands[0].file },
      'every query is a slash command, which does not test a description. Add natural-language queries.',
    );
  const locations = new Set(commands.map(formatLocation));
  const note = `Skipped ${formatCount(locations.size, 'query')} starting with a slash command, which does not test a description (${formatShortList(locations, '; ')}).`;
  return { queries: plainQueries, notes: [note] };
}

function createCoverageNotes(queries: EvalQuery[], skillNames: string[]): string[] {
  const getLabeledSkills = (shouldTrigger: boolean) =>
    new Set(
      queries
        .values()
        .filter((query) => query.should_trigger === shouldTrigger)
        .map((query) => query.skill),
    );
  const positiveSkills = getLabeledSkills(true);
  const negativeSkills = getLabeledSkills(false);
  const formatSkills = (hasPositives: boolean, hasNegatives: boolean) =>
    formatShortList(
      skillNames.filter(
        (name) => positiveSkills.has(name) === hasPositives && negativeSkills.has(name) === hasNegatives,
      ),
    );
  const unlabeled = formatSkills(false, false);
  const onlyPositive = formatSkills(true, false);
  const onlyNegative = formatSkills(false, true);
  return [
    unlabeled && `No query is labeled for ${unlabeled}.`,
    onlyPositive &&
      `Every query should trigger ${onlyPositive}, so false positives are not measured. Add near misses that should not trigger.`,
    onlyNegative &&
      `No query should trigger ${onlyNegative}, so recall is not measured. Add queries that should trigger.`,
  ].filter(Boolean);
}
