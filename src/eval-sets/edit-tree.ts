import { CST, Lexer, parse } from 'yaml';
import { findSourceNode, type SourceNode } from './source-tree.ts';
import {
  type DocumentPath,
  findLineStart,
  findNextLineStart,
  formatInlineJson,
  JSON_OR_YAML_COMMENT,
  type TextEdit,
  type ValueChange,
} from './text-edits.ts';

/** A row that is moved to another list with its original text. */
export class CopiedRow {
  /** The row as plain data. */
  value: unknown;
  /** The lines of a YAML block item, without indentation and with their comments. */
  blockText?: string;
  /** The row as an item of a bracketed list. */
  inlineText = '';
  /** The comments that `inlineText` does not contain. */
  comments: string[] = [];
}

const PLAIN_YAML_TEXT = /^\p{L}[^:#,[\]{}\p{C}]*$/u;
const blankComments = (text: string) => text.replace(JSON_OR_YAML_COMMENT, (comment) => ' '.repeat(comment.length));
const getLinePrefix = (text: string, offset: number) => text.slice(findLineStart(text, offset), offset);
const getLineSuffix = (text: string, offset: number) => text.slice(offset, findNextLineStart(text, offset));

function listYamlComments(text: string): string[] {
  const lexemes = [...new Lexer().lex(text)];
  return lexemes.filter((lexeme, index) => lexeme.startsWith('#') && lexemes[index - 1] !== CST.SCALAR);
}

/** Keeps the quoting style of a YAML scalar if it can represent `value`. JSON is valid in every other case. */
function formatValue(value: unknown, scalarType: SourceNode['scalarType']): string {
  if (typeof value === 'string') {
    if (scalarType === 'PLAIN' && PLAIN_YAML_TEXT.test(value) && parse(value) === value) return value;
    if (scalarType === 'QUOTE_SINGLE' && !/\p{C}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
  }
  return Array.isArray(value) ? JSON.stringify(value) : formatInlineJson(value);
}

function replaceNode(text: string, node: SourceNode, value: unknown): TextEdit {
  const start = node.layout === 'block' ? (node.colonEnd ?? node.start) : node.start;
  const isBlock = node.layout === 'block' || node.scalarType?.startsWith('BLOCK');
  const comments = isBlock ? listYamlComments(`key: ${text.slice(start, node.end)}`) : [];
  const prefix = start === node.colonEnd ? ' ' : '';
  const suffix = text[node.end] === '#' ? ' ' : '';
  return [start, node.end, prefix + [formatValue(value, node.scalarType), ...comments].join(' ') + suffix];
}

function addKey(text: string, mapping: SourceNode, key: string, value: unknown): TextEdit[] {
  const lastChild = [...mapping.children.values()].at(-1);
  if (!lastChild) return [];
  const linePrefix = getLinePrefix(text, lastChild.entryStart);
  const lineEnd = lastChild.end + getLineSuffix(text, lastChild.end).replace(/\r?\n$/, '').length;
  if (mapping.layout === 'block') {
    const keyText = formatValue(key, 'PLAIN');
    return [[lineEnd, lineEnd, `\n${' '.repeat(linePrefix.length)}${keyText}: ${formatValue(value, 'PLAIN')}`]];
  }
  const separator = linePrefix.trim() === '' ? `\n${linePrefix}` : ' ';
  const entry = `${JSON.stringify(key)}: ${formatInlineJson(value)}`;
  // If a comment follows the last key, the new key precedes it, so that the comment stays on its line.
  return text.slice(lastChild.end, lineEnd).replace(/[\s,\]}]/g, '') === '' || separator === ' '
    ? [[lastChild.end, lastChild.end, `,${separator}${entry}`]]
    : [[lastChild.entryStart, lastChild.entryStart, `${entry},${separator}`]];
}

/** A value that has no text of its own, such as one inside a YAML alias, gets no edit. */
export function setTreeValues(text: string, root: SourceNode, changes: ValueChange[]): TextEdit[] {
  return changes.flatMap(([path, value]) => {
    const node = findSourceNode(root, path);
    if (node) return [replaceNode(text, node, value)];
    const mapping = findSourceNode(root, path.slice(0, -1));
    return mapping ? addKey(text, mapping, String(path.at(-1)), value) : [];
  });
}

function removeLines(text: string, { entryStart, end }: SourceNode): TextEdit {
  return [findLineStart(text, entryStart), findNextLineStart(text, end), ''];
}

function hasOwnLines(text: string, { entryStart, end }: SourceNode): boolean {
  const suffix = getLineSuffix(text, end);
  return getLinePrefix(text, entryStart).trim() === '' && /^\s*,?\s*$/.test(blankComments(suffix));
}

function removeBracketedItems(text: string, parent: SourceNode, removedItems: Set<SourceNode>): TextEdit[] {
  const items = [...parent.children.values()];
  function removeComma(index: number): TextEdit[] {
    const gapStart = items[index]?.end;
    if (gapStart === undefined) return [];
    const commaIndex = blankComments(text.slice(gapStart, items[index + 1]?.entryStart ?? parent.end)).indexOf(',');
    return commaIndex < 0 ? [] : [[gapStart + commaIndex, gapStart + commaIndex + 1, '']];
  }
  const lastKeptIndex = items.findLastIndex((item) => !removedItems.has(item));
  const edits = items.flatMap((item, index): TextEdit[] => {
    if (!removedItems.has(item)) return [];
    if (hasOwnLines(text, item)) return [removeLines(text, item), ...removeComma(index)];
    let { entryStart: start, end } = item;
    if (index > lastKeptIndex) while (text[start - 1] === ' ') start--;
    else if (text.startsWith(', ', end)) end += 2;
    return [[start, end, ''], ...removeComma(index)];
  });
  const hasTrailingComma = removeComma(items.length - 1).length > 0;
  return hasTrailingComma ? edits : [...edits, ...removeComma(lastKeptIndex)];
}

/** Removes each item with the comments on its own lines. Comments between items are kept. */
export function removeTreeItems(text: string, root: SourceNode, paths: DocumentPath[]): TextEdit[] {
  const pathsByParent = Map.groupBy(paths, (path) => findSourceNode(root, path.slice(0, -1)));
  return [...pathsByParent].flatMap(([parent, itemPaths]): TextEdit[] => {
    const items = itemPaths.flatMap((path) => (path.length > 0 && findSourceNode(root, path)) || []);
    if (!parent) return [];
    if (parent.layout === 'bracketed') return removeBracketedItems(text, parent, new Set(items));
    const edits = items.map((item) => removeLines(text, item));
    // An empty list keeps its key usable for new rows, unlike null.
    const { colonEnd } = parent;
    return colonEnd && items.length === parent.children.size ? [[colonEnd, colonEnd, ' []'], ...edits] : edits;
  });
}

/** `value` is the row as plain data, for a destination in which its text would be invalid. */
export function copyTreeItem(text: string, root: SourceNode, path: DocumentPath, value: unknown): CopiedRow {
  const row = Object.assign(new CopiedRow(), { value, inlineText: formatInlineJson(value) });
  const node = findSourceNode(root, path);
  if (!node) return row;
  const readText = (start: number, end: number) => text.slice(start, end).replaceAll('\r', '').trimEnd();
  if (findSourceNode(root, path.slice(0, -1))?.layout === 'bracketed') {
    const comments = hasOwnLines(text, node) && getLineSuffix(text, node.end).match(JSON_OR_YAML_COMMENT);
    return Object.assign(row, { inlineText: readText(node.start, node.end), comments: comments || [] });
  }
  const indent = new RegExp(`\n {0,${getLinePrefix(text, node.entryStart).length}}`, 'g');
  const blockText = readText(node.entryStart, findNextLineStart(text, node.end)).replace(indent, '\n');
  return Object.assign(row, { comments: listYamlComments(blockText) }, blockText.startsWith('- ') && { blockText });
}
