import { getCaseId } from '../formats/eval-case.ts';
import { formatCount } from '../util/text/format.ts';
import { createLocatedError, formatLocation, formatShortList, formatValue } from './messages.ts';
import type { EvalQuery, EvalSet } from './query.ts';
import type { EvalRow } from './read-rows.ts';

/** Whether `positive` overrides `negative`. Two rows that expect different skills contradict each other instead. */
type OverridePredicate = (positive: EvalQuery, negative: EvalQuery) => boolean;

function validateDuplicate(original: EvalQuery, duplicate: EvalQuery, canOverride: OverridePredicate): void {
  const { query, skill, should_trigger, split } = duplicate;
  const [positive, negative] = should_trigger ? [duplicate, original] : [original, duplicate];
  if (original.should_trigger !== should_trigger && !canOverride(positive, negative))
    throw createLocatedError(
      duplicate,
      `${formatValue(query)} ${should_trigger ? 'should' : 'should not'} trigger ${skill}, but ${formatLocation(original)} has the opposite label. Keep one label.`,
    );
  if (original.split && split && original.split !== split)
    throw createLocatedError(
      duplicate,
      `${formatValue(query)} has the split "${split}", but ${formatLocation(original)} has "${original.split}". Keep one split.`,
    );
}

/** A label without a list is explicit, so it wins over a label with one. */
function intersectLists(a?: string[], b?: string[]): string[] | undefined {
  return a && b && a.filter((name) => b.includes(name));
}

function mergeLabels(original: EvalQuery, duplicate: EvalQuery): EvalQuery {
  const merged =
    duplicate.should_trigger && !original.should_trigger
      ? { ...original, ...duplicate }
      : { ...duplicate, ...original };
  const alternativeSkills = intersectLists(original.alternative_skills, duplicate.alternative_skills);
  return {
    ...merged,
    expected_other_skills: intersectLists(original.expected_other_skills, duplicate.expected_other_skills),
    alternative_skills: alternativeSkills?.length ? alternativeSkills : undefined,
  };
}

/**
 * Keeps the first label of each case and skill, which inherits a missing `note` or `split` from its duplicates. An
 * explicit label wins over an implied one. `rows` are the rows that `queries` were created from.
 */
export function mergeDuplicates(queries: EvalQuery[], rows: EvalRow[] = []): EvalSet {
  const expectationLocations = new Set(rows.filter((row) => row.expectedSkills).map(formatLocation));
  const canOverride: OverridePredicate = (positive, negative) =>
    Boolean(negative.expected_other_skills?.length) && !expectationLocations.has(formatLocation(positive));
  const mergedQueries: EvalQuery[] = [];
  const duplicateLocations = new Set<string>();
  const indexesByCaseId = new Map<string, Map<string, number>>();
  const lastIndexByCaseId = new Map(queries.values().map((query, index) => [getCaseId(query), index]));
  for (const [queryIndex, query] of queries.entries()) {
    const indexBySkill = indexesByCaseId.getOrInsertComputed(getCaseId(query), () => new Map());
    const index = indexBySkill.getOrInsert(query.skill, mergedQueries.length);
    const original = mergedQueries[index];
    if (original) {
      validateDuplicate(original, query, canOverride);
      duplicateLocations.add(formatLocation(query));
    }
    mergedQueries[index] = original ? mergeLabels(original, query) : query;
    // A collection has one entry for each pair of a case and a skill, so those of a finished case are released.
    if (lastIndexByCaseId.get(getCaseId(query)) === queryIndex) indexesByCaseId.delete(getCaseId(query));
  }
  const note = `Merged ${formatCount(duplicateLocations.size, 'duplicate query')} (${formatShortList(duplicateLocations, '; ')}).`;
  return { queries: mergedQueries, notes: duplicateLocations.size > 0 ? [note] : [] };
}
