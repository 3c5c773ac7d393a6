/** The keys and indexes from the root of a document to a value. */
export type DocumentPath = (string | number)[];
/** Replaces the text from `start` to `end`. Line breaks in `text` are `\n`. */
export type TextEdit = [start: number, end: number, text: string];

/** Sets one value. If `path` ends with a key that its mapping does not have, the key is added. */
export type ValueChange = [path: DocumentPath, value: unknown];

const BYTE_ORDER_MARK = '\ufeff';
const OPENING_CODE_FENCE = /^\ufeff?```.*(?:\r\n?|\n)(?=[\s\S]*[\r\n]```\s*$)/;
export const JSON_OR_YAML_COMMENT = /\/\*[\s\S]*?\*\/|(\/\/|#).*/g;

export function formatInlineJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, ' ');
}

export function findLineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

export function findNextLineStart(text: string, offset: number): number {
  return text.indexOf('\n', offset) + 1 || text.length;
}

/** Returns the text that a parser reads, and its offset in `source`. A lone carriage return becomes a line feed. */
export function extractContent(source: string): { content: string; contentStart: number } {
  const openingFence = OPENING_CODE_FENCE.exec(source)?.[0];
  const contentStart = openingFence?.length ?? (source.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0);
  const content = source.slice(contentStart, openingFence ? source.lastIndexOf('```') : undefined);
  return { content: content.replace(/\r(?!\n)/g, '\n'), contentStart };
}

/** Applies the edits that `createEdits` returns for the content of `source`, with its line breaks. Deletions may overlap. */
export function applyTextEdits(source: string, createEdits: (content: string) => TextEdit[]): string {
  const { content, contentStart } = extractContent(source);
  const lineBreak = /\r\n?|\n/.exec(source)?.[0] ?? '\n';
  let result = '';
  let offset = 0;
  for (const [start, end, text] of createEdits(content).toSorted((a, b) => a[0] - b[0])) {
    result += source.slice(offset, contentStart + start) + text.replaceAll('\n', lineBreak);
    offset = Math.max(offset, contentStart + end);
  }
  return result + source.slice(offset);
}
