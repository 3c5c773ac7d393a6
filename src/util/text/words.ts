// The output of these tokenizers determines stored task signatures and simulated results. Do not change it.
import { compareText } from '../collections.ts';

const NEAR_DUPLICATE_SIMILARITY = 0.8;
const WORD_OR_BIGRAM = /(?=([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{2})).|([\p{L}\p{M}\p{N}]+)/gu;

const STOP_WORDS = new Set(
  `a about after all also an and any are as ask at be before but by can could did do does for from get give had has have help
  how i if in into is it its just like make me my need no not now of on one or our out please should skill so some such that the their
  them then there these they thing this to too up us use user want was we what when where which who why will with without would you your`.split(
    /\s+/,
  ),
);

/** Created on first use, because loading the segmentation data slows down start-up. */
let segmenter: Intl.Segmenter | undefined;

/** Returns every sequence of letters and digits, in order and in lowercase. */
export function splitWords(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/** Returns the distinct normalized words. For scripts that are written without spaces, returns character bigrams. */
export function extractWords(text: string): Set<string> {
  const matches = text.normalize('NFKC').toLowerCase().matchAll(WORD_OR_BIGRAM);
  return new Set(matches.map(([, bigram, word]) => bigram ?? word ?? ''));
}

/** Returns the words in lowercase, without English stop words, contractions, single letters and words with digits. */
export function extractContentWords(text: string): string[] {
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
  return [...segmenter.segment(text.toLowerCase().replace(/[_.]/g, ' '))]
    .filter(({ isWordLike, segment }) => isWordLike && segment.length > 1 && !/['’\d]/.test(segment))
    .map(({ segment }) => segment)
    .filter((word) => !STOP_WORDS.has(word) && !STOP_WORDS.has(word.replace(/s$/, '')));
}

/** Returns the content words without common English suffixes, so that "migrations" matches "migrate". */
export function extractStems(text: string): Set<string> {
  return new Set(extractContentWords(text).map((word) => word.replace(/(?<=\w{3})(ions?|ings?|ed|es|e|s)$/, '')));
}

/** Returns the size of the intersection divided by the size of the union, or 0 if both sets are empty. */
export function computeJaccardSimilarity(a: Set<string>, b: Set<string>): number {
  // Callers compare many pairs, so this counts without allocating `a.intersection(b)`.
  let sharedCount = 0;
  for (const word of a) if (b.has(word)) sharedCount++;
  return sharedCount && sharedCount / (a.size + b.size - sharedCount);
}

export function areNearDuplicates(a: Set<string>, b: Set<string>): boolean {
  return computeJaccardSimilarity(a, b) >= NEAR_DUPLICATE_SIMILARITY;
}

/** Pairs each item that is a near duplicate of an earlier item with one such earlier item. */
export function findNearDuplicates<Item>(
  items: Item[],
  getText: (item: Item) => string,
): [later: Item, earlier: Item][] {
  const rows = items.map((item) => ({ item, words: extractWords(getText(item)) }));
  const frequencies = new Map<string, number>();
  const getFrequency = (word: string) => frequencies.get(word) ?? 0;
  for (const { words } of rows) for (const word of words) frequencies.set(word, getFrequency(word) + 1);
  const compareByFrequency = (a: string, b: string) => getFrequency(a) - getFrequency(b) || compareText(a, b);

  // Prefix filtering: near duplicates share at least one of their rarest words, so only those words are indexed.
  const rowsByWord = new Map<string, typeof rows>();
  return rows.flatMap((row): [Item, Item][] => {
    const prefixLength = row.words.size - Math.floor(NEAR_DUPLICATE_SIMILARITY * row.words.size) + 1;
    let earlierRow: (typeof rows)[number] | undefined;
    for (const word of [...row.words].sort(compareByFrequency).slice(0, prefixLength)) {
      const candidates = rowsByWord.getOrInsert(word, []);
      earlierRow ??= candidates.find((candidate) => areNearDuplicates(row.words, candidate.words));
      candidates.push(row);
    }
    return earlierRow ? [[row.item, earlierRow.item]] : [];
  });
}
