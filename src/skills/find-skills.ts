import { basename, dirname, resolve } from 'node:path';
import { DEFAULT_HOST_ID, type HostId } from '../formats/hosts.ts';
import { compareText } from '../util/collections.ts';
import { UserError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';
import { deduplicateByFile, listChildren } from './directories.ts';
import { createNoSkillsError, listWrongCaseMessages } from './discovery-errors.ts';
import type { SearchHosts } from './host-directories.ts';
import { collectSiblings, findInstallations, findProjectRepository, listProjectSources } from './installations.ts';
import type { SkillSource } from './read-skill.ts';
import { identifySkillSource, readSkillSource } from './read-skill.ts';
import type { Skill, UnloadedSkill } from './skill.ts';

export interface FoundSkills {
  /** The skills at the path, sorted by listed name. */
  skills: Skill[];
  /** The skills and commands that are installed with them. Contains no member of `skills`. */
  siblings: Skill[];
  /** The skills at the path that cannot be loaded, or that another one of them shadows. */
  unloadedSkills?: UnloadedSkill[];
  /** The git repository that has all of `skills` as project skills. */
  projectDirectory?: string;
  /** A message for each sibling that was omitted because it cannot be loaded. */
  skipMessages?: string[];
}

function compareListedNames(a: Skill, b: Skill): number {
  return compareText(a.listedName, b.listedName);
}

/** `sources` are in order of precedence, so the first skill with each name is the one that the host lists. */
function readTargets(sources: SkillSource[]) {
  const skillsByName = new Map<string, Skill>();
  const unloadedSkills: UnloadedSkill[] = [];
  for (const source of sources) {
    try {
      const skill = readSkillSource(source);
      const { file } = skillsByName.getOrInsert(skill.listedName, skill);
      if (file === skill.file) continue;
      const problem =
        `${file} and ${skill.file}: both are listed as "${skill.listedName}", and Claude Code shows only one. ` +
        'Rename one, or specify a path that contains only one of them.';
      unloadedSkills.push({ ...identifySkillSource(source), listedName: toDisplayPath(skill.directory), problem });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      unloadedSkills.push({ ...identifySkillSource(source), problem: error.message });
    }
  }
  return {
    skills: [...skillsByName.values()].sort(compareListedNames),
    unloadedSkills: unloadedSkills.map((skill) =>
      skillsByName.has(skill.listedName) ? { ...skill, listedName: toDisplayPath(skill.directory) } : skill,
    ),
  };
}

/** `sources` are in order of precedence. A plugin's command shadows the plugin's skill of the same name. */
function readSiblings(sources: SkillSource[], targetSkills: Skill[]) {
  const targetFiles = targetSkills.map(({ file }) => file);
  const listedNames = new Set(targetSkills.map(({ listedName }) => listedName));
  const siblings: Skill[] = [];
  const skipMessages: string[] = [];
  const shadowingFileByName = new Map<string, string>();
  for (const source of deduplicateByFile(sources, ({ file }) => file, targetFiles)) {
    try {
      const sibling = readSkillSource(source);
      if (!listedNames.has(sibling.listedName)) siblings.push(sibling);
      else if (source.plugin && source.command) shadowingFileByName.set(sibling.listedName, sibling.file);
      listedNames.add(sibling.listedName);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      skipMessages.push(error.message);
    }
  }
  return { siblings: siblings.sort(compareListedNames), skipMessages, shadowingFileByName };
}

/** `skillPath` is a skill's directory or its SKILL.md, a plugin, a marketplace, or a directory of skills. */
export function findCollection(skillPath: string, hosts?: SearchHosts): FoundSkills {
  const path = resolve(skillPath);
  const installations = deduplicateByFile(findInstallations(path, hosts), ({ source }) => source.file);
  if (installations.length === 0) throw createNoSkillsError(path);
  const { skills, unloadedSkills } = readTargets(installations.map(({ source }) => source));
  const unloadedFiles = new Set(unloadedSkills.map(({ file }) => file));
  const siblingSources = collectSiblings(installations).filter(({ file }) => !unloadedFiles.has(file));

  const { siblings, skipMessages, shadowingFileByName } = readSiblings(siblingSources, skills);
  const parents = [...new Set(skills.map(({ directory }) => dirname(directory)))];
  const searchedDirectories = parents.filter((parent) => basename(parent) === 'skills' || parent === path);
  skipMessages.push(...searchedDirectories.flatMap(listChildren).flatMap(listWrongCaseMessages));

  const [project, ...otherProjects] = new Set(parents.map(findProjectRepository));
  return {
    skills: skills.map((skill) => ({ ...skill, shadowingFile: shadowingFileByName.get(skill.listedName) })),
    siblings,
    ...(unloadedSkills.length > 0 && { unloadedSkills }),
    ...(project && otherProjects.length === 0 && { projectDirectory: project }),
    ...(skipMessages.length > 0 && { skipMessages: skipMessages }),
  };
}

/** Throws the problem of the first skill in `found` that is not loaded. */
export function requireLoadedSkills(found: FoundSkills): FoundSkills {
  const [unloadedSkill] = found.unloadedSkills ?? [];
  if (unloadedSkill) throw new UserError(unloadedSkill.problem);
  return found;
}

/** Like `findCollection`, but throws unless every skill at `skillPath` is loaded. */
export function findSkills(skillPath: string, hosts?: SearchHosts): FoundSkills {
  return requireLoadedSkills(findCollection(skillPath, hosts));
}

/** Returns the skills and commands of a project, without those that cannot be loaded. */
export function findProjectSkills(projectDirectory: string, host: HostId = DEFAULT_HOST_ID): Skill[] {
  return readSiblings(listProjectSources([resolve(projectDirectory)], host), []).siblings;
}
