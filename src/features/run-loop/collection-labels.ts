import { resolve } from 'node:path';
import { isFilePattern } from '../../eval-sets/file-patterns.ts';
import type { EvalQuery } from '../../eval-sets/query.ts';
import { readEvalSets } from '../../eval-sets/read-eval-sets.ts';
import { getLabelKey } from '../../formats/eval-case.ts';
import { findOwnEvalSets } from '../../session/eval-set-sources.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';

/** An implied negative only restates that another skill should trigger. */
export function isImpliedNegative({ expected_other_skills }: Pick<EvalQuery, 'expected_other_skills'>): boolean {
  return Boolean(expected_other_skills?.length);
}

/** Returns the labels that a shared eval set has for other skills. A set with boolean labels is for one skill only. */
function readSharedLabels(file: string, allSkills: Skill[]): EvalQuery[] {
  try {
    return readEvalSets([{ file }], allSkills).queries.filter((label) => !isImpliedNegative(label));
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

/** Returns `ownLabels` and the labels of the competitors, from their own eval sets and from those of `ownLabels`. */
export function readCollectionLabels(
  { skills, competitors }: SkillSelection,
  ownLabels: EvalQuery[],
  evalSet: string[] = [],
): EvalQuery[] {
  if (competitors.length === 0) return ownLabels;
  const allSkills = [...skills, ...competitors];
  const listEvalSets = (skill: Skill) =>
    findOwnEvalSets(skill, evalSet.filter(isFilePattern)).map((file) => resolve(file));
  const sharedFiles = new Set([...skills.flatMap(listEvalSets), ...ownLabels.map(({ file }) => resolve(file))]);
  const sources = competitors.flatMap((competitor) =>
    listEvalSets(competitor)
      .filter((file) => !sharedFiles.has(file))
      .map((file) => ({ file: toDisplayPath(file), owner: competitor.listedName })),
  );
  const competitorNames = new Set(competitors.map(({ listedName }) => listedName));
  const competitorLabels = [
    ...[...sharedFiles].flatMap((file) => readSharedLabels(toDisplayPath(file), allSkills)),
    ...(sources.length > 0 ? readEvalSets(sources, allSkills).queries : []),
  ].filter(({ skill }) => competitorNames.has(skill));
  return [...ownLabels, ...new Map(competitorLabels.map((label) => [getLabelKey(label), label])).values()];
}
