/** A shorter query is a topic, such as "merge pdfs", which any description may mention. */
const MIN_LETTER_COUNT = { spaced: 16, unspaced: 8 };
const MIN_WORD_COUNT = 4;
/** This many consecutive words count as a copy, even if they are only part of a query. */
const COPIED_WORD_COUNT = 8;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

const splitWords = (text: string) => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

function isDistinctive(words: string[]): boolean {
  const letters = words.join('');
  return UNSPACED_SCRIPT.test(letters)
    ? letters.length >= MIN_LETTER_COUNT.unspaced
    : words.length >= MIN_WORD_COUNT && letters.length >= MIN_LETTER_COUNT.spaced;
}

/** Checks whether `text` contains `query` or a long sequence of its words, ignoring case and punctuation. */
export function containsQuery(text: string, query: string): boolean {
  const words = splitWords(query);
  if (!isDistinctive(words)) return false;
  const normalizedText = splitWords(text).join(' ');
  const length = Math.min(words.length, COPIED_WORD_COUNT);
  return words.some(
    (_, start) =>
      start + length <= words.length && normalizedText.includes(words.slice(start, start + length).join(' ')),
  );
}

/** Replaces each of `queries` in `text` with an ellipsis. Authors often list their test queries in a skill as examples. */
export function removeQueries(text: string, queries: string[]): string {
  return queries.reduce((remainingText, query) => {
    const words = splitWords(query);
    if (!isDistinctive(words) || !splitWords(remainingText).join(' ').includes(words.join(' '))) return remainingText;
    return remainingText.replace(new RegExp(words.join('[^\\p{L}\\p{M}\\p{N}]+'), 'giu'), '…');
  }, text);
}
