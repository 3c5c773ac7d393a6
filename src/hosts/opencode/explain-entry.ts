import type { EntryExplanation } from '../../runner/host.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import type { Skill } from '../../skills/skill.ts';
import { parseStrictFrontMatter } from '../shared/strict-front-matter.ts';

/** OpenCode repairs an unquoted value that contains ": ". */
const REPAIRED_ERROR = 'BLOCK_AS_IMPLICIT_KEY';

const describeDrop = (cause: string) => `OpenCode drops the skill, because ${cause}`;

/** OpenCode lists a description whole, or drops the skill without a warning. */
export function explainEntry(
  { source, directoryName }: Skill,
  entry: ListingEntry | undefined,
): EntryExplanation | undefined {
  if (entry) return undefined;
  const frontMatter = parseStrictFrontMatter(source, [REPAIRED_ERROR]);
  if ('cause' in frontMatter) return { line: frontMatter.line, message: describeDrop(frontMatter.cause) };
  for (const key of ['name', 'description']) {
    const value = frontMatter.document.get(key);
    const example = key === 'name' ? directoryName : '…';
    if (value === undefined) return { key, message: describeDrop(`it has no ${key}. Add "${key}: ${example}".`) };
    if (typeof value !== 'string')
      return { key, message: describeDrop(`YAML does not read its ${key} as text. Put the value in quotes.`) };
  }
  return undefined;
}
