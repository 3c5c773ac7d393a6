import { existsSync, readFileSync } from 'node:fs';
import type { ParsedDocument } from './document.ts';
import { findRows } from './find-rows.ts';
import { hasExpectedSkills, labelRows } from './label-rows.ts';
import { parseFile, parseText } from './parse-file.ts';
import type { SkillNames } from './query.ts';
import type { EvalSetSource } from './read-eval-sets.ts';
import { type EvalRow, readRows } from './read-rows.ts';
import type { NewRow } from './row-style.ts';
import { indexSkills } from './skill-names.ts';

/** An eval set to which rows for `skill` are added. The file does not have to exist. */
export interface EvalSetTarget extends EvalSetSource {
  skill: SkillNames;
  competitors: SkillNames[];
}

export interface TargetRow {
  row: EvalRow;
  /** The row's value in the parsed document. */
  rawValue: unknown;
  /** The label for the target's skill. Undefined if the row applies only to other skills. */
  shouldTrigger?: boolean;
}

/** One version of the text of a target, with its parsed rows. */
export interface TargetContents {
  target: EvalSetTarget;
  text: string;
  root: unknown;
  rows: TargetRow[];
  usesExpectedSkills: boolean;
}

function createContents(target: EvalSetTarget, text: string, document: ParsedDocument): TargetContents {
  const { file, owner, skill } = target;
  const skillIndex = indexSkills([skill], target.competitors);
  const rawRows = findRows(document, file, skillIndex.hasSkill).rows;
  const evalRows = readRows(rawRows, file, skillIndex.hasSkill);
  const queries = evalRows.length > 0 ? labelRows(evalRows, file, owner ? [owner] : [], skillIndex).queries : [];
  const labelsByPosition = new Map(queries.map((query) => [query.position, query.should_trigger]));
  const rows = evalRows.map((row, index) => ({
    row,
    rawValue: rawRows[index]?.value,
    shouldTrigger: labelsByPosition.get(row.position),
  }));
  return { target, text, root: document.root, rows, usesExpectedSkills: hasExpectedSkills(evalRows) };
}

/** Parses `text` as it would be read after being saved as UTF-8, which replaces lone surrogates. */
export function parseTargetContents(target: EvalSetTarget, text: string): TargetContents {
  const savedText = text.toWellFormed();
  return createContents(target, savedText, parseText(savedText.replace(/^\ufeff/, ''), target.file));
}

export function readTargetContents(target: EvalSetTarget): TargetContents {
  if (!existsSync(target.file)) return parseTargetContents(target, '');
  // `parseFile` checks the size and the encoding first. The text is read again to keep its byte order mark.
  const document = parseFile(target.file);
  return createContents(target, readFileSync(target.file, 'utf8'), document);
}

/** Whether a row has the label of `newRow`. If the file names expected skills, the expected skill must also match. */
export function hasSameLabel(
  { row, shouldTrigger }: TargetRow,
  newRow: NewRow,
  { target, usesExpectedSkills }: TargetContents,
): boolean {
  if (shouldTrigger !== newRow.should_trigger) return false;
  if (!row.expectedSkills)
    return !usesExpectedSkills || row.skillName !== undefined || !(newRow.should_trigger || newRow.instead);
  if (newRow.should_trigger) return row.expectedSkills.length === 1;
  const { listedNames, hasSkill } = indexSkills(
    target.competitors.filter(({ listedName }) => listedName === newRow.instead),
  );
  return row.expectedSkills.length === listedNames.length && row.expectedSkills.every(hasSkill);
}
