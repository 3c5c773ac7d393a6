import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { detectFilePattern, expandFilePattern, isFilePattern } from '../eval-sets/file-patterns.ts';
import { findEvalSets } from '../eval-sets/find-eval-sets.ts';
import { INLINE_SOURCE_NAME, type InlineRowOptions } from '../eval-sets/inline-rows.ts';
import type { EvalSetSource } from '../eval-sets/read-eval-sets.ts';
import type { SkillIdentity } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';
import { formatCommand, quoteShellArgument } from '../util/text/shell-quote.ts';
import { formatFilterArguments, type SkillFilter } from './skill-filter.ts';

interface SourceOptions extends SkillFilter, InlineRowOptions {
  skillPath: string;
  evalSet?: string[];
  offline?: boolean;
}

/** Returns the existing files of the patterns in `evalSet`. If `evalSet` is empty, returns the discovered files. */
export function findOwnEvalSets(skill: SkillIdentity, evalSet: string[] = []): string[] {
  if (evalSet.length === 0) return findEvalSets(skill.directory, skill.plugin?.directory).map(toDisplayPath);
  return evalSet
    .filter(isFilePattern)
    .map((pattern) => expandFilePattern(pattern, skill.directoryName))
    .filter((file) => existsSync(file));
}

/** Returns the files of `evalSet` that apply to all skills, and each skill's own. Throws if a pattern matches no file. */
export function listEvalSetSources(skills: SkillIdentity[], evalSet: string[] = []): EvalSetSource[] {
  const { patterns = [], files = [] } = Object.groupBy(evalSet, (file) => (isFilePattern(file) ? 'patterns' : 'files'));
  const unmatchedPattern = patterns.find((pattern) => !skills.some((skill) => findOwnEvalSets(skill, [pattern])[0]));
  if (unmatchedPattern !== undefined)
    throw new UserError(
      `--eval-set ${unmatchedPattern}: the pattern matches no file. {skill} is the name of a skill's directory, as in ${expandFilePattern(unmatchedPattern, skills[0]?.directoryName ?? '')}.`,
    );
  return [
    ...files.map((file) => ({ file })),
    ...skills.flatMap((skill) => findOwnEvalSets(skill, evalSet).map((file) => ({ file, owner: skill.listedName }))),
  ];
}

/** Returns the `--eval-set` pattern of the eval sets that `skills` have below `skillPath`, where discovery does not look. */
export function detectEvalSetPattern(skills: SkillIdentity[], skillPath: string): string | undefined {
  return detectFilePattern(
    resolve(skillPath),
    skills.map(({ directoryName }) => directoryName),
  );
}

/** Formats a command for the same skills as `options`. */
export function formatSkillCommand(name: string, options: SourceOptions, ...args: string[]): string {
  const flags = [...formatFilterArguments(options), ...args, ...(options.offline ? ['--offline'] : [])];
  return formatCommand('skill-trigger', name, '--skill-path', options.skillPath, ...flags);
}

function createNoEvalSetError(skills: SkillIdentity[], options: SourceOptions): UserError {
  const cause = `${options.skillPath}: no eval set was found next to the skill, or in evals/ or agents/.`;
  const pattern = detectEvalSetPattern(skills, options.skillPath);
  if (pattern)
    return new UserError(
      `${cause} Pass the ones that are elsewhere:\n  ${formatSkillCommand('run-eval', options, '--eval-set', pattern, '--dry-run')}`,
    );
  const runEvalCommand = formatSkillCommand('run-eval', options);
  return new UserError(
    `${cause} Generate ${skills.length > 1 ? 'one for each skill' : 'one'}, pass one, or try a single query:\n` +
      `  ${formatSkillCommand('suggest', options)}\n  ${runEvalCommand} --eval-set FILE\n  ${runEvalCommand} --query "…"`,
  );
}

/** Returns the inline rows and the eval sets of `--eval-set`, or else the one eval set of each skill. */
export function requireEvalSetSources(skills: SkillIdentity[], options: SourceOptions): EvalSetSource[] {
  const { evalSet = [], rows } = options;
  const inlineSources = rows === undefined ? [] : [{ file: INLINE_SOURCE_NAME, rows }];
  if (evalSet.length > 0) return [...listEvalSetSources(skills, evalSet), ...inlineSources];
  if (inlineSources.length > 0) return inlineSources;
  const sources = listEvalSetSources(skills);
  const sourcesByOwner = Map.groupBy(sources, ({ owner }) => owner);
  for (const { listedName, directory } of skills) {
    const ownSources = sourcesByOwner.get(listedName) ?? [];
    if (ownSources.length < 2) continue;
    const flags = ownSources.map(({ file }) => `--eval-set ${quoteShellArgument(file)}`).join(' ');
    const skipHint = skills.length > 1 ? `\nTo measure the others, pass --skip ${quoteShellArgument(listedName)}` : '';
    throw new UserError(
      `${listedName} has ${ownSources.length} eval sets. Pass the ones to use: --skill-path ${quoteShellArgument(toDisplayPath(directory))} ${flags}${skipHint}`,
    );
  }
  if (sources.length === 0) throw createNoEvalSetError(skills, options);
  return sources;
}
