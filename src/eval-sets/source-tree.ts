import { type Node as JsonNode, parseTree } from 'jsonc-parser';
import { isMap, isNode, isScalar, isSeq, parseAllDocuments, type Scalar } from 'yaml';
import type { FileFormat } from './parse-file.ts';
import { isJsonArray } from './parse-json.ts';
import { type DocumentPath, findLineStart } from './text-edits.ts';

/** The location of a value in the text of a JSON, JSON Lines or YAML file. */
export interface SourceNode {
  /** Each child of a `block` has its own lines: YAML's block collections and documents, and JSON Lines. */
  layout: 'scalar' | 'bracketed' | 'block';
  start: number;
  end: number;
  /** The offset of the value's key, list marker or document marker. */
  entryStart: number;
  /** The offset after the colon of the value's YAML key. */
  colonEnd?: number;
  scalarType?: Scalar.Type;
  children: Map<string | number, SourceNode>;
}

function createBlockList(items: SourceNode[]): SourceNode {
  return { layout: 'block', start: 0, end: items.at(-1)?.end ?? 0, entryStart: 0, children: new Map(items.entries()) };
}

function convertJsonNode(node: JsonNode, textOffset: number, entryOffset = node.offset): SourceNode {
  const children: SourceNode['children'] = new Map();
  for (const [index, child] of (node.children ?? []).entries()) {
    const [key, value = child] = child.type === 'property' ? (child.children ?? []) : [];
    children.set(key?.value ?? index, convertJsonNode(value, textOffset, child.offset));
  }
  const start = textOffset + node.offset;
  const layout = node.children ? 'bracketed' : 'scalar';
  return { layout, start, end: start + node.length, entryStart: textOffset + entryOffset, children };
}

function parseJsonTree(text: string, textOffset = 0): SourceNode {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root ? convertJsonNode(root, textOffset) : createBlockList([]);
}

function parseJsonLinesTree(text: string): SourceNode {
  if (isJsonArray(text)) return parseJsonTree(text);
  const lines = text.matchAll(/[^\n]+/g).filter(([line]) => !/^\s*(#|\/\/|$)/.test(line));
  return createBlockList(lines.map((match) => parseJsonTree(match[0], match.index)).toArray());
}

function convertYamlNode(node: unknown, text: string, entryStart?: number): SourceNode {
  const [start = 0, valueEnd = 0] = (isNode(node) && node.range) || [];
  const children: SourceNode['children'] = new Map();
  if (isMap(node)) {
    for (const { key, value } of node.items) {
      if (!isScalar(key) || !key.range || !value) continue;
      const colonEnd = text.indexOf(':', key.range[1]) + 1;
      children.set(String(key.value), { ...convertYamlNode(value, text, key.range[0]), colonEnd });
    }
  } else if (isSeq(node)) {
    const tokens = node.srcToken?.type === 'block-seq' ? node.srcToken.items.flatMap((item) => item.start) : [];
    const markers = tokens.filter(({ type }) => type === 'seq-item-ind');
    for (const [index, item] of node.items.entries())
      children.set(index, convertYamlNode(item, text, markers[index]?.offset));
  }
  const layout = isMap(node) || isSeq(node) ? (node.flow ? 'bracketed' : 'block') : 'scalar';
  // The range of a block collection includes the comments and empty lines after its last value.
  const lastChild = layout === 'block' ? [...children.values()].at(-1) : undefined;
  const end = lastChild?.end ?? start + text.slice(start, valueEnd).trimEnd().length;
  const scalarType = isScalar(node) ? node.type : undefined;
  return { layout, start, end, entryStart: entryStart ?? start, scalarType, children };
}

function parseYamlTree(text: string): SourceNode {
  const roots = parseAllDocuments(text, { uniqueKeys: false, keepSourceTokens: true })
    .filter(({ contents }) => contents && !(isScalar(contents) && contents.value === null))
    .map(({ contents }) => convertYamlNode(contents, text));
  if (roots[0] && roots.length === 1) return roots[0];
  for (const root of roots) {
    const previousLineStart = findLineStart(text, Math.max(findLineStart(text, root.start) - 1, 0));
    if (text.slice(previousLineStart, root.start).trim() === '---') root.entryStart = previousLineStart;
  }
  return createBlockList(roots);
}

const TREE_PARSERS = { json: parseJsonTree, jsonl: parseJsonLinesTree, yaml: parseYamlTree };

/** `text` must be valid. The tree has the structure of `ParsedDocument.root`, but YAML aliases are not resolved. */
export function parseSourceTree(text: string, format: Exclude<FileFormat, 'csv'>): SourceNode {
  return TREE_PARSERS[format](text);
}

export function findSourceNode(root: SourceNode, path: DocumentPath): SourceNode | undefined {
  return path.reduce<SourceNode | undefined>((node, key) => node?.children.get(key), root);
}
