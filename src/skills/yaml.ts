import { type Document, isScalar, parseDocument, type YAMLError } from 'yaml';
import { getLineNumber } from '../util/text/format.ts';

/** An unquoted value that a ` #` comment ends. */
interface TruncatedValue {
  key: string;
  line: number;
}

export type YamlParseResult =
  | { ok: true; data: Record<string, unknown>; truncatedValue?: TruncatedValue }
  | { ok: false; line: number; cause: string };

const KEY_VALUE_LINE = /^([A-Za-z_-]+):\s+(\S.*)$/;

export function parseLenientDocument(text: string): Document.Parsed {
  return parseDocument(text, {
    uniqueKeys: false,
    merge: true,
    resolveKnownTags: false,
    prettyErrors: false,
    logLevel: 'error',
  });
}

/** Whether Claude Code's parser accepts the input for which the `yaml` package reports this error. */
function isToleratedError({ code, pos }: YAMLError, text: string): boolean {
  return code === 'KEY_OVER_1024_CHARS' || (code === 'BAD_SCALAR_START' && text[pos[0]] === ',');
}

function findTruncatedValue(document: Document, text: string): TruncatedValue | undefined {
  for (const key of ['description', 'when_to_use']) {
    const node = document.get(key, true);
    if (!isScalar(node) || node.type !== 'PLAIN' || !node.range) continue;
    if (/^[ \t]+#/.test(text.slice(node.range[1]))) return { key, line: getLineNumber(text, node.range[1]) };
  }
  return undefined;
}

/** Parses as the first attempt of Claude Code does. A document that is not a mapping has no keys. */
export function parseYamlWithoutRepair(source: string): YamlParseResult {
  const text = source.replace(/\r\n?/g, '\n');
  if (text.includes('\0'))
    return { ok: false, line: getLineNumber(text, text.indexOf('\0')), cause: 'A NUL character' };
  const document = parseLenientDocument(text);
  const syntaxError = document.errors.find((error) => !isToleratedError(error, text));
  if (syntaxError) return { ok: false, line: getLineNumber(text, syntaxError.pos[0]), cause: syntaxError.message };
  try {
    const value: unknown = document.toJS();
    const isMapping = typeof value === 'object' && value !== null && !Array.isArray(value);
    const data = isMapping ? (value as Record<string, unknown>) : {};
    return { ok: true, data, truncatedValue: findTruncatedValue(document, text) };
  } catch (error) {
    return { ok: false, line: 1, cause: (error as Error).message };
  }
}

function needsQuotes(value: string): boolean {
  if (!/[#&*!|>%@`[\]{}]|: /.test(value)) return false;
  if (/^(["']).*\1$/.test(value) || /^("([^"\\]|\\.)*"|'([^']|'')*')(\s+#.*|\s*)$/.test(value)) return false;
  return !(/^\[.*\]$/.test(value) && parseYamlWithoutRepair(value).ok);
}

/** Whether quoting the line's value could change the meaning of valid YAML syntax, such as a comment or an anchor. */
function isAmbiguousLine(line: string): boolean {
  const [, key, value] = KEY_VALUE_LINE.exec(line) ?? [];
  return value !== undefined && key !== 'argument-hint' && needsQuotes(value) && /^["'[{*&!|>#]|\s#/.test(value);
}

function repairLine(line: string): string {
  const [, key, value] = KEY_VALUE_LINE.exec(line) ?? [];
  if (value === undefined) return line.replace(/^\t+/, (tabs) => '  '.repeat(tabs.length));
  return needsQuotes(value) ? `${key}: "${value.replace(/["\\]/g, '\\$&')}"` : line;
}

/** Parses as Claude Code does: if the text is invalid, it retries with tabs expanded and special characters quoted. */
export function parseFrontMatterYaml(text: string): YamlParseResult {
  const originalResult = parseYamlWithoutRepair(text);
  if (originalResult.ok) return originalResult;
  // The first retry does not quote a line that ends in CRLF. The second does, but only if no line is ambiguous.
  const crlfLines = text.split('\r\n');
  const retryTexts = [text];
  if (crlfLines.length > 1 && !crlfLines.some(isAmbiguousLine)) retryTexts.push(crlfLines.join('\n'));
  const results = retryTexts.map((retryText) =>
    parseYamlWithoutRepair(retryText.split('\n').map(repairLine).join('\n')),
  );
  return results.find(({ ok }) => ok) ?? originalResult;
}

/** Serializes to JSON, which is valid YAML, and escapes the `---` delimiter and unprintable characters. */
export function toYaml(value: unknown): string {
  // Claude Code's parser rejects a lone surrogate. Its listing shows a control character in the same way, as a space.
  const json = JSON.stringify(value, (_, item) => (typeof item === 'string' ? item.replace(/\p{Cs}/gu, '\x01') : item));
  return json.replace(
    /-(?=--)|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
