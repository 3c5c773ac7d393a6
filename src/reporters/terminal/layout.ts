import { styleText } from 'node:util';
import cliTruncate from 'cli-truncate';
import wrapAnsi from 'wrap-ansi';
import { stripControlCharacters, toSingleLine } from '../../util/text/sanitize.ts';

export const LABEL_WIDTH = 13;
export const TERMINAL_WIDTH = Math.max(40, Math.min(process.stderr.columns || 110, 140));

const createStyle = (format: Parameters<typeof styleText>[0]) => (text: string) =>
  styleText(format, text, { stream: process.stderr });

export const colors = {
  cyan: createStyle('cyan'),
  bold: createStyle('bold'),
  dim: createStyle('dim'),
  green: createStyle('green'),
  red: createStyle('red'),
  yellow: createStyle('yellow'),
};

/** Joins lines and omits `false` and `undefined`. An empty string is kept as a blank line. */
export function joinLines(...lines: (string | false | undefined)[]): string {
  return lines.filter((line) => typeof line === 'string').join('\n');
}

/** Sanitizes `text` and truncates it to the width that remains after `indent` columns, but at least 20 columns. */
export function truncateToWidth(text: string, indent: number): string {
  return cliTruncate(toSingleLine(text.slice(0, 1000)), Math.max(20, TERMINAL_WIDTH - indent));
}

/** Sanitizes `text`, wraps it at spaces in the width that remains after `indent` columns, and truncates the last line. */
export function wrapToLines(text: string, indent: number, maxLineCount: number): string[] {
  const lines = wrapAnsi(toSingleLine(text.slice(0, 1000)), TERMINAL_WIDTH - indent, { hard: true }).split('\n');
  if (lines.length <= maxLineCount) return lines;
  return [...lines.slice(0, maxLineCount - 1), truncateToWidth(lines.slice(maxLineCount - 1).join(' '), indent)];
}

/** Wraps at spaces, where the terminal would wrap inside a word. */
export function wrapToWidth(text: string): string {
  return wrapAnsi(text, TERMINAL_WIDTH);
}

/** Formats a label and sanitized text without wrapping, so that a path or a command can be copied. */
export function formatUnwrappedField(label: string, text: string): string {
  return label.padEnd(LABEL_WIDTH) + stripControlCharacters(text);
}

/** Formats a label and sanitized text, wrapped with a hanging indent. */
export function formatField(label: string, text: string): string {
  const wrappedText = wrapAnsi(stripControlCharacters(text), TERMINAL_WIDTH - LABEL_WIDTH);
  return colors.dim(label.padEnd(LABEL_WIDTH)) + wrappedText.replaceAll('\n', `\n${' '.repeat(LABEL_WIDTH)}`);
}

/** Formats a table of sanitized cells. Each column has the width of its widest cell, and the last one wraps. */
export function formatColumns(headers: string[], rows: string[][]): string {
  const table = [headers, ...rows].map((row) => row.map(toSingleLine));
  const widths = headers.map((_, column) => table.reduce((max, row) => Math.max(max, row[column]?.length ?? 0), 0));
  const lastIndent = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  const wrapLastCell = (cell: string) =>
    wrapAnsi(cell, Math.max(20, TERMINAL_WIDTH - lastIndent)).replaceAll('\n', `\n${' '.repeat(lastIndent)}`);
  const [headerLine = '', ...rowLines] = table.map((row) =>
    row
      .map((cell, column) => (column === headers.length - 1 ? wrapLastCell(cell) : cell.padEnd(widths[column] ?? 0)))
      .join('  ')
      .trimEnd(),
  );
  return joinLines(colors.dim(headerLine), ...rowLines);
}
