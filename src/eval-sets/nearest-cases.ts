import { diffWords } from 'diff';
import { extractStems } from '../util/text/words.ts';

export interface SkillChange {
  /** The listed name of a skill under test or of a competitor. */
  skill: string;
  /** The listed text before the change. Absent for a new skill. */
  oldText?: string;
  /** Absent for a removed skill. */
  newText?: string;
}

export interface RankedCase {
  id: string;
  text: string;
  expectedSkills: string[];
  /** The skill that the case was written for. Empty for a negative of every skill. */
  group: string;
}

const STEM_WEIGHTS = { edited: 8, listed: 2, ownQuery: 1 };
/** A case can be on the topic of an edit without sharing a word with it. The other cases of its group then do. */
const GROUP_MEAN_WEIGHT = 1;
/** A negative of another skill still passes if the changed skill triggers on it, unless it is labeled for both. */
const OTHER_NEGATIVE_WEIGHT = 0.4;

function weighStems({ skill, oldText = '', newText = '' }: SkillChange, ownStems: string[]): Map<string, number> {
  const editedParts = diffWords(oldText, newText).filter(({ added, removed }) => added || removed);
  const assignWeight = (stems: Iterable<string>, weight: number) =>
    Array.from(stems, (stem) => [stem, weight] as const);
  return new Map([
    ...assignWeight(ownStems, STEM_WEIGHTS.ownQuery),
    ...assignWeight(extractStems(`${skill} ${oldText} ${newText}`), STEM_WEIGHTS.listed),
    ...assignWeight(extractStems(editedParts.map(({ value }) => value).join(' ')), STEM_WEIGHTS.edited),
  ]);
}

/**
 * Returns a function that lists the `cases` related to a change, nearest first. Shared word stems are weighted by their
 * inverse document frequency. Cases with equal scores keep their order.
 */
export function createCaseRanker<Case extends RankedCase>(cases: Case[]): (change: SkillChange) => Case[] {
  const documents = cases.map((item) => ({ item, stems: [...extractStems(item.text)] }));
  const occurrences = Map.groupBy(
    documents.flatMap(({ stems }) => stems),
    (stem) => stem,
  );
  const getInverseFrequency = (stem: string) => Math.log(1 + cases.length / (occurrences.get(stem)?.length ?? 1));

  return (change) => {
    const ownStems = documents.flatMap(({ item, stems }) => (item.expectedSkills.includes(change.skill) ? stems : []));
    const weights = weighStems(change, ownStems);
    const scoredCases = documents.map(({ item, stems }) => ({
      item,
      score: stems.reduce((sum, stem) => sum + (weights.get(stem) ?? 0) * getInverseFrequency(stem), 0),
    }));
    const groupMeans = new Map(
      Map.groupBy(scoredCases, ({ item }) => item.group)
        .entries()
        .map(([group, members]) => [group, members.reduce((sum, { score }) => sum + score, 0) / members.length]),
    );
    return scoredCases
      .map(({ item, score }) => {
        const labelWeight = item.expectedSkills.length === 0 && item.group !== '' ? OTHER_NEGATIVE_WEIGHT : 1;
        return { item, score: labelWeight * (score + GROUP_MEAN_WEIGHT * (groupMeans.get(item.group) ?? 0)) };
      })
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .map(({ item }) => item);
  };
}
