import { OUTPUT_MARK } from '../../formats/output-mark.ts';
import { stripControlCharacters, toSingleLine } from '../../util/text/sanitize.ts';

export const MARKDOWN_MARK = `<!-- ${OUTPUT_MARK} -->`;

/** `joinBlocks` omits a block that is empty, `false` or `undefined`. */
export type MarkdownBlock = string | false | undefined;

/** Returns a backtick fence of at least `minLength` that is longer than any backtick sequence in `text`. */
function createFence(text: string, minLength: number): string {
  const sequences: string[] = text.match(/`+/g) ?? [];
  return '`'.repeat(sequences.reduce((length, sequence) => Math.max(length, sequence.length + 1), minLength));
}

/** Formats untrusted text as a code span, in which it cannot create a link, an image, markup or a mention. */
export function formatInlineCode(text: string): string {
  const line = toSingleLine(text);
  if (line === '') return '';
  const fence = createFence(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function formatCodeBlock(text: string, language = 'text'): string {
  const fence = createFence(text, 3);
  return `${fence}${language}\n${stripControlCharacters(text)}\n${fence}`;
}

/**
 * Escapes a message that may contain untrusted text, and preserves code spans that contain one identifier.
 * An inserted word joiner (U+2060) prevents GitHub from linking `@name`, `#12` and URLs.
 */
export function escapeMarkdown(text: string): string {
  const escapeSegment = (segment: string) =>
    segment
      .replace(/[\\`*_[\]<>&~$]|^[-+=]|(?<=^\d+)[.)]/g, '\\$&')
      .replace(/[@#]|:(?=\/\/|\w+:)|(?<=\bwww)\./g, '$&\u2060');
  return toSingleLine(text)
    .split(/((?<=^| )`[\w:.-]+`(?=$|[ .,;]))/)
    .map((segment, index) => (index % 2 === 1 ? segment : escapeSegment(segment)))
    .join('');
}

/** The cells must already be escaped, except for `|`. */
export function formatTable(headers: string[], rows: string[][]): string {
  const formatRow = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [headers, headers.map(() => '---'), ...rows].map(formatRow).join('\n');
}

/** Joins blocks with blank lines, and ends the text with a newline. */
export function joinBlocks(...blocks: MarkdownBlock[]): string {
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
