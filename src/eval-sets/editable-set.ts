import { getEntries, isMapping, type ParsedDocument } from './document.ts';
import { findRows, type RawRow } from './find-rows.ts';
import { hasExpectedSkills, labelRows } from './label-rows.ts';
import { formatValue } from './messages.ts';
import { parseText } from './parse-file.ts';
import type { EvalQuery, SkillNames } from './query.ts';
import { type EvalRow, readRows } from './read-rows.ts';
import { indexSkills } from './skill-names.ts';
import type { TargetContents } from './target-contents.ts';
import type { DocumentPath } from './text-edits.ts';

/** An eval set with the skills that the loader would read it for. The file does not have to exist. */
export interface EditableSet {
  file: string;
  /** The listed names of the skills that the file labels. */
  skillNames: [string, ...string[]];
  skills: SkillNames[];
  competitors: SkillNames[];
}

/** An empty `skill` with `should_trigger: false` means that none of several skills should trigger. */
export type RowLabel = Pick<EvalQuery, 'skill' | 'should_trigger'>;

export interface EditableRow {
  row: EvalRow;
  rawRow: RawRow;
  /** Empty if the row applies only to other skills. */
  labels: EvalQuery[];
}

/** One version of the text of a set, with its parsed rows. */
export interface SetContents {
  set: EditableSet;
  text: string;
  document: ParsedDocument;
  rows: EditableRow[];
}

/** Parses `text` as it would be read after being saved as UTF-8, which replaces lone surrogates. */
export function parseSetContents(set: EditableSet, text: string): SetContents {
  const { file } = set;
  const savedText = text.toWellFormed();
  const document = parseText(savedText.replace(/^\ufeff/, ''), file);
  const skillIndex = indexSkills(set.skills, set.competitors);
  const rawRows = findRows(document, file, skillIndex.hasSkill).rows;
  const evalRows = readRows(rawRows, file, skillIndex.hasSkill);
  const queries = evalRows.length > 0 ? labelRows(evalRows, file, set.skillNames, skillIndex).queries : [];
  const labelsByPosition = Map.groupBy(queries, ({ position }) => position);
  const rows = evalRows.map((row, index) => ({
    row,
    rawRow: rawRows[index] as RawRow,
    labels: labelsByPosition.get(row.position) ?? [],
  }));
  return { set, text: savedText, document, rows };
}

/** Returns the label that represents the row: its first positive, or else its only negative. */
export function getRowLabel({ labels }: EditableRow): RowLabel {
  const label = labels.find(({ should_trigger }) => should_trigger) ?? (labels.length === 1 ? labels[0] : undefined);
  return { skill: label?.skill ?? '', should_trigger: label?.should_trigger ?? false };
}

export function hasLabel({ labels }: EditableRow, { skill, should_trigger }: RowLabel): boolean {
  const skillLabels = labels.filter((label) => skill === '' || label.skill === skill);
  return skillLabels.length > 0 && skillLabels.every((label) => label.should_trigger === should_trigger);
}

/** Converts the display path of a row to keys and indexes. */
export function findRowPath({ root, itemPositions }: ParsedDocument, { value, context }: RawRow): DocumentPath {
  const path: DocumentPath = [];
  let parent = root;
  for (const segment of context.path) {
    if (isMapping(value) && parent === value) break;
    if (Array.isArray(parent)) {
      const index = parent === root && itemPositions ? itemPositions.indexOf(segment) : parseItemNumber(segment) - 1;
      path.push(index);
      parent = parent[index];
    } else {
      const [key = '', child] = getEntries(parent).find(([name]) => [name, formatValue(name)].includes(segment)) ?? [];
      path.push(key);
      parent = child;
    }
  }
  return path;
}

/** Returns 7 for `row 7`. */
export function parseItemNumber(position: string): number {
  return Number(position.split(' ').at(-1));
}

/** Returns the view of `contents` for one skill. An empty `skillName` selects the first skill. */
export function toTargetContents({ set, text, document, rows }: SetContents, skillName: string): TargetContents {
  const skill = set.skills.find(({ listedName }) => listedName === (skillName || set.skillNames[0])) as SkillNames;
  return {
    target: {
      file: set.file,
      skill,
      competitors: [...set.skills.filter((other) => other !== skill), ...set.competitors],
    },
    text,
    root: document.root,
    rows: rows.map(({ row, rawRow, labels }) => ({
      row,
      rawValue: rawRow.value,
      shouldTrigger: labels.find((label) => label.skill === skill.listedName)?.should_trigger,
    })),
    usesExpectedSkills: hasExpectedSkills(rows.map(({ row }) => row)),
  };
}
