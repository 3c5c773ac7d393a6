import { groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import { getPredictedSkill } from '../../statistics/confusion-matrix.ts';
import { compareText } from '../../util/collections.ts';
import { isMissingFileFailure } from './candidates.ts';
import { isImpliedNegative } from './collection-labels.ts';

/** A larger group dilutes the prompt, and one bad description would discard the good ones of the same candidate. */
const MAX_GROUP_SIZE = 4;

/** Returns the skills with a fixable failure on one case, and the skills that they were confused with. */
function listInvolvedSkills(labels: QueryResult[]): string[] {
  return labels
    .filter((label) => label.pass === false && !isMissingFileFailure(label))
    .flatMap((label) => [
      label.skill,
      ...(label.should_trigger
        ? [getPredictedSkill(label) ?? []].flat()
        : labels.filter(({ should_trigger }) => should_trigger).map(({ skill }) => skill)),
    ]);
}

/** Groups those of `skills` that have failures. Skills that trigger on each other's queries are in one group. */
export function groupConfusedSkills(results: QueryResult[], skills: string[]): string[][] {
  const confusions = groupByCase(results).map((labels) =>
    [...new Set(listInvolvedSkills(labels))].filter((skill) => skills.includes(skill)).sort(compareText),
  );
  const groupsBySkill = new Map(confusions.flat().map((skill) => [skill, [skill]]));
  const byFrequency = [...Map.groupBy(confusions, String).values()].sort((a, b) => b.length - a.length);
  for (const [confusedSkills = []] of byFrequency) {
    const group = [...new Set(confusedSkills.flatMap((skill) => groupsBySkill.get(skill) ?? []))].sort(compareText);
    if (group.length <= MAX_GROUP_SIZE) for (const skill of group) groupsBySkill.set(skill, group);
  }
  return [...new Set(groupsBySkill.values())].sort((a, b) => compareText(String(a), String(b)));
}

/** Selects the labels that score `skills`. An implied negative counts only for a failure that no other label shows. */
export function selectScoredLabels(results: QueryResult[], skills: string[]): QueryResult[] {
  return groupByCase(results).flatMap((caseLabels) => {
    const labels = caseLabels.filter(({ skill }) => skills.includes(skill));
    const hasFailedPositive = labels.some(({ should_trigger, pass }) => should_trigger && !pass);
    return labels.filter((label) => !isImpliedNegative(label) || (!label.pass && !hasFailedPositive));
  });
}
