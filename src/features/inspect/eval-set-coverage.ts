import { isFilePattern } from '../../eval-sets/file-patterns.ts';
import { detectEvalSetPattern, formatSkillCommand, listEvalSetSources } from '../../session/eval-set-sources.ts';
import type { Skill } from '../../skills/skill.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { isModelInvocable } from './collection-advice.ts';
import type { ResolvedInspectOptions } from './options.ts';

/** Locates the eval sets of `skills`. `ownSkills` are those at the path, as opposed to installed ones. */
export function locateEvalSets(
  skills: Skill[],
  ownSkills: Skill[],
  { evalSet = [], skillPath }: ResolvedInspectOptions,
) {
  const sources = skills.length > 0 ? listEvalSetSources(skills, evalSet) : [];
  const owners = new Set(sources.map(({ owner }) => owner));
  const uncoveredSkills = evalSet.every(isFilePattern)
    ? ownSkills.filter((skill) => isModelInvocable(skill) && !owners.has(skill.listedName))
    : [];
  const isExplicit = evalSet.length > 0;
  const pattern = isExplicit ? undefined : detectEvalSetPattern(uncoveredSkills, skillPath);
  return { sources, isExplicit, ownSkills, uncoveredSkills, pattern };
}

export function selectNextCommand(
  { ownSkills, uncoveredSkills, pattern }: ReturnType<typeof locateEvalSets>,
  options: ResolvedInspectOptions,
): string | undefined {
  if (ownSkills.length === 0) return options.installed ? formatCommand('skill-trigger', 'curate') : undefined;
  if (!ownSkills.some(isModelInvocable)) return undefined;
  const evalSetFlags = (pattern ? [pattern] : (options.evalSet ?? [])).flatMap((file) => ['--eval-set', file]);
  return uncoveredSkills.length > 0 && !pattern
    ? formatSkillCommand('suggest', options, ...evalSetFlags)
    : formatSkillCommand('run-eval', options, ...evalSetFlags, ...(options.installed ? ['--installed'] : []));
}
