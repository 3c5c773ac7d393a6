import { parse } from 'csv-parse/sync';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { isNode, isSeq, parseAllDocuments } from 'yaml';
import { formatCsvCell } from './edit-csv.ts';
import { CopiedRow } from './edit-tree.ts';
import { findHeader } from './parse-csv.ts';
import { requireFileFormat } from './parse-file.ts';
import { isJsonArray } from './parse-json.ts';
import {
  applyTextEdits,
  type DocumentPath,
  findLineStart,
  formatInlineJson,
  JSON_OR_YAML_COMMENT,
} from './text-edits.ts';

/** A row or a group of rows, before serialization. A string is a query whose list determines its label. */
export type ListItem = Record<string, unknown> | string | CopiedRow;

type Insertion = [offset: number, text: string];
type TextRange = [start: number, end: number];

/** The comments of a copied row precede it, because a comma follows it. */
function formatInlineItem(item: ListItem): string {
  if (item instanceof CopiedRow) return [...item.comments, item.inlineText].join('\n');
  return formatInlineJson(item);
}

/** Indents every line except the first. */
function indentContinuation(text: string, indent: string): string {
  return text.replaceAll('\n', `\n${indent}`);
}

/** Inserts complete lines, preceded by a line break unless `offset` is the start of a line. */
function createLineInsertion(text: string, offset: number, lines: string[]): Insertion {
  const isLineStart = offset === 0 || text[offset - 1] === '\n';
  return [offset, `${isLineStart ? '' : '\n'}${lines.join('\n')}\n`];
}

/** Appends to a JSON array or YAML flow sequence, in the layout of its last item and after that item's comments. */
function appendToBracketedList(
  text: string,
  closingOffset: number,
  lastItemRange: TextRange | undefined,
  items: ListItem[],
): Insertion[] {
  const contentEnd = text.slice(0, closingOffset).trimEnd().length;
  if (!lastItemRange) {
    const indent =
      /^[ -]*/.exec(text.slice(findLineStart(text, closingOffset), closingOffset))?.[0].replaceAll('-', ' ') ?? '';
    const lines = items
      .map((item) => indent + indentContinuation(`  ${formatInlineItem(item)}`, `${indent}  `))
      .join(',\n');
    return [[contentEnd, `\n${lines}${contentEnd === closingOffset ? `\n${indent}` : ''}`]];
  }
  const [itemStart, itemEnd] = lastItemRange;
  const linePrefix = text.slice(findLineStart(text, itemStart), itemStart);
  const indent = /^[ \t]*/.exec(linePrefix)?.[0] ?? '';
  const indentUnit = /\n([ \t]+)/.exec(text.slice(itemStart, itemEnd))?.[1]?.slice(indent.length);
  const trailingText = text.slice(itemEnd, closingOffset);
  const hasComments = items.some((item) => item instanceof CopiedRow && item.comments.length > 0);
  const hasOwnLine = linePrefix === indent || trailingText.includes('\n');
  const separator = hasOwnLine ? `\n${indent}` : hasComments ? `\n${indent}    ` : ' ';
  function formatItem(item: ListItem): string {
    if (item instanceof CopiedRow) return [...item.comments, item.inlineText].join(separator);
    return indentUnit ? indentContinuation(JSON.stringify(item, null, indentUnit), indent) : formatInlineJson(item);
  }
  const hasTrailingComma = trailingText.replace(JSON_OR_YAML_COMMENT, '').includes(',');
  return [
    [itemEnd, hasTrailingComma ? '' : ','],
    [contentEnd, items.map((item) => separator + formatItem(item)).join(',')],
  ];
}

function appendToJson(text: string, path: DocumentPath, items: ListItem[]): Insertion[] {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root)
    return [[text.length, '['], ...appendToBracketedList(text, text.length, undefined, items), [text.length, ']\n']];
  const list = findNodeAtLocation(root, path);
  if (list?.type !== 'array') return [];
  const lastItem = list.children?.at(-1);
  const lastItemRange: TextRange | undefined = lastItem && [lastItem.offset, lastItem.offset + lastItem.length];
  return appendToBracketedList(text, list.offset + list.length - 1, lastItemRange, items);
}

function appendToJsonLines(text: string, path: DocumentPath, items: ListItem[]): Insertion[] {
  if (isJsonArray(text)) return appendToJson(text, path, items);
  const lines = items.map((item) => (item instanceof CopiedRow ? item.inlineText : JSON.stringify(item)));
  return path.length === 0 ? [createLineInsertion(text, text.length, lines)] : [];
}

/** Values are written as JSON, which is valid YAML and in which a string cannot be read as a number, date or comment. */
function formatYamlMapping(item: ListItem): string {
  if (typeof item === 'string') return JSON.stringify(item);
  if (item instanceof CopiedRow) return [item.inlineText, ...item.comments].join(' ');
  const formatYamlValue = (value: unknown) =>
    Array.isArray(value) && typeof value[0] === 'object'
      ? value.map((row) => `\n${formatYamlListItem(row, '  ')}`).join('')
      : ` ${JSON.stringify(value)}`;
  return Object.entries(item)
    .map(([key, value]) => `${key}:${formatYamlValue(value)}`)
    .join('\n');
}

function formatYamlListItem(item: ListItem, indent: string): string {
  if (item instanceof CopiedRow && item.blockText) return indent + indentContinuation(item.blockText, indent);
  return `${indent}- ${indentContinuation(formatYamlMapping(item), `${indent}  `)}`;
}

function appendToYaml(text: string, path: DocumentPath, items: ListItem[]): Insertion[] {
  const formatItems = (indent: string) => items.map((item) => formatYamlListItem(item, indent));
  const documents = parseAllDocuments(text, { uniqueKeys: false }).filter((document) => document.toJS() !== null);
  if (documents.length === 0) return [createLineInsertion(text, text.length, formatItems(''))];
  // The documents of a multi-document file form the root list.
  if (documents.length > 1 && path.length === 0) {
    const newDocuments = items.map((item) => `---\n${formatYamlMapping(item)}`);
    return [createLineInsertion(text, text.length, newDocuments)];
  }
  const [documentIndex, ...listPath] = documents.length > 1 ? path : [0, ...path];
  const list = documents[Number(documentIndex)]?.getIn(listPath, true);
  if (!isSeq(list) || !list.range) return [];
  const [listStart, listEnd] = list.range;
  const lastItem = list.items.at(-1);
  const lastItemRange: TextRange | undefined =
    isNode(lastItem) && lastItem.range ? [lastItem.range[0], lastItem.range[1]] : undefined;
  if (list.flow) return appendToBracketedList(text, listEnd - 1, lastItemRange, items);
  const nextLineStart = text.indexOf('\n', (lastItemRange?.[1] ?? listEnd) - 1) + 1 || text.length;
  return [
    createLineInsertion(text, nextLineStart, formatItems(' '.repeat(listStart - findLineStart(text, listStart)))),
  ];
}

/** Missing columns are appended to the header. Existing rows are not padded. */
function appendToCsv(text: string, _path: DocumentPath, rows: ListItem[], file: string): Insertion[] {
  // A CSV file has no lists that determine labels.
  const items = rows as Record<string, unknown>[];
  // Replacing carriage returns with spaces preserves offsets.
  const header = text.trim() === '' ? undefined : findHeader(text.replaceAll('\r', ' '), file);
  const delimiter = header?.delimiter ?? (/\.tsv$/i.test(file) ? '\t' : ',');
  // Unlike `header.columns`, this includes trailing empty columns.
  const [columns = []] = parse(header?.lines.at(-1) ?? '', { delimiter, trim: true });
  const newColumns = [...new Set(items.flatMap(Object.keys)).difference(new Set(columns))];
  const lines = items.map((item) => [...columns, ...newColumns].map((key) => formatCsvCell(item[key])).join(delimiter));
  if (!header) return [createLineInsertion(text, text.length, [newColumns.join(delimiter), ...lines])];
  const headerEnd = text.slice(0, header.lines.join('\n').length).replace(/\r$/, '').length;
  return [
    [headerEnd, newColumns.map((key) => delimiter + key).join('')],
    createLineInsertion(text, text.length, lines),
  ];
}

const APPENDERS = { json: appendToJson, jsonl: appendToJsonLines, yaml: appendToYaml, csv: appendToCsv };

/**
 * Appends `items` to the list at `path` in `source`, the text of `file`. Text is only inserted, so comments and
 * formatting are preserved. Returns `source` unchanged if there is no such list.
 */
export function insertRows(source: string, file: string, path: DocumentPath, items: ListItem[]): string {
  const append = APPENDERS[requireFileFormat(file)];
  return applyTextEdits(source, (content) =>
    append(content, path, items, file).map(([offset, text]) => [offset, offset, text]),
  );
}
