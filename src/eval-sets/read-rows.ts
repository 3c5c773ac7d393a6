import { createEvalCase, type EvalCase } from '../formats/eval-case.ts';
import { getEntries, isBlank, isMapping, type MappingEntry } from './document.ts';
import type { RawRow } from './find-rows.ts';
import { type AliasKind, getAliasKinds, hasAliasKey, matchesAlias, parseBoolean, QUERY_KEYS } from './key-aliases.ts';
import { formatLimit, MAX_QUERY_LENGTH } from './limits.ts';
import { createLocatedError, formatValue, type SourceLocation } from './messages.ts';
import type { EvalQuery } from './query.ts';
import type { SkillPredicate } from './row-context.ts';
import { readFileList, readRowMessages } from './row-inputs.ts';

/** The labels of one row. Skill names are spelled as in the file. */
interface RowLabels {
  shouldTrigger?: boolean;
  /** The skill that `shouldTrigger` applies to. */
  skillName?: string;
  /** The only skills that should trigger, from the two lists below. An empty list means that no skill should. */
  expectedSkills?: string[];
  /** The skills that must all trigger. */
  requiredSkills?: string[];
  /** The skills of which one should trigger, unless `allowsNoSkill` is true. */
  alternativeSkills?: string[];
  allowsNoSkill?: boolean;
  /** Skills that should not trigger. */
  excludedSkills: string[];
  /** Skills for which either outcome is accepted. */
  optionalSkills: string[];
}

export interface EvalRow extends EvalCase, RowLabels, Pick<EvalQuery, 'note' | 'split' | 'file' | 'position'> {}

/** A raw row whose own and inherited entries are indexed by the kind of their key. */
interface IndexedRow extends RawRow, SourceLocation {
  position: string;
  getFields(kind: AliasKind): MappingEntry[];
  getValues(kind: AliasKind): unknown[];
  hasField(kind: AliasKind): boolean;
}

/** How the rows of one file use ambiguous keys. */
interface FileConventions {
  /** If true, `expected: maybe` is an invalid boolean. Otherwise it is a skill name. */
  hasBooleanGenericLabels: boolean;
  /** If true, a row with only `skill` has no label. Otherwise `skill` is the expected skill. */
  hasLabelsBesideSkill: boolean;
  /** If true, `expected_skill` names the skill that the boolean label applies to, like `skill`. */
  hasConstantExpectedSkill: boolean;
}

const SKILL_NAME = /^[/$]?[\p{L}\p{N}][\p{L}\p{M}\p{N} _:.-]{0,127}$/u;
const MISSING_LABEL_MESSAGE = 'the row has no label. Add should_trigger (true or false) or expected_skill.';
const MAX_REPORTED_KEYS = 5;

/** Validates the raw rows of one file, and reads the query and the labels of each. */
export function readRows(rawRows: RawRow[], file: string, isSkill: SkillPredicate): EvalRow[] {
  const rows = rawRows.map((rawRow) => indexRow(rawRow, file));
  const conventions = detectConventions(rows);
  return rows.map((row) => {
    const note = row.getValues('note').find((value) => typeof value === 'string' && !isBlank(value));
    const split = readSplit(row) ?? row.context.split;
    return {
      ...readCase(row),
      ...readRowLabels(row, conventions, isSkill),
      ...(typeof note === 'string' && { note: note.trim() }),
      ...(split && { split }),
      file,
      position: row.position,
    };
  });
}

function indexRow(rawRow: RawRow, file: string): IndexedRow {
  const ownEntries: MappingEntry[] = isMapping(rawRow.value) ? getEntries(rawRow.value) : [['query', rawRow.value]];
  const fieldsByKind = new Map<AliasKind, MappingEntry[]>();
  for (const entry of [...ownEntries, ...rawRow.context.inheritedEntries]) {
    for (const kind of getAliasKinds(entry[0])) fieldsByKind.getOrInsert(kind, []).push(entry);
  }
  const getFields = (kind: AliasKind) => fieldsByKind.get(kind) ?? [];
  return {
    ...rawRow,
    file,
    getFields,
    getValues: (kind) => getFields(kind).map(([, value]) => value),
    hasField: (kind) => fieldsByKind.has(kind),
  };
}

/** Whether all rows that name an expected skill name the same one, some with the label true and the others with false. */
function hasConstantExpectedSkill(rows: IndexedRow[]): boolean {
  const getNames = (row: IndexedRow) =>
    row
      .getValues('expectedSkill')
      .flatMap(splitSkillNames)
      .filter((name) => !isNoSkill(name));
  const namedRows = rows.filter((row) => getNames(row).length > 0);
  if (new Set(namedRows.flatMap(getNames)).size !== 1) return false;
  if (namedRows.some((row) => row.hasField('skill') || row.context.isSkillGroup)) return false;
  const labels = new Set(namedRows.map(readBooleanLabel));
  return labels.size === 2 && !labels.has(undefined);
}

function detectConventions(rows: IndexedRow[]): FileConventions {
  return {
    hasConstantExpectedSkill: hasConstantExpectedSkill(rows),
    hasBooleanGenericLabels: rows.some((row) =>
      row.getValues('genericLabel').some((value) => parseBoolean(value) !== undefined),
    ),
    hasLabelsBesideSkill: rows.some(
      (row) =>
        (row.context.isSkillGroup || !row.getValues('skill').every(isNoSkill)) &&
        hasAliasKey(row.value, ['shouldTrigger', 'shouldNotTrigger', 'expectedSkill', 'requiredSkill', 'genericLabel']),
    ),
  };
}

function readCase(row: IndexedRow): EvalCase {
  const { messages, finalUserText } = readRowMessages(row.getFields('priorMessages'), row.context, row);
  const hasQuery = QUERY_KEYS.some((kind) => !row.getValues(kind).every(isBlank));
  const query = hasQuery || finalUserText === undefined ? readQuery(row) : parseQuery(finalUserText, row);
  return createEvalCase({
    query,
    prior_messages: query === finalUserText ? messages.slice(0, -1) : messages,
    files: readFileList(row.getFields('files'), row),
  });
}

function readQuery(row: IndexedRow): string {
  const queryKind = QUERY_KEYS.find(row.hasField);
  if (!queryKind) {
    const keys = isMapping(row.value) ? [...row.value.keys()].slice(0, MAX_REPORTED_KEYS).map(formatValue) : [];
    const keyList = keys.length > 0 ? ` among the keys ${keys.join(', ')}` : '';
    throw createLocatedError(row, `the row has no query${keyList}. Put the user's message under "query".`);
  }
  const [field, ...otherFields] = row.getFields(queryKind).filter(([, value]) => !isBlank(value));
  if (!field) throw createLocatedError(row, 'the query is empty. Write a query, or remove the row.');
  const [key, query] = field;
  const conflictingField = otherFields.find(([, value]) => value !== query);
  if (conflictingField)
    throw createLocatedError(
      row,
      `both ${formatValue(key)} and ${formatValue(conflictingField[0])} could be the query. Rename one.`,
    );
  return parseQuery(query, row);
}

function parseQuery(query: unknown, row: SourceLocation): string {
  if (typeof query !== 'string')
    throw createLocatedError(row, `the query is ${formatValue(query)}, not a string. Enclose it in quotes.`);
  if (query.length > MAX_QUERY_LENGTH)
    throw createLocatedError(row, `the query ${formatLimit(MAX_QUERY_LENGTH, 'characters')}.`);
  return query.trim();
}

function readRowLabels(row: IndexedRow, conventions: FileConventions, isSkill: SkillPredicate): RowLabels {
  const readSkillNames = (kind: AliasKind) => row.getValues(kind).flatMap((value) => parseSkillNames(value, row));
  const shouldTrigger = readBooleanLabel(row);
  const [ownSkillName, secondSkillName] = new Set(readSkillNames('skill'));
  if (secondSkillName) throw createLocatedError(row, '"skill" names several skills. Name one, or use expected_skill.');
  const skillName = ownSkillName ?? row.context.skillName;
  const labels = {
    shouldTrigger,
    skillName,
    excludedSkills: readSkillNames('excludedSkill'),
    optionalSkills: readSkillNames('optionalSkill'),
  };

  const requiredSkills = readSkillNames('requiredSkill');
  function addExpectation(alternativeSkills: string[], values: unknown[] = []): RowLabels {
    const expectedSkills = [...new Set([...alternativeSkills, ...requiredSkills])];
    if (shouldTrigger && expectedSkills.length === 0)
      throw createLocatedError(row, 'the query should trigger, but it expects no skill. Change one of the two labels.');
    const allowsNoSkill = values.some(hasNoSkillAlternative);
    return { ...labels, expectedSkills, requiredSkills, alternativeSkills, allowsNoSkill };
  }

  const expectedValues = row.getValues('expectedSkill');
  const expectedNames = readSkillNames('expectedSkill');
  if (conventions.hasConstantExpectedSkill && expectedNames[0] && requiredSkills.length === 0)
    return { ...labels, skillName: expectedNames[0] };
  // Next to a boolean label, an empty cell is a missing value and does not mean "no skill".
  if (expectedValues.some((value) => shouldTrigger === undefined || value !== ''))
    return addExpectation(expectedNames, expectedValues);
  if (shouldTrigger === undefined && row.hasField('genericLabel'))
    return addExpectation(readGenericLabel(row, conventions, isSkill), row.getValues('genericLabel'));
  if (requiredSkills.length > 0) return addExpectation([]);
  if (shouldTrigger === false && skillName === undefined && row.hasField('skill')) return addExpectation([]);
  if (shouldTrigger !== undefined) return labels;
  const hasPositiveSkill = canUseSkillAsLabel(row, conventions) && !labels.excludedSkills.includes(skillName ?? '');
  if (labels.excludedSkills.length > 0 && !hasPositiveSkill) return labels;
  if (row.hasField('requiredSkill') && skillName === undefined) return addExpectation([]);

  validateSkillAsLabel(row, conventions);
  return { ...addExpectation(parseSkillNames(skillName, row)), skillName: undefined };
}

/** Combines the boolean labels of the row with that of its list. */
function readBooleanLabel(row: IndexedRow): boolean | undefined {
  const readBooleans = (kind: AliasKind) =>
    row
      .getValues(kind)
      .filter((value) => !isBlank(value))
      .map((value) => {
        const label = parseBoolean(value);
        if (label === undefined) throw createInvalidLabelError(value, row);
        return label;
      });
  const labels = new Set([
    row.context.shouldTrigger,
    ...readBooleans('shouldTrigger'),
    ...readBooleans('shouldNotTrigger').map((label) => !label),
    ...row.getValues('genericLabel').map(parseBoolean),
  ]);
  labels.delete(undefined);
  if (labels.size > 1)
    throw createLocatedError(row, 'the query is labeled both to trigger and not to trigger. Keep one label.');
  return [...labels][0];
}

/** Reads the expected skills from a key such as `expected` whose value is not a boolean. */
function readGenericLabel(
  row: IndexedRow,
  { hasBooleanGenericLabels }: FileConventions,
  isSkill: SkillPredicate,
): string[] {
  const [value] = row.getValues('genericLabel');
  if (hasBooleanGenericLabels && isBlank(value)) throw createLocatedError(row, MISSING_LABEL_MESSAGE);
  if (
    typeof value === 'string' &&
    splitSkillNames(value).some((name) => !SKILL_NAME.test(String(name).trim()) && !isNoSkill(name))
  )
    throw createInvalidLabelError(value, row);
  const skillNames = parseSkillNames(value, row);
  if (skillNames.some((name) => !isSkill(name) && (hasBooleanGenericLabels || /\s/.test(name))))
    throw createInvalidLabelError(value, row);
  return skillNames;
}

function canUseSkillAsLabel(row: IndexedRow, { hasLabelsBesideSkill }: FileConventions): boolean {
  const hasSkill = row.hasField('skill') || row.context.isSkillGroup === true;
  return hasSkill && !hasLabelsBesideSkill && !row.hasField('shouldTrigger') && !row.hasField('outputAssertion');
}

/** Throws unless the skill of a row without any other label can be interpreted as its expected skill. */
function validateSkillAsLabel(row: IndexedRow, conventions: FileConventions): void {
  if (!canUseSkillAsLabel(row, conventions)) throw createLocatedError(row, MISSING_LABEL_MESSAGE);
  // A false value under an unknown key can be a misspelled label. Ignoring it would invert the row.
  const falseField = getEntries(row.value).find(([key, value]) => key !== 'id' && parseBoolean(value) === false);
  if (falseField)
    throw createLocatedError(
      row,
      `the row has no label, and ${formatValue(falseField[0])} is not a known label key. Add should_trigger or expected_skill.`,
    );
}

function createInvalidLabelError(value: unknown, location: SourceLocation): Error {
  return createLocatedError(location, `${formatValue(value)} is not a label. Use true or false.`);
}

function isNoSkill(value: unknown): boolean {
  return isBlank(value) || (typeof value === 'string' && (matchesAlias('noSkill', value) || value.trim() === '-'));
}

/** Accepts a list, a delimited string or a single name. */
function splitSkillNames(value: unknown): unknown[] {
  return typeof value === 'string' ? value.normalize('NFKC').split(/[,;|、\n]| or /) : [value].flat();
}

/** Whether `value` lists "no skill" next to a skill. An empty item, as after a trailing comma, does not count. */
function hasNoSkillAlternative(value: unknown): boolean {
  const names = splitSkillNames(value);
  return !names.every(isNoSkill) && names.some((name) => isNoSkill(name) && String(name).trim() !== '');
}

function parseSkillNames(value: unknown, location: SourceLocation): string[] {
  return splitSkillNames(value)
    .filter((name) => !isNoSkill(name))
    .map((name) => {
      if (typeof name === 'string' && SKILL_NAME.test(name.trim()) && !/^(true|false|yes|no)$/i.test(name.trim()))
        return name.trim();
      throw createLocatedError(location, `${formatValue(name)} is not a skill name. Use a name, or null for no skill.`);
    });
}

function readSplit(row: IndexedRow): EvalRow['split'] {
  const value = row.getValues('split').find((split) => !isBlank(split));
  if (value === undefined) return undefined;
  if (typeof value === 'string' && matchesAlias('train', value)) return 'train';
  if (typeof value === 'string' && matchesAlias('test', value)) return 'test';
  throw createLocatedError(row, `${formatValue(value)} is not a split. Use train or test.`);
}
