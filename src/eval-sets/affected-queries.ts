import seedrandom from 'seedrandom';
import { getCaseId } from '../formats/eval-case.ts';
import type { QueryResult } from '../formats/evaluation.ts';
import { compareText } from '../util/collections.ts';
import type { Label } from './labels.ts';
import { createLabelLookup } from './labels.ts';
import type { RankedCase, SkillChange } from './nearest-cases.ts';
import { createCaseRanker } from './nearest-cases.ts';

export type { SkillChange };

export interface AffectedQueriesInput<Row extends Label> {
  /** All labels of the collection. */
  queries: Row[];
  changes: SkillChange[];
  /** The skills that triggered in any earlier run, by case id. `indexTriggeredSkills` computes it from results. */
  triggeredSkills?: ReadonlyMap<string, ReadonlySet<string>>;
  /** The labels of the earlier measurement. If omitted, no row counts as new or relabeled. */
  previousLabels?: Label[];
  seed: number;
}

/** A partition of `queries`. All labels of one case are in the same list, in their original order. */
export interface AffectedQueries<Row> {
  affected: Row[];
  /** A regression here means that the change reaches beyond `affected`, so the caller should also measure `remaining`. */
  sample: Row[];
  remaining: Row[];
}

// Both limits are independent of the size of the collection. With a skill's own 20 cases, they select 90 of 600.
const NEAREST_CASES_PER_CHANGE = 40;
const SAMPLE_SIZE = 30;

interface IndexedCase extends RankedCase {
  labels: Label[];
  /** The labels that were written for their skill, as opposed to the negatives that a row gives every skill. */
  specificLabels: Label[];
}

/** Returns the skills that triggered in the runs of `results`, by case id. */
export function indexTriggeredSkills(results: QueryResult[]): Map<string, Set<string>> {
  const skillsByCaseId = new Map<string, Set<string>>();
  for (const result of results)
    for (const { skill, triggered_skills = [], other_skills } of result.run_details)
      for (const name of [...(skill ? [skill] : []), ...triggered_skills, ...other_skills])
        skillsByCaseId.getOrInsert(getCaseId(result), new Set()).add(name);
  return skillsByCaseId;
}

/** Returns the cases in a seeded order that is independent of the order of `queries`. */
function indexCases(queries: Label[], seed: number): IndexedCase[] {
  const skillCount = new Set(queries.map(({ skill }) => skill)).size;
  return Array.from(Map.groupBy(queries, getCaseId), ([id, labels]) => {
    const explicitLabels = labels.filter((label) => label.should_trigger || !label.expected_other_skills);
    const positives = labels.filter((label) => label.should_trigger);
    const specificLabels = skillCount > 2 && explicitLabels.length === skillCount ? positives : explicitLabels;
    const [{ query, prior_messages = [] }] = labels as [Label];
    const listSkills = (items: Label[]) => items.map(({ skill }) => skill).sort(compareText);
    return {
      id,
      labels,
      specificLabels,
      text: [...prior_messages.map(({ content }) => content), query].join('\n'),
      expectedSkills: listSkills(positives),
      group: listSkills(positives)[0] ?? listSkills(specificLabels)[0] ?? '',
      rank: seedrandom(`${seed}\n${id}`)(),
    };
  }).sort((a, b) => a.rank - b.rank);
}

/** Takes one case of each group in turn. Positives come first, because another skill can take only those. */
function sampleCases(cases: IndexedCase[], coveredGroups: Set<string>): IndexedCase[] {
  const isNegative = ({ expectedSkills }: IndexedCase) => Number(expectedSkills.length === 0);
  return [...Map.groupBy(cases, ({ group }) => group)]
    .flatMap(([group, members]) =>
      members
        .toSorted((a, b) => isNegative(a) - isNegative(b))
        .map((item, index) => ({ item, round: index + (coveredGroups.has(group) ? 0.5 : 0) })),
    )
    .sort((a, b) => a.round - b.round)
    .slice(0, SAMPLE_SIZE)
    .map(({ item }) => item);
}

/** Selects the queries whose verdicts `changes` and edited labels can affect. The result is independent of row order. */
export function selectAffectedQueries<Row extends Label>(input: AffectedQueriesInput<Row>): AffectedQueries<Row> {
  const { queries, changes, triggeredSkills, previousLabels, seed } = input;
  const cases = indexCases(queries, seed);
  const changedSkills = new Set(changes.map(({ skill }) => skill));
  const findPreviousLabel = createLabelLookup(previousLabels ?? []);
  const previousLabelsByCaseId = Map.groupBy(previousLabels ?? [], getCaseId);

  const involvesChangedSkill = ({ id, labels, specificLabels }: IndexedCase) =>
    [
      ...specificLabels.map(({ skill }) => skill),
      ...labels.flatMap((label) => label.alternative_skills ?? label.expected_other_skills ?? []),
      ...(previousLabelsByCaseId.get(id) ?? []).filter((label) => label.should_trigger).map(({ skill }) => skill),
      ...(triggeredSkills?.get(id) ?? []),
    ].some((skill) => changedSkills.has(skill));
  // A new skill adds an implied negative to every case, which does not make the case new.
  const isNewOrRelabeled = ({ id, labels, specificLabels }: IndexedCase) =>
    previousLabels !== undefined &&
    (!previousLabelsByCaseId.has(id) ||
      labels.some((label) => {
        const previous = findPreviousLabel(label);
        return previous ? previous.should_trigger !== label.should_trigger : specificLabels.includes(label);
      }));

  const affected = new Set(cases.filter((item) => involvesChangedSkill(item) || isNewOrRelabeled(item)));
  const rankCases = createCaseRanker(cases);
  const nearestCases = changes.flatMap((change) =>
    rankCases(change)
      .filter((item) => !affected.has(item))
      .slice(0, NEAREST_CASES_PER_CHANGE),
  );
  for (const item of nearestCases) affected.add(item);

  const otherCases = changes.length > 0 ? cases.filter((item) => !affected.has(item)) : [];
  const sample = sampleCases(otherCases, new Set(affected.values().flatMap((item) => item.expectedSkills)));
  const listNames = new Map<string, keyof AffectedQueries<Row>>([
    ...affected.values().map(({ id }) => [id, 'affected'] as const),
    ...sample.map(({ id }) => [id, 'sample'] as const),
  ]);
  const lists = Object.groupBy(queries, (row) => listNames.get(getCaseId(row)) ?? 'remaining');
  return { affected: [], sample: [], remaining: [], ...lists };
}
