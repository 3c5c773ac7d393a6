import { parseYamlDocuments, type YamlDocument, type YamlOptions } from '../util/yaml.ts';
import type { ParsedDocument } from './document.ts';
import { matchesAnyAlias, QUERY_KEYS } from './key-aliases.ts';
import { DEPTH_LIMIT_MESSAGE, formatLimit, MAX_DEPTH, MAX_YAML_ALIASES, MAX_YAML_TOKENS } from './limits.ts';
import { createLocatedError, formatValue } from './messages.ts';

/** The parser's stack also contains the document and the current scalar. */
const MAX_STACK_DEPTH = MAX_DEPTH + 2;

/** The documents of a multi-document file form the root list. */
export function parseYaml(text: string, file: string): ParsedDocument {
  const values = parseYamlDocuments(text, file, { merge: true, onToken: createLimitCheck(file) })
    .map((document) => {
      rejectTruncatedQueries(document);
      return document.toValue({ mapAsMap: true, maxAliasCount: MAX_YAML_ALIASES + 1 });
    })
    .filter((value) => value !== null);
  if (values.length === 1) return { root: values[0] };
  return { root: values, itemPositions: values.map((_, index) => `document ${index + 1}`) };
}

function createLimitCheck(file: string): YamlOptions['onToken'] {
  let tokenCount = 0;
  let aliasCount = 0;
  return (tokenType, stackDepth) => {
    if (++tokenCount > MAX_YAML_TOKENS)
      throw createLocatedError(
        { file },
        `the file ${formatLimit(MAX_YAML_TOKENS, 'YAML tokens')}. Use a smaller eval set, or JSON.`,
      );
    if (tokenType === 'alias' && ++aliasCount > MAX_YAML_ALIASES)
      throw createLocatedError(
        { file },
        `the file ${formatLimit(MAX_YAML_ALIASES, 'YAML aliases')}. Replace aliases with their values.`,
      );
    if (stackDepth > MAX_STACK_DEPTH) throw createLocatedError({ file }, DEPTH_LIMIT_MESSAGE);
  };
}

/** Any list item can be a query, as can the value of a query key. */
function rejectTruncatedQueries(document: YamlDocument): void {
  const scalar = document.findTruncatedScalar(
    (_, key = '') => typeof key === 'number' || matchesAnyAlias(QUERY_KEYS, key),
  );
  if (!scalar) return;
  throw document.createError(
    document.getNodeLine(scalar),
    `YAML reads ${formatValue(`#${scalar.comment}`)} as a comment. Enclose the query in quotes.`,
  );
}
