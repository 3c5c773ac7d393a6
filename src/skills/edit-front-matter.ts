import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../util/errors.ts';
import { writeFileAtomically } from '../util/files.ts';
import { toDisplayPath } from '../util/paths.ts';
import { getLineNumber } from '../util/text/format.ts';
import { findFields, setYamlValue } from './edit-yaml.ts';
import { findFrontMatterSpan, splitFrontMatter } from './front-matter.ts';
import { readSkillText } from './read-skill.ts';
import { parseOptionalRoutingKeys } from './routing.ts';
import type { Skill } from './skill.ts';
import { toYaml } from './yaml.ts';

const BOM = '\ufeff';
const ROUND_TRIP_FAILURE = 'The edited front matter would not parse to the new value. Set it manually.';

function getValueAtPath(data: unknown, keyPath: string[]): unknown {
  return keyPath.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], data);
}

function copyWithValue(data: unknown, [key, ...remainingKeys]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(data as object), [key]: copyWithValue(getValueAtPath(data, [key]), remainingKeys, value) };
}

/** Returns why the edit from `source` to `editedSource` does not set exactly the value at `keyPath`. */
function findEditProblem(source: string, editedSource: string, keyPath: string[], value: string): string | undefined {
  const [before, after] = [splitFrontMatter(source), splitFrontMatter(editedSource)];
  const syntaxError = before.issue?.kind === 'unparsed' ? before.issue : undefined;
  if (after.issue?.kind === 'unparsed')
    return syntaxError ? `Line ${syntaxError.line}: ${syntaxError.message}` : ROUND_TRIP_FAILURE;
  const expectedValue: unknown = JSON.parse(toYaml(value));
  if (getValueAtPath(after.frontMatter, keyPath) !== expectedValue) return ROUND_TRIP_FAILURE;
  // The edit fixed invalid front matter, so there are no previous values to compare.
  if (syntaxError) return undefined;

  const expected = copyWithValue(before.frontMatter, keyPath, expectedValue) as Record<string, unknown>;
  const hasSameRouting = isDeepStrictEqual(
    parseOptionalRoutingKeys(expected),
    parseOptionalRoutingKeys(after.frontMatter),
  );
  // While one line is invalid YAML, Claude Code parses some other values as strings. Fixing it restores their types.
  const wasParsedAsString = (key: string) =>
    hasSameRouting && key in after.frontMatter && source.includes(`\n${key}: ${expected[key]}`);
  const changedKey = Object.keys({ ...expected, ...after.frontMatter }).find(
    (key) => !isDeepStrictEqual(expected[key], after.frontMatter[key]) && !wasParsedAsString(key),
  );
  return changedKey && `It would change how "${changedKey}" is parsed. Set it manually.`;
}

/** Sets one value, and adds its key or the front matter if it is missing. Preserves every other byte. */
export function setFrontMatter(source: string, keyPath: string[], value: string): string {
  if (source.startsWith(BOM)) return BOM + setFrontMatter(source.slice(BOM.length), keyPath, value);
  const createError = (cause: string) => new UserError(`${keyPath.join('.')} cannot be set safely. ${cause}`);
  const span = findFrontMatterSpan(source);
  const issue = span ? undefined : splitFrontMatter(source).issue;
  if (issue) throw createError(`Line ${issue.line}: ${issue.message}`);

  const lineEnding = /\r?\n/.exec(source)?.[0] ?? '\n';
  const yamlText = setYamlValue(span ? source.slice(span.start, span.end) : '', keyPath, value, lineEnding);
  const editedSource = span
    ? source.slice(0, span.start) + yamlText + source.slice(span.end)
    : `---${lineEnding}${yamlText}---${lineEnding}${source}`;

  const problem = findEditProblem(source, editedSource, keyPath, value);
  if (problem) throw createError(problem);
  return editedSource;
}

export interface FileEdit {
  file: string;
  editedSource: string;
}

/** Returns the skill's file before and after the edit. Throws if the file has changed since `skill` was read. */
function editDescription(skill: Skill, description: string): FileEdit & { source: string } {
  const createError = (cause: string) => new UserError(`${toDisplayPath(skill.file)}: ${cause}`);
  if (description.trim() === '') throw createError('a description cannot be empty.');
  if (readSkillText(skill.file) !== skill.source)
    throw createError('the file has changed since it was read, so it was not modified. Set the description manually.');
  const source = readFileSync(skill.file, 'utf8');
  try {
    return { file: skill.file, source, editedSource: setFrontMatter(source, ['description'], description) };
  } catch (error) {
    throw error instanceof UserError ? createError(error.message) : error;
  }
}

/** Writes each description to its skill's file, and then `lastEdit`. If one fails, all files keep their contents. */
export function writeDescriptions(descriptions: [Skill, string][], lastEdit?: FileEdit): void {
  const edits = descriptions.map(([skill, description]) => editDescription(skill, description));
  using rollback = new DisposableStack();
  for (const { file, source, editedSource } of edits) {
    writeFileAtomically(file, editedSource);
    rollback.defer(() => writeFileAtomically(file, source));
  }
  if (lastEdit) writeFileAtomically(lastEdit.file, lastEdit.editedSource);
  rollback.move();
}

/** Returns the 1-based line number of a front-matter key, or 1 if the key is absent. */
export function getKeyLine({ source }: Skill, key: string): number {
  const { start, end } = findFrontMatterSpan(source) ?? { start: 0, end: 0 };
  const field = findFields(source.slice(start, end)).findLast((field) => field.key === key);
  return field ? getLineNumber(source, start + field.start) : 1;
}
