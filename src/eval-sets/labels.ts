import type { EvalCase } from '../formats/eval-case.ts';
import { getCaseId, groupByCase } from '../formats/eval-case.ts';
import { hashJson } from '../util/hash.ts';
import type { EvalQuery } from './query.ts';

/** Identifies a label: one case and one skill. */
export type LabelKey = EvalCase & Pick<EvalQuery, 'skill'>;

export type Label = LabelKey & Pick<EvalQuery, 'should_trigger' | 'expected_other_skills' | 'alternative_skills'>;

/** Returns a function that finds the item with the same case and skill as its argument. */
export function createLabelLookup<Item extends LabelKey>(items: Item[]): (key: LabelKey) => Item | undefined {
  const itemsByCaseId = Map.groupBy(items, getCaseId);
  return (key) => itemsByCaseId.get(getCaseId(key))?.find(({ skill }) => skill === key.skill);
}

function listSkills(labels: Label[], shouldTrigger: boolean): string[] {
  return labels
    .filter(({ should_trigger }) => should_trigger === shouldTrigger)
    .map(({ skill }) => skill)
    .sort();
}

/** Returns the skills that each label refers to, grouped by list, because the implied labels of a case share one. */
function listRelatedSkills(labels: Label[]): string[] {
  const labelsByList = Map.groupBy(labels, (label) => label.alternative_skills ?? label.expected_other_skills);
  const skillsByList = new Map<string, string[]>();
  for (const [names, group] of labelsByList)
    if (names?.length)
      skillsByList.getOrInsert(names.toSorted().join(' '), []).push(...group.map(({ skill }) => skill));
  return Array.from(skillsByList, ([names, skills]) => JSON.stringify([names, skills.sort()])).sort();
}

/** The hash is independent of the order of `labels`. Baselines store it, so an unset field must not affect it. */
export function hashLabels(labels: Label[]): string {
  const caseHashes = groupByCase(labels).map((caseLabels) =>
    hashJson([
      getCaseId(caseLabels[0]),
      listSkills(caseLabels, true),
      listSkills(caseLabels, false),
      ...listRelatedSkills(caseLabels),
    ]),
  );
  return hashJson(caseHashes.sort());
}

/** Returns the hash that a version 1 baseline has for `labels`. It does not distinguish implied negatives. */
export function hashVersion1Labels(labels: Label[]): string {
  return hashLabels(labels.map((label) => ({ ...label, expected_other_skills: undefined })));
}
