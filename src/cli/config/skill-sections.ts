import { isDeepStrictEqual } from 'node:util';
import type { SkillNames } from '../../features/run-eval/skill-names.ts';
import { listRepositorySkillNames, listSkillNames } from '../../features/run-eval/skill-names.ts';
import { suggestNearestName } from '../../util/text/suggest-name.ts';
import type { ConfigFile, ConfigSection } from './config-file.ts';

/** Keyed by the skill name under `skills`. */
export type SkillSections = Map<string, ConfigSection>;

/** A section may belong to any skill in the repository, but a misspelled name would never be applied. */
function validateSectionNames({ document }: ConfigFile, sections: SkillSections, loadedNames: string[]): void {
  const otherSectionNames = [...sections.keys()].filter((name) => !loadedNames.includes(name));
  if (otherSectionNames.length === 0) return;
  const repositoryNames = listRepositorySkillNames();
  for (const name of otherSectionNames) {
    if (repositoryNames.includes(name)) continue;
    // `repositoryNames` has no plugin prefixes. That of a loaded skill is known, so a different one is an error.
    const shortName = name.slice(name.indexOf(':') + 1);
    if (repositoryNames.includes(shortName) && !loadedNames.includes(shortName)) continue;
    const suggestion = suggestNearestName(name, [...loadedNames, ...repositoryNames]);
    throw document.createError(['skills', name], `no skill in this project is named "${name}".${suggestion}`);
  }
}

function findSection({ document }: ConfigFile, sections: SkillSections, names: SkillNames): ConfigSection | undefined {
  const [name, duplicateName] = [...sections.keys()].filter((sectionName) => names.includes(sectionName));
  if (duplicateName)
    throw document.createError(
      ['skills', duplicateName],
      `"${name}" and "${duplicateName}" are one skill. Merge them.`,
    );
  return name === undefined ? undefined : sections.get(name);
}

/**
 * Returns the entries of the sections of the skills at `skillPath`. One command has one value of each option, so it
 * throws a `UserError` if the skills need different values.
 */
export function selectSkillEntries(
  file: ConfigFile,
  sections: SkillSections,
  topLevelSection: ConfigSection,
  skillPath: string | string[] | undefined,
): ConfigSection {
  const found = skillPath === undefined ? { skills: [], siblings: [] } : listSkillNames(skillPath);
  // The command reports an invalid path itself.
  if (!found) return new Map();
  validateSectionNames(file, sections, [...found.skills, ...found.siblings].flat());

  const skills = found.skills.map((names) => ({ listedName: names[0], section: findSection(file, sections, names) }));
  const entries: ConfigSection = new Map();
  for (const { listedName, section = new Map() as ConfigSection } of skills) {
    for (const [name, entry] of section) {
      if (entries.has(name)) continue;
      const defaultValue = topLevelSection.get(name)?.value ?? entry.declaration.default;
      const otherSkill = skills.find(
        (skill) => !isDeepStrictEqual(skill.section?.get(name)?.value ?? defaultValue, entry.value),
      );
      if (otherSkill)
        throw entry.createError(
          `${entry.flagName} differs between ${listedName} and ${otherSkill.listedName}, which are both under test. ` +
            `Pass --${entry.flagName}, move the key to the top level, or pass the path of one skill.`,
        );
      entries.set(name, entry);
    }
  }
  return entries;
}
