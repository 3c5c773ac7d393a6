import type { SkillIdentity } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { formatList } from '../util/text/format.ts';
import { findSimilarName } from '../util/text/suggest-name.ts';

/** The values of `--only` and `--skip`. */
export interface SkillFilter {
  only?: string[];
  skip?: string[];
}

export function formatFilterArguments({ only = [], skip = [] }: SkillFilter): string[] {
  return [...only.flatMap((name) => ['--only', name]), ...skip.flatMap((name) => ['--skip', name])];
}

const listOtherNames = ({ directoryName, aliases, plugin }: SkillIdentity) => [
  directoryName,
  ...aliases,
  ...(plugin ? [plugin.name] : []),
];

/** A listed name takes precedence over the name of a directory or a plugin, which can match several skills. */
function findNamedSkills(skills: SkillIdentity[], name: string, flag: string): SkillIdentity[] {
  const listedSkills = skills.filter(({ listedName }) => listedName === name);
  const matches = listedSkills[0] ? listedSkills : skills.filter((skill) => listOtherNames(skill).includes(name));
  if (matches.length > 0) return matches;
  const listedNames = skills.map(({ listedName }) => listedName);
  const similarName = findSimilarName(name, [...listedNames, ...skills.flatMap(listOtherNames)]);
  const remedy = similarName ? `Did you mean ${similarName}?` : `Use one of ${formatList(listedNames)}.`;
  throw new UserError(`${flag}: no skill at this path is named ${JSON.stringify(name)}. ${remedy}`);
}

/** Returns whether a member of `skills` is selected. Throws if a name matches no skill, or if no skill remains. */
export function createSkillPredicate(skills: SkillIdentity[], filter: SkillFilter): (skill: SkillIdentity) => boolean {
  const [onlySkills, skippedSkills] = (['only', 'skip'] as const).map((key) => {
    const names = (filter[key] ?? []).flatMap((value) => value.split(',')).map((name) => name.trim());
    return new Set(names.flatMap((name) => findNamedSkills(skills, name, `--${key}`)));
  });
  const isSelected = (skill: SkillIdentity) =>
    (!onlySkills?.size || onlySkills.has(skill)) && !skippedSkills?.has(skill);
  if (skills.length > 0 && !skills.some(isSelected))
    throw new UserError('--skip excludes every selected skill. Remove a name from it.');
  return isSelected;
}
