import { distance } from 'fastest-levenshtein';
import { createLocatedError, formatValue, type SourceLocation } from './messages.ts';
import type { SkillNames } from './query.ts';

/** Maps the skill names in a file to the skills under test. Every returned name is a `listedName`. */
export interface SkillIndex {
  listedNames: string[];
  hasSkill(name: string): boolean;
  /** Throws a `UserError` for `location` if `name` matches several skills. */
  resolveName(name: string, location: SourceLocation): string | undefined;
  hasCompetitor(name: string): boolean;
  /** Returns the listed names of the competitors that `name` matches, or else the name itself, as for a built-in skill. */
  resolveOtherName(name: string): string[];
  /** Finds the skill whose name is `name` without a prefix: `deploy` for `acme-deploy` or `acme:deploy`. */
  findUnprefixedName(name: string): string | undefined;
  /** Finds a skill of which `name` can be a misspelling. */
  findSimilarName(name: string): string | undefined;
}

const MAX_COMPARED_LENGTH = 200;

function normalizeName(name: string): string {
  return name
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/^[/$]|\.$/g, '')
    .replace(/[\s_]+/g, '-');
}

export function removePluginPrefix(name: string): string {
  return name.slice(name.lastIndexOf(':') + 1);
}

function indexAliases(skills: SkillNames[]): Map<string, Set<string>> {
  const listedNamesByAlias = new Map<string, Set<string>>();
  for (const { listedName, aliases } of skills) {
    for (const alias of [removePluginPrefix(listedName), ...aliases]) {
      listedNamesByAlias.getOrInsert(normalizeName(alias), new Set()).add(listedName);
    }
  }
  // A listed name takes precedence over an equal alias of another skill.
  for (const { listedName } of skills) listedNamesByAlias.set(normalizeName(listedName), new Set([listedName]));
  return listedNamesByAlias;
}

export function indexSkills(skills: SkillNames[], competitors: SkillNames[] = []): SkillIndex {
  const listedNamesByAlias = indexAliases(skills);
  const competitorNamesByAlias = indexAliases(competitors);
  for (const { listedName } of competitors)
    if (!skills.some((skill) => normalizeName(skill.listedName) === normalizeName(listedName)))
      listedNamesByAlias.delete(normalizeName(listedName));

  function findByAlias(predicate: (alias: string) => boolean): string | undefined {
    const [listedName] = listedNamesByAlias.entries().find(([alias]) => predicate(alias))?.[1] ?? [];
    return listedName;
  }

  function findUnprefixedName(name: string): string | undefined {
    const normalizedName = normalizeName(name);
    return findByAlias((alias) => normalizedName.endsWith(`-${alias}`) || normalizedName.endsWith(`:${alias}`));
  }

  return {
    listedNames: skills.map(({ listedName }) => listedName),
    hasSkill: (name) => listedNamesByAlias.has(normalizeName(name)),
    resolveName(name, location) {
      const matches = [...(listedNamesByAlias.get(normalizeName(name)) ?? [])];
      if (matches.length > 1)
        throw createLocatedError(location, `${formatValue(name)} could be ${matches.join(' or ')}. Use the full name.`);
      return matches[0];
    },
    hasCompetitor: (name) => competitorNamesByAlias.has(normalizeName(name)),
    resolveOtherName: (name) => [...(competitorNamesByAlias.get(normalizeName(name)) ?? [name.replace(/^[/$]/, '')])],
    findUnprefixedName,
    findSimilarName(name) {
      const normalizedName = normalizeName(name).slice(0, MAX_COMPARED_LENGTH);
      const isSimilar = (alias: string) => distance(alias, normalizedName) <= (alias.length > 4 ? 2 : 1);
      return findByAlias(isSimilar) ?? findUnprefixedName(name);
    },
  };
}
