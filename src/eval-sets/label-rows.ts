import { type EvalCase, pickCase } from '../formats/eval-case.ts';
import type { Label } from './labels.ts';
import { formatLimit, MAX_LABELS } from './limits.ts';
import { createLocatedError, formatShortList, formatValue } from './messages.ts';
import type { EvalQuery, EvalSet } from './query.ts';
import type { EvalRow } from './read-rows.ts';
import type { SkillIndex } from './skill-names.ts';

/** What all rows of one file share. */
interface LabelingContext {
  /** The listed names of the skills that the file can label. */
  targetNames: string[];
  usesExpectedSkills: boolean;
  resolveName: SkillIndex['resolveName'];
  resolveOtherName: SkillIndex['resolveOtherName'];
}

type SkillLabel = Omit<Label, keyof EvalCase>;

/** Whether any row names the skill that should trigger. */
export function hasExpectedSkills(rows: EvalRow[]): boolean {
  return rows.some((row) => row.expectedSkills?.length);
}

/** Returns listed names, including those of skills that are not under test. */
function resolveNames(names: string[] = [], row: EvalRow, context: LabelingContext): string[] {
  return [...new Set(names.flatMap((name) => context.resolveName(name, row) ?? context.resolveOtherName(name)))];
}

/** Labels the skills under test for a row that has `expectedSkills`. */
function* generateExpectationLabels(row: EvalRow, context: LabelingContext): Generator<SkillLabel> {
  const [expectedSkills = [], requiredSkills = [], alternativeSkills = [], optionalSkills = [], excludedSkills = []] = [
    row.expectedSkills,
    row.requiredSkills,
    row.alternativeSkills,
    row.optionalSkills,
    row.excludedSkills,
  ].map((names) => resolveNames(names, row, context));
  const labeledSkills = row.skillName === undefined ? context.targetNames : resolveNames([row.skillName], row, context);
  const negativeSkills = row.shouldTrigger === false && expectedSkills.length > 0 ? labeledSkills : [];
  const conflictingSkill = expectedSkills.find((skill) => negativeSkills.includes(skill));
  if (conflictingSkill && !row.allowsNoSkill)
    throw createLocatedError(
      row,
      `the query should not trigger, but it expects ${conflictingSkill}. Keep one label, or rename expected_skill to skill.`,
    );
  for (const skill of context.targetNames) {
    if (requiredSkills.includes(skill)) yield { skill, should_trigger: true };
    else if (alternativeSkills.includes(skill)) {
      const otherSkills = alternativeSkills.filter((name) => name !== skill);
      if (!row.allowsNoSkill)
        yield { skill, should_trigger: true, ...(otherSkills.length > 0 && { alternative_skills: otherSkills }) };
    } else if (!optionalSkills.includes(skill) && !excludedSkills.includes(skill)) {
      const isImplied = !negativeSkills.includes(skill);
      yield { skill, should_trigger: false, ...(isImplied && { expected_other_skills: expectedSkills }) };
    }
  }
}

function* generateLabels(row: EvalRow, context: LabelingContext): Generator<SkillLabel> {
  const { targetNames, usesExpectedSkills, resolveName } = context;
  for (const skill of resolveNames(row.excludedSkills, row, context))
    if (targetNames.includes(skill)) yield { skill, should_trigger: false };
  if (row.expectedSkills) return yield* generateExpectationLabels(row, context);

  if (row.shouldTrigger === undefined) return;
  const optionalSkills = resolveNames(row.optionalSkills, row, context);
  const isLabeled = (skill: string) => row.shouldTrigger || !optionalSkills.includes(skill);
  if (row.skillName !== undefined) {
    const skill = resolveName(row.skillName, row);
    if (skill && isLabeled(skill)) yield { skill, should_trigger: row.shouldTrigger };
    return;
  }
  // In a file that names expected skills, false means that no skill should trigger.
  if (targetNames.length !== 1 && (row.shouldTrigger || !usesExpectedSkills))
    throw createLocatedError(
      row,
      `a boolean label does not specify which of ${formatShortList(targetNames)} it applies to. Use expected_skill, or test one skill.`,
    );
  for (const skill of targetNames.filter(isLabeled)) yield { skill, should_trigger: row.shouldTrigger };
}

function labelRow(row: EvalRow, context: LabelingContext): EvalQuery[] {
  const labelsBySkill = new Map<string, SkillLabel>();
  for (const label of generateLabels(row, context)) {
    if (labelsBySkill.getOrInsert(label.skill, label).should_trigger !== label.should_trigger)
      throw createLocatedError(row, `${label.skill} is both expected and excluded. Keep one label.`);
  }
  const { note, split, file, position } = row;
  const rowFields = { ...pickCase(row), ...(note && { note }), ...(split && { split }) };
  return Array.from(labelsBySkill.values(), (label) => {
    const { skill, should_trigger, expected_other_skills } = label;
    // Most labels of a collection are implied, and an object literal without a spread takes less memory.
    const query = expected_other_skills
      ? { skill, should_trigger, expected_other_skills, query: row.query, file, position }
      : { ...label, query: row.query, file, position };
    return Object.assign(query, rowFields);
  });
}

/**
 * Converts the rows of one file to labels for the skills under test. `ownerNames` are the skills in whose directories
 * the file was found. If there are none, the file can label every skill in `skillIndex`.
 */
export function labelRows(rows: EvalRow[], file: string, ownerNames: string[], skillIndex: SkillIndex): EvalSet {
  const targetNames = ownerNames.length > 0 ? ownerNames : skillIndex.listedNames;
  if (targetNames.length * rows.filter((row) => row.expectedSkills).length > MAX_LABELS)
    throw createLocatedError(
      { file },
      `the number of rows multiplied by ${targetNames.length} skills ${formatLimit(MAX_LABELS, 'labels')}. Split the eval set, or test fewer skills.`,
    );

  // A file that names only `acme-pdf` applies to `pdf`, if that is the only target.
  const rowSkillNames = new Set(rows.flatMap((row) => row.skillName ?? []));
  const [fileSkillName] = rowSkillNames.size === 1 ? rowSkillNames : [];
  const [onlyTarget] = targetNames.length === 1 ? targetNames : [];
  const hasPrefixedName =
    fileSkillName &&
    onlyTarget &&
    !skillIndex.hasSkill(fileSkillName) &&
    !skillIndex.hasCompetitor(fileSkillName) &&
    skillIndex.findUnprefixedName(fileSkillName) === onlyTarget;
  const context: LabelingContext = {
    targetNames,
    usesExpectedSkills: hasExpectedSkills(rows),
    resolveOtherName: skillIndex.resolveOtherName,
    resolveName: (name, location) =>
      hasPrefixedName && name === fileSkillName ? onlyTarget : skillIndex.resolveName(name, location),
  };

  const queries = rows.flatMap((row) => labelRow(row, context));
  if (queries.length === 0) {
    const otherNames = rowSkillNames.union(new Set(rows.flatMap((row) => row.excludedSkills)));
    const otherList = formatShortList(otherNames.values().map(formatValue));
    throw createLocatedError(
      { file },
      `the queries are ${otherList ? `for ${otherList}, ` : ''}not for ${formatShortList(targetNames)}. Correct the name, or choose another eval set. If that is not a skill name, put the rows under "queries".`,
    );
  }
  const note = `${file} names the skill ${formatValue(fileSkillName)}, which is interpreted as ${onlyTarget}.`;
  return { queries, notes: hasPrefixedName ? [note] : [] };
}
