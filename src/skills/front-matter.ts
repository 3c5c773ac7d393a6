import { getLineNumber } from '../util/text/format.ts';
import type { FrontMatterIssue } from './skill.ts';
import type { YamlParseResult } from './yaml.ts';
import { parseFrontMatterYaml } from './yaml.ts';

export interface ParsedMarkdown {
  frontMatter: Record<string, unknown>;
  body: string;
  issue?: FrontMatterIssue;
}

const DELIMITER = '---';
const OPENING_DELIMITER = /^---\s*\n/;
const BODY_PARAGRAPH = /\n\r?\n(?!\s|---|[a-z_-]+:)/;

/**
 * Whether the `---` at `offset` is part of a value. That is the case in the middle of a line, and for an indented `---`
 * when an unindented one follows before the first paragraph of the body.
 */
function isAccidentalDelimiter(source: string, offset: number): boolean {
  const linePrefix = source.slice(source.lastIndexOf('\n', offset) + 1, offset);
  if (linePrefix.trim() !== '') return true;
  return linePrefix !== '' && /\n---/.test(source.slice(offset).split(BODY_PARAGRAPH, 1)[0] ?? '');
}

function findMisplacedFrontMatter(source: string): FrontMatterIssue | undefined {
  const lines = source.split(/\r\n?|\n/);
  const delimiterIndex = lines.findIndex(
    (line, index) => /^-{3,}$/.test(line.trim()) && /^\s*(name|description):/.test(lines[index + 1] ?? ''),
  );
  if (delimiterIndex < 0) return undefined;
  const message =
    'Claude Code reads front matter only when the file begins with a line of exactly ---, ended by LF or CRLF. ' +
    'Move the front matter to the first line.';
  return { kind: 'not-at-top', line: delimiterIndex + 1, message };
}

/** `start` and `end` are the offsets of the YAML text that `parsed` was created from. */
function findSyntaxIssue(
  source: string,
  start: number,
  end: number,
  parsed: YamlParseResult,
): FrontMatterIssue | undefined {
  if (isAccidentalDelimiter(source, end)) {
    const message = 'Claude Code ends the front matter at this ---, and ignores the rest of it. Remove the dashes.';
    return { kind: 'unparsed', line: getLineNumber(source, end), message };
  }
  const lineOffset = getLineNumber(source, start) - 1;
  if (!parsed.ok) {
    const message =
      `The front matter is not valid YAML (${parsed.cause}), so Claude Code ignores all of it. ` +
      'Write long text as a block: "description: >-", then the text on indented lines.';
    return { kind: 'unparsed', line: lineOffset + parsed.line, message };
  }
  if (!parsed.truncatedValue) return undefined;
  const { key, line } = parsed.truncatedValue;
  const message = `" #" starts a YAML comment, so ${key} is truncated there. Put the value in quotes.`;
  return { kind: 'cut-at-hash', line: lineOffset + line, message };
}

/** Splits a file as Claude Code does: the front matter ends at the next `---`, even in the middle of a line. */
export function splitFrontMatter(source: string): ParsedMarkdown {
  const start = OPENING_DELIMITER.exec(source)?.[0].length;
  if (start === undefined) return { frontMatter: {}, body: source, issue: findMisplacedFrontMatter(source) };
  const end = source.indexOf(DELIMITER, start);
  if (end < 0) {
    const message = 'The front matter is never closed, so Claude Code ignores it. End it with a line of ---.';
    return { frontMatter: {}, body: source, issue: { kind: 'unparsed', line: 1, message } };
  }
  const parsed = parseFrontMatterYaml(source.slice(start, end));
  return {
    frontMatter: parsed.ok ? parsed.data : {},
    body: source.slice(end + DELIMITER.length).trimStart(),
    issue: findSyntaxIssue(source, start, end, parsed),
  };
}

/** Returns the offsets of the front matter that the author intended, which continues after an accidental `---`. */
export function findFrontMatterSpan(source: string): { start: number; end: number } | undefined {
  const start = OPENING_DELIMITER.exec(source)?.[0].length;
  const delimiterOffset = start === undefined ? -1 : source.indexOf(DELIMITER, start);
  if (start === undefined || delimiterOffset < 0) return undefined;
  const lastNewline = isAccidentalDelimiter(source, delimiterOffset)
    ? source.indexOf(`\n${DELIMITER}`, delimiterOffset)
    : source.lastIndexOf('\n', delimiterOffset);
  return lastNewline < 0 ? undefined : { start, end: lastNewline + 1 };
}
