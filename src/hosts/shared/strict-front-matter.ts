import { type Document, type ErrorCode, parseDocument } from 'yaml';
import { getLineNumber } from '../../util/text/format.ts';

const FRONT_MATTER = /^(\uFEFF?---[^\S\n]*\n)(.*?)^---/ms;

/** `cause` follows "drops the skill, because", and ends with the remedy. */
type ParsedFrontMatter = { document: Document } | { line: number; cause: string };

/** Parses the front matter of `source` as a host does that requires valid YAML, apart from `repairedErrorCodes`. */
export function parseStrictFrontMatter(source: string, repairedErrorCodes: ErrorCode[] = []): ParsedFrontMatter {
  const match = FRONT_MATTER.exec(source);
  if (match?.index !== 0)
    return {
      line: 1,
      cause: 'the file does not begin with front matter. Make --- its first line, and the line after the last key.',
    };
  const [, delimiter = '', yamlText = ''] = match;
  const document = parseDocument(yamlText, { prettyErrors: false });
  const error = document.errors.find(({ code }) => !repairedErrorCodes.includes(code));
  if (!error) return { document };
  return {
    line: getLineNumber(source, delimiter.length + error.pos[0]),
    cause:
      error.code === 'DUPLICATE_KEY'
        ? 'this key is repeated. Keep one of the two.'
        : `its front matter is not valid YAML (${error.message}). Put the value in quotes, or write it on indented lines after ">-".`,
  };
}
