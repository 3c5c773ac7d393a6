import type { ListingEntry } from '../skills/listing-entry.ts';
import { extractStems } from '../util/text/words.ts';
import { computeDirectiveScores } from './directives.ts';

const EXCLUSION_CLAUSE = /\b(?:not for|do not (?:use|trigger)|don't use|never use|skip (?:it )?when)\b.*?(?:\.\s|$)/gis;
const SCORE_THRESHOLD = 1.4;
const NOISE_RANGE = 1;
/** An entry with more stems than this matches queries by chance, so the weight of each match is reduced. */
const MAX_FULL_WEIGHT_STEM_COUNT = 40;

const stemsByLine = new Map<string, { includedStems: Set<string>; excludedStems: Set<string> }>();

function computeMatchScore(queryStems: Set<string>, { line }: ListingEntry): number {
  const { includedStems, excludedStems } = stemsByLine.getOrInsertComputed(line, () => ({
    includedStems: extractStems(line.replace(EXCLUSION_CLAUSE, ' ')),
    excludedStems: extractStems(line.match(EXCLUSION_CLAUSE)?.join(' ') ?? ''),
  }));
  const includedCount = queryStems.intersection(includedStems).size;
  const excludedCount = queryStems.intersection(excludedStems).difference(includedStems).size;
  return (includedCount - excludedCount) * Math.min(1, MAX_FULL_WEIGHT_STEM_COUNT / includedStems.size);
}

/**
 * Returns the name of the entry that shares the most word stems with `query`, if its score exceeds the threshold.
 * `directives` are instructions and hook outputs. This is not how a real model routes.
 */
export function selectSkill(
  query: string,
  listing: ListingEntry[],
  random: () => number,
  directives: string[] = [],
): string | undefined {
  const directiveScores = computeDirectiveScores(directives, query, listing);
  const queryStems = extractStems(query);
  let bestMatch: { name?: string; score: number } = { score: SCORE_THRESHOLD };
  for (const entry of listing) {
    const score =
      computeMatchScore(queryStems, entry) + (directiveScores.get(entry.name) ?? 0) + (random() - 0.5) * NOISE_RANGE;
    if (score > bestMatch.score) bestMatch = { name: entry.name, score };
  }
  return bestMatch.name;
}
