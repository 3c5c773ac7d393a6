import { printParseErrorCode, visit } from 'jsonc-parser';
import type { Mapping, ParsedDocument } from './document.ts';
import { DEPTH_LIMIT_MESSAGE, formatLimit, MAX_DEPTH, MAX_JSON_VALUES, MAX_ROWS, ROW_LIMIT_MESSAGE } from './limits.ts';
import { createLocatedError, formatValue } from './messages.ts';

const CAUSES_BY_ERROR_CODE: Record<string, string> = {
  PropertyNameExpected: 'a key in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'text follows the first value. Enclose the rows in [ ], or write one per line in a .jsonl file',
  UnexpectedEndOfComment: 'a comment is not closed',
  UnexpectedEndOfString: 'a string is not closed on its line',
  InvalidUnicode: 'a \\u escape requires four hexadecimal digits',
  InvalidEscapeCharacter: 'a backslash in a string must be written \\\\',
  InvalidCharacter: 'a tab or other control character in a string must be escaped',
};

export function parseJson(text: string, file: string): ParsedDocument {
  return { root: parseValue(text, file, 1, { valueCount: 0 }) };
}

/** Whether the text of a JSON Lines file is a single JSON array instead. */
export function isJsonArray(text: string): boolean {
  return text.trimStart().startsWith('[');
}

export function parseJsonLines(text: string, file: string): ParsedDocument {
  if (isJsonArray(text)) return parseJson(text, file);
  const root: unknown[] = [];
  const itemPositions: string[] = [];
  const counter = { valueCount: 0 };
  for (const [index, line] of text.split('\n').entries()) {
    if (/^\s*(#|\/\/|$)/.test(line)) continue;
    if (root.length === MAX_ROWS) throw createLocatedError({ file }, ROW_LIMIT_MESSAGE);
    root.push(parseValue(line.trim().replace(/,$/, ''), file, index + 1, counter));
    itemPositions.push(`line ${index + 1}`);
  }
  return { root, itemPositions };
}

/** Unlike `JSON.parse`, accepts comments and trailing commas, and rejects duplicate keys. `counter` covers the whole file. */
function parseValue(text: string, file: string, firstLineNumber: number, counter: { valueCount: number }): unknown {
  const topLevelValues: unknown[] = [];
  const stack: (Mapping | unknown[])[] = [];
  let currentKey = '';
  const createLineError = (lineIndex: number, message: string) =>
    createLocatedError({ file, position: `line ${firstLineNumber + lineIndex}` }, message);

  function addValue(value: unknown): void {
    if (++counter.valueCount > MAX_JSON_VALUES)
      throw createLocatedError({ file }, `the file ${formatLimit(MAX_JSON_VALUES, 'values')}. Use a smaller eval set.`);
    const parent = stack.at(-1) ?? topLevelValues;
    if (Array.isArray(parent)) parent.push(value);
    else parent.set(currentKey, value);
  }

  function openCollection(collection: Mapping | unknown[], lineIndex: number): void {
    addValue(collection);
    if (stack.push(collection) > MAX_DEPTH) throw createLineError(lineIndex, DEPTH_LIMIT_MESSAGE);
  }

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, lineIndex) => openCollection(new Map(), lineIndex),
      onArrayBegin: (_offset, _length, lineIndex) => openCollection([], lineIndex),
      onObjectEnd: () => stack.pop(),
      onArrayEnd: () => stack.pop(),
      onLiteralValue: addValue,
      onObjectProperty(key, _offset, _length, lineIndex) {
        if ((stack.at(-1) as Mapping).has(key))
          throw createLineError(lineIndex, `the key ${formatValue(key)} appears twice. Keep one.`);
        currentKey = key;
      },
      onError(code, offset, length, lineIndex, columnIndex) {
        const token = formatValue(text.slice(offset, offset + length));
        const cause =
          CAUSES_BY_ERROR_CODE[printParseErrorCode(code)] ??
          `${token} is unexpected. Enclose strings in straight double quotes, and write true, false and null in lowercase`;
        throw createLineError(lineIndex, `not valid JSON at column ${columnIndex + 1}: ${cause}.`);
      },
    },
    { allowTrailingComma: true },
  );
  return topLevelValues[0];
}
