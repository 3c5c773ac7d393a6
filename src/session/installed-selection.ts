import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ProjectLocation } from '../runner/project-location.ts';
import { isRepository, isSameFile, listDirectoriesToRepositoryRoot } from '../skills/directories.ts';
import type { FoundSkills } from '../skills/find-skills.ts';
import { findCollection } from '../skills/find-skills.ts';
import { findInstallations, findProjectDirectory } from '../skills/installations.ts';
import type { Skill } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { isInside, toDisplayPath } from '../util/paths.ts';
import { getHomeDirectory } from '../util/platform.ts';
import { formatList } from '../util/text/format.ts';
import { suggestNearestName } from '../util/text/suggest-name.ts';
import { getHostConfiguration } from './host-registry.ts';
import { assignProjectPath } from './project-location.ts';

/** Returns what the host loads in `workingDirectory`, highest precedence first. Several can have one listed name. */
function loadInstalledSkills(workingDirectory: string): { skills: Skill[]; notes: string[] } {
  const configuration = getHostConfiguration();
  const inventory = configuration.readUserConfiguration(workingDirectory);
  const { skills, findings } = configuration.loadSkillFiles(inventory.skillFiles);
  const errorMessages = [...inventory.findings, ...findings]
    .filter(({ kind }) => kind === 'unreadable')
    .map(({ file, message }) => `${file}: ${message}`);
  return {
    skills: skills.map(({ skill, scope }) => (scope === 'personal' ? { ...skill, isPersonal: true } : skill)),
    notes: [...inventory.notes, ...errorMessages],
  };
}

/** A listed name takes precedence over an alias and over a name without the prefix of its plugin. */
function findSkillByName(name: string, workingDirectory: string): Skill {
  const { skills } = loadInstalledSkills(workingDirectory);
  const skill = skills.find(({ listedName }) => listedName === name);
  if (skill) return skill;
  const matches = skills.filter(({ aliases, listedName }) => aliases.includes(name) || listedName.endsWith(`:${name}`));
  const names = [...new Set(matches.map(({ listedName }) => listedName))];
  if (names.length > 1) throw new UserError(`${name}: this name matches ${formatList(names)}. Pass one of them.`);
  if (matches[0]) return matches[0];
  const suggestion = suggestNearestName(
    name,
    skills.map(({ listedName }) => listedName),
  );
  throw new UserError(`${name}: no installed skill has this name, and no skill is at this path.${suggestion}`);
}

/** A directory such as `docs` or `test` that contains no skill does not hide the installed skill of that name. */
function isSkillName(skillPath: string): boolean {
  if (/[/\\]|^\./.test(skillPath) || skillPath.endsWith('.md')) return false;
  return !existsSync(skillPath) || findInstallations(resolve(skillPath)).length === 0;
}

/** `skillPath` is a path, or the name of a skill that the host loads in `workingDirectory`. */
export function findSkillsByPathOrName(skillPath: string, workingDirectory = '.'): FoundSkills {
  if (!isSkillName(skillPath)) return findCollection(skillPath);
  return { skills: [findSkillByName(skillPath, resolve(workingDirectory))], siblings: [] };
}

/** Converts the name of an installed skill to its directory. A path is returned unchanged. */
export function resolveSkillPath(skillPath: string, workingDirectory = '.'): string {
  return isSkillName(skillPath) ? findSkillByName(skillPath, resolve(workingDirectory)).directory : skillPath;
}

/**
 * The host starts in `fixture` or in the working directory, or in the package below it that contains `targetSkills`.
 * Only a repository is copied without `--fixture`, and never one that contains the home directory.
 */
function locateInstalledProject(targetSkills: Skill[], fixture: string | undefined) {
  const startDirectory = resolve(fixture ?? '.');
  const workingDirectory =
    targetSkills
      .map(({ plugin, file }) => !plugin && findProjectDirectory(file))
      .find((directory) => directory && isInside(startDirectory, directory)) || startDirectory;
  const repository = listDirectoriesToRepositoryRoot(workingDirectory).find(isRepository);
  const projectRepository = repository && !isInside(repository, getHomeDirectory()) ? repository : undefined;
  const fixtureDirectory = fixture ? startDirectory : projectRepository;
  const project: ProjectLocation = { rootDirectory: fixtureDirectory ?? workingDirectory, workingDirectory };
  return { project, fixtureDirectory };
}

/** Gives `skill` the name and the position in the listing that its installed copy has. */
function replaceInstalledCopy(skill: Skill, installedSkills: Skill[]): Skill {
  const original = installedSkills.find(({ file }) => isSameFile(file, skill.file));
  if (original) {
    const { plugin, listedName, aliases, declarationIndex, isPersonal, projectPath } = original;
    return { ...skill, plugin, listedName, aliases, declarationIndex, isPersonal, projectPath };
  }
  const copy = installedSkills.find(({ listedName }) => listedName === skill.listedName);
  return { ...skill, isPersonal: copy?.isPersonal, projectPath: copy?.projectPath };
}

/**
 * Selects the skills for `--installed`. The skills of `found` and `addedSkills` replace their installed copies. With
 * `alone`, there are no siblings and no project.
 */
export function selectInstalledSkills(
  found: FoundSkills,
  addedSkills: Skill[],
  { alone, fixture }: { alone?: boolean; fixture?: string },
) {
  const { project, fixtureDirectory } = alone && !fixture ? {} : locateInstalledProject(found.skills, fixture);
  const loaded = loadInstalledSkills((!alone && project?.workingDirectory) || getHomeDirectory());
  const installedSkills = loaded.skills.map((skill) => (skill.isPersonal ? skill : assignProjectPath(skill, project)));
  const isInstalled = (skill: Skill) => installedSkills.some(({ file }) => isSameFile(file, skill.file));
  const replaceCopy = (skill: Skill) => replaceInstalledCopy(skill, installedSkills);

  const skills = found.skills.map(replaceCopy);
  const siblings = alone || found.skills.every(isInstalled) ? [] : found.siblings;
  const sharedFiles = new Set([...addedSkills, ...found.siblings].map(({ file }) => file));
  const isPrivate = ({ isPersonal, projectPath, file }: Skill) =>
    isPersonal || (!sharedFiles.has(file) && (projectPath?.startsWith('..') ?? true));
  const skillsByName = new Map(skills.map((skill) => [skill.listedName, skill]));
  for (const skill of [...addedSkills, ...siblings].map(replaceCopy)) skillsByName.getOrInsert(skill.listedName, skill);
  for (const skill of installedSkills)
    skillsByName.getOrInsert(skill.listedName, isPrivate(skill) ? { ...skill, isPrivate: true } : skill);

  const shadowNotes = skills.filter(isInstalled).flatMap(({ listedName, file }) => {
    const listedFile = installedSkills.find((skill) => skill.listedName === listedName)?.file ?? file;
    return isSameFile(listedFile, file)
      ? []
      : `${toDisplayPath(file)} replaces ${toDisplayPath(listedFile)} in these runs. Outside them, that file takes precedence.`;
  });
  return {
    skills,
    competitors: [...skillsByName.values()].slice(skills.length),
    fixtureDirectory,
    project,
    includesInstalled: true,
    hasDefaultFixture: !fixture,
    notes: [...new Set([...(siblings.length > 0 ? (found.skipMessages ?? []) : []), ...loaded.notes, ...shadowNotes])],
  };
}
