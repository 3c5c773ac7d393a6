import { isMap, isScalar, type ParsedNode, type YAMLMap } from 'yaml';
import { parseLenientDocument, toYaml } from './yaml.ts';

/** A key of a block mapping with its value. The numbers are offsets into the YAML text. */
interface YamlField {
  key: string;
  /** The start of the key's line. */
  start: number;
  /** The position after the colon. */
  valueStart: number;
  /** The end of the value's last line. */
  end: number;
}

const KEY_PREFIX = /^([ \t]*)(?:"([^"]*)"|'([^']*)'|(?!- )([^\s#"'[{].*?))[ \t]*:(?=\s|$)/;
const INDENT_STEP = '  ';

function getIndent(yamlText: string): string {
  return /^[ \t]*(?=[^\s#])/m.exec(yamlText)?.[0] ?? '';
}

function formatKey(key: string): string {
  return /^[a-z]\w*(-\w+)*$/i.test(key) ? key : toYaml(key);
}

function replaceRange(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

/** Finds the top-level keys by indentation instead of with a parser, because Claude Code accepts some invalid YAML. */
export function findFields(yamlText: string): YamlField[] {
  const indentWidth = getIndent(yamlText).length;
  const fields: YamlField[] = [];
  for (const { 0: line, index: start } of yamlText.matchAll(/[^\r\n]+/g)) {
    const [prefix, , ...keyGroups] = KEY_PREFIX.exec(line) ?? [];
    const isTopLevel = line.search(/\S/) <= indentWidth;
    const end = start + line.length;
    const lastField = fields.at(-1);
    if (prefix && isTopLevel) fields.push({ key: keyGroups.join(''), start, valueStart: start + prefix.length, end });
    else if (lastField && !(isTopLevel && /^\s*(#|$)/.test(line))) lastField.end = end;
  }
  return fields;
}

/** Sets a string in `yamlText`, which consists of whole lines. Of a duplicated key it sets the last, which takes effect. */
export function setYamlValue(
  yamlText: string,
  keyPath: string[],
  value: string,
  lineEnding: string,
  defaultIndent = '',
): string {
  const { contents } = parseLenientDocument(yamlText);
  if (isMap(contents) && contents.flow) return setFlowMappingValue(yamlText, contents, keyPath, value);
  const [key, ...remainingKeys] = keyPath;
  const fields = findFields(yamlText);
  const field = fields.findLast((field) => field.key === key);
  const indent = fields.length > 0 ? getIndent(yamlText) : defaultIndent;
  if (!field) {
    const lines = keyPath.map((name, depth) => `${indent}${INDENT_STEP.repeat(depth)}${formatKey(name)}:`);
    return `${yamlText}${lines.join(lineEnding)} ${toYaml(value)}${lineEnding}`;
  }
  const valueText = yamlText.slice(field.valueStart, field.end);
  const replacement =
    remainingKeys.length > 0
      ? setNestedValue(valueText, remainingKeys, value, lineEnding, indent + INDENT_STEP)
      : replaceValue(valueText, value);
  return replaceRange(yamlText, field.valueStart, field.end, replacement);
}

/** `valueText` is the text after the parent key's colon. */
function setNestedValue(
  valueText: string,
  keyPath: string[],
  value: string,
  lineEnding: string,
  indent: string,
): string {
  if (valueText.trimStart().startsWith('{')) return setYamlValue(valueText, keyPath, value, lineEnding);
  const lines = valueText + lineEnding;
  const childrenStart = lines.indexOf('\n') + 1;
  const firstLine = lines.slice(0, childrenStart).replace(/^[ \t]+(null|~)(?=\s)/, '');
  const children = setYamlValue(lines.slice(childrenStart), keyPath, value, lineEnding, indent);
  return (firstLine + children).slice(0, -lineEnding.length);
}

/** `valueText` is the text after the key's colon. Its comments are preserved if it is valid YAML. */
function replaceValue(valueText: string, value: string): string {
  const text = `k:${valueText}`;
  const { contents, errors } = parseLenientDocument(text);
  const node = errors.length === 0 && isMap<ParsedNode, ParsedNode | null>(contents) && contents.items[0]?.value;
  const separator = /^[ \t]+(?=[^\s#])/.exec(valueText)?.[0] ?? ' ';
  if (!node) return separator + toYaml(value);
  const [start, end] = node.range;
  if (start === end) return ` ${toYaml(value)}${valueText.replace(/^[ \t]+[&!]\S*/, '')}`;
  const isBlockScalar = isScalar(node) && node.type?.startsWith('BLOCK');
  const header = text.slice(0, isBlockScalar ? start + text.slice(start).search(/[\r\n]|$/) : start);
  const comments = header.match(/(\r?\n)?[ \t]+#[^\r\n]*/g) ?? [];
  return separator + toYaml(value) + comments.join('') + text.slice(text.slice(0, end).trimEnd().length);
}

function setFlowMappingValue(
  yamlText: string,
  mapping: YAMLMap.Parsed,
  [key = '', ...remainingKeys]: string[],
  value: string,
): string {
  const valueText = remainingKeys.reduceRight((nested, name) => `{ ${formatKey(name)}: ${nested} }`, toYaml(value));
  const node = mapping.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key)?.value;
  if (isMap(node) && remainingKeys.length > 0) return setFlowMappingValue(yamlText, node, remainingKeys, value);
  if (node) return replaceRange(yamlText, node.range[0], node.range[1], valueText);
  const lastPair = mapping.items.at(-1);
  const offset = lastPair ? (lastPair.value ?? lastPair.key).range[1] : mapping.range[0] + 1;
  return replaceRange(yamlText, offset, offset, `${lastPair ? ', ' : ''}${formatKey(key)}: ${valueText}`);
}
