/** Never cuts inside a run of printable ASCII, because secret detection would not recognize the first half of a key. */
export function truncateAtWord(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  let end = maxLength;
  while (end > 0 && /[!-~]/.test(text.charAt(end))) end--;
  // The round trip through a buffer copies the characters. A slice alone would keep all of `text` in memory.
  return Buffer.from(`${text.slice(0, end)} ...`).toString();
}
