import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type EditableSet, parseSetContents, type SetContents } from '../../eval-sets/editable-set.ts';
import { expandFilePattern } from '../../eval-sets/file-patterns.ts';
import { MAX_MEGABYTES } from '../../eval-sets/limits.ts';
import {
  detectEvalSetPattern,
  findOwnEvalSets,
  formatSkillCommand,
  listEvalSetSources,
} from '../../session/eval-set-sources.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import type { SkillIdentity } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import { toDisplayPath } from '../../util/paths.ts';
import type { ResolvedReviewOptions } from './options.ts';

const contentsCache = new WeakMap<EditableSet, SetContents>();

/** A skill without a set gets a file that its first save creates. */
function listSkillFiles(skill: SkillIdentity, evalSet: string[]): string[] {
  if (evalSet.length > 0) return evalSet.map((pattern) => expandFilePattern(pattern, skill.directoryName));
  const files = findOwnEvalSets(skill);
  return files.length > 0 ? files : [join(skill.directory, 'evals', 'triggers.json')];
}

/** Returns one set for each file. */
export function findEditableSets(selection: SkillSelection, options: ResolvedReviewOptions): EditableSet[] {
  const { competitors, unloadedSkills = [] } = selection;
  const skills = [...selection.skills, ...unloadedSkills];
  const { evalSet = [], skillPath } = options;
  const hasNoSet = listEvalSetSources(skills, evalSet).length === 0;
  const pattern = hasNoSet && detectEvalSetPattern(skills, skillPath);
  if (pattern)
    throw new UserError(
      `${skillPath}: the eval sets are not next to the skills. Pass them:\n  ${formatSkillCommand('review', options, '--eval-set', pattern)}`,
    );
  const namesByFile = new Map<string, Set<string>>();
  for (const skill of skills) {
    for (const file of listSkillFiles(skill, evalSet))
      namesByFile.getOrInsert(toDisplayPath(resolve(file)), new Set()).add(skill.listedName);
  }
  return Array.from(namesByFile, ([file, names]) => ({
    file,
    skillNames: [...names] as EditableSet['skillNames'],
    skills,
    competitors,
  }));
}

/** Returns the text with its byte order mark, or an empty string if the file does not exist. */
export function readSetText({ file }: EditableSet): string {
  if (!existsSync(file)) return '';
  // `readText` checks the size and the encoding, but removes the mark.
  readText(file, MAX_MEGABYTES);
  return readFileSync(file, 'utf8');
}

/** Reads the file on every call, and parses it if it has changed. */
export function readSetContents(set: EditableSet): SetContents {
  const text = readSetText(set);
  const cachedContents = contentsCache.get(set);
  return cachedContents?.text === text ? cachedContents : cacheContents(parseSetContents(set, text));
}

export function cacheContents(contents: SetContents): SetContents {
  contentsCache.set(contents.set, contents);
  return contents;
}
