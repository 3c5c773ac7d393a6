import { diffArrays } from 'diff';

/** Text that is unchanged, or a replacement. */
export type DiffSegment = { unchanged: string } | { before: string; after: string };

/** Matches leading white space and one ideograph, one word or one other character. */
const TOKEN_PATTERN = /\s*(?:\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{M}\p{N}])+|\S)/gu;
const MAX_EDIT_LENGTH = 2000;
/** Unrelated texts share short sequences such as "and" by coincidence. Keeping those would fragment the diff. */
const MIN_UNCHANGED_TOKENS = 3;

function tokenizeText(text: string): string[] {
  return text.trim().replace(/\s+/g, ' ').match(TOKEN_PATTERN) ?? [];
}

export function computeWordDiff(before: string, after: string): DiffSegment[] {
  const parts = diffArrays<string>(tokenizeText(before), tokenizeText(after), {
    comparator: (a, b) => a.trim() === b.trim(),
    maxEditLength: MAX_EDIT_LENGTH,
  });
  if (!parts) return [{ before, after }];

  const segments: DiffSegment[] = [];
  for (const [index, { added, removed, value: tokens }] of parts.entries()) {
    const text = tokens.join('');
    const isCoincidental = tokens.length < MIN_UNCHANGED_TOKENS && index > 0 && index < parts.length - 1;
    const lastSegment = segments.at(-1);
    const replacement = { before: added ? '' : text, after: removed ? '' : text };
    if (!added && !removed && !isCoincidental) segments.push({ unchanged: text });
    else if (lastSegment && 'before' in lastSegment) {
      lastSegment.before += replacement.before;
      lastSegment.after += replacement.after;
    } else segments.push(replacement);
  }
  return segments;
}
