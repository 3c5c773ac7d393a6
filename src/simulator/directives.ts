import type { ListingEntry } from '../skills/listing-entry.ts';
import { extractStems } from '../util/text/words.ts';

const PROHIBITION = /\b(?:(?:never|do not|don't) (?:use|load|call|invoke)|without|avoid) (?:[\w:`-]+ ){0,2}skills?\b/i;
const SKILL_NOUN = /\bskills?\b/i;
const DIRECTIVE_STEMS = extractStems('always never avoid invoke call load request requests first');
/** Large enough to outweigh the words that a query shares with a description. */
const DIRECTIVE_WEIGHT = 10;
/** A reminder to consider all skills lowers the threshold by about one shared word. */
const REMINDER_WEIGHT = 1;

function containsName(sentence: string, name: string): boolean {
  return new RegExp(`(?<![\\w:-])${RegExp.escape(name)}(?![\\w-])`).test(sentence);
}

/**
 * Returns the change of each entry's score that `texts` cause. Only a sentence with the word "skill" has an effect. If
 * it names a skill, it applies to queries that share another word with it, or to all if it has no other word.
 */
export function computeDirectiveScores(texts: string[], query: string, listing: ListingEntry[]): Map<string, number> {
  const queryStems = extractStems(query);
  const weightsByName = new Map<string, Set<number>>();
  const sentences = texts.flatMap((text) => text.split(/\n|(?<=[.!?])\s/));
  for (const sentence of sentences.filter((text) => SKILL_NOUN.test(text))) {
    const namedEntries = listing.filter(({ name }) => containsName(sentence, name));
    const topicText = namedEntries.reduce((text, { name }) => text.replace(name, ' '), sentence);
    const topicStems = extractStems(topicText).difference(DIRECTIVE_STEMS);
    const isNamed = namedEntries.length > 0;
    if (isNamed && topicStems.size > 0 && topicStems.isDisjointFrom(queryStems)) continue;
    const weight = PROHIBITION.test(sentence) ? -DIRECTIVE_WEIGHT : isNamed ? DIRECTIVE_WEIGHT : REMINDER_WEIGHT;
    for (const { name } of isNamed ? namedEntries : listing) weightsByName.getOrInsert(name, new Set()).add(weight);
  }
  // Repeating a directive adds no weight.
  return new Map(
    [...weightsByName].map(([name, weights]) => [name, weights.values().reduce((sum, weight) => sum + weight)]),
  );
}
