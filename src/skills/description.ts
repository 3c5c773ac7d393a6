/** The limit of the Agent Skills specification, in characters. */
export const MAX_DESCRIPTION_LENGTH = 1024;

/** Replaces each sequence of whitespace and control characters with one space, because a listing entry is one line. */
export function normalizeWhitespace(description: string): string {
  return description.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}
