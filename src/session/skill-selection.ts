import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { InlineRowOptions } from '../eval-sets/inline-rows.ts';
import type { EvalSet } from '../eval-sets/query.ts';
import { readEvalSets } from '../eval-sets/read-eval-sets.ts';
import { HOST_NAMES, type HostId } from '../formats/hosts.ts';
import type { ProjectLocation } from '../runner/project-location.ts';
import type { FoundSkills } from '../skills/find-skills.ts';
import { findCollection, findProjectSkills, findSkills, requireLoadedSkills } from '../skills/find-skills.ts';
import { findProjectSkillDirectory, HOST_SKILL_DIRECTORIES, type SearchHosts } from '../skills/host-directories.ts';
import { findProjectDirectory } from '../skills/installations.ts';
import type { Skill, UnloadedSkill } from '../skills/skill.ts';
import { replaceDescription } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { requireEvalSetSources } from './eval-set-sources.ts';
import { parseHostId, parseHostIds } from './host-selection.ts';
import { findSkillsByPathOrName, selectInstalledSkills } from './installed-selection.ts';
import type { EnvironmentOptions, ResolvedSkillSelectionOptions } from './options.ts';
import { assignProjectPath, locateProject } from './project-location.ts';
import { createSkillPredicate, type SkillFilter } from './skill-filter.ts';

/** The skills that the options select, as read from the user's files. */
export interface SkillSelection {
  /** The skills under test. */
  skills: Skill[];
  /** The selected skills that the host does not load. They have labels, but no entry. */
  unloadedSkills?: UnloadedSkill[];
  competitors: Skill[];
  fixtureDirectory?: string;
  /** Replaces the git state of the fixture with a fixed one, so that results agree between machines. */
  usesCleanTree?: boolean;
  /** The project whose settings apply. Without a repository or `--fixture`, its files are not copied. */
  project?: ProjectLocation;
  /** Set by `--installed`. */
  includesInstalled?: boolean;
  /** Set if `--installed` selected the fixture. It is then the user's project, even without a skill under test. */
  hasDefaultFixture?: boolean;
  notes: string[];
}

/** `hosts` has all hosts of the command, so that each measures the same skills of a project. */
interface SearchOptions {
  host?: string;
  hosts?: string[];
}

export const listSearchHosts = ({ host, hosts }: SearchOptions): SearchHosts => [
  parseHostId(host),
  ...parseHostIds(hosts),
];

/** A run has every selected skill, also one that the host would not find in the user's project. */
function describeForeignDirectory(skills: Skill[], host: HostId): string[] {
  const hostPaths = HOST_SKILL_DIRECTORIES[host];
  const foreignPaths = skills.flatMap(({ directory, directoryName, file, plugin }) => {
    const projectDirectory = plugin ? undefined : findProjectDirectory(file);
    if (!projectDirectory || hostPaths.some((path) => existsSync(join(projectDirectory, path, directoryName))))
      return [];
    return findProjectSkillDirectory(dirname(directory)) ?? [];
  });
  return [...new Set(foreignPaths)].map(
    (path) =>
      `${HOST_NAMES[host]} does not load skills from ${path}, so they are treated as if they were in ${hostPaths[0]}. Link or copy them there.`,
  );
}

function isSameSkill(a: Skill, b: Skill): boolean {
  const hasOtherPlugin = a.plugin && b.plugin && a.plugin.name !== b.plugin.name;
  return a.listedName === b.listedName || a.file === b.file || (a.directoryName === b.directoryName && !hasOtherPlugin);
}

/** `requirement` names what needs one skill, such as "suggest" or "--description". */
export function requireSingleSkill(skills: Skill[], skillPath: string, requirement: string): Skill {
  const [skill] = skills;
  if (skill && skills.length === 1) return skill;
  throw new UserError(
    `${skillPath} contains ${skills.length} skills, but ${requirement} requires exactly one. Pass its directory with --skill-path.`,
  );
}

/**
 * With `installed`, `skillPath` can be the name of a skill. The skills that `only` and `skip` exclude become siblings,
 * so the listing is unchanged. Throws if a selected skill is not loaded, unless `allowsUnloaded` is set and another one is.
 */
export function findTargetSkills(
  options: SkillFilter & SearchOptions & { skillPath: string; installed?: boolean; fixture?: string },
  { allowsUnloaded = false } = {},
): FoundSkills {
  const { skillPath, installed, fixture } = options;
  const collection = installed
    ? findSkillsByPathOrName(skillPath, fixture)
    : findCollection(skillPath, listSearchHosts(options));
  const { skills, siblings, unloadedSkills = [] } = collection;
  const isSelected = createSkillPredicate([...skills, ...unloadedSkills], options);
  const found = {
    ...collection,
    skills: skills.filter(isSelected),
    siblings: [...skills.filter((skill) => !isSelected(skill)), ...siblings],
    unloadedSkills: unloadedSkills.filter(isSelected),
  };
  return allowsUnloaded && found.skills.length > 0 ? found : requireLoadedSkills(found);
}

export function resolveSkillSelection(
  options: ResolvedSkillSelectionOptions & EnvironmentOptions & SearchOptions,
  { allowsUnloaded = false } = {},
): SkillSelection {
  const { skillPath, description, alone, fixture, installed } = options;
  const found = findTargetSkills(options, { allowsUnloaded: allowsUnloaded && description === undefined });
  const { unloadedSkills } = found;
  const [host] = listSearchHosts(options);
  const skills =
    description === undefined
      ? found.skills
      : [replaceDescription(requireSingleSkill(found.skills, skillPath, '--description'), description)];
  const namedCompetitors = (options.with ?? []).flatMap((path) => findSkills(path).skills);
  if (installed) return { ...selectInstalledSkills({ ...found, skills }, namedCompetitors, options), unloadedSkills };
  const addedSkills = [...namedCompetitors, ...(fixture && !alone ? findProjectSkills(fixture, host) : [])].filter(
    (other) => !skills.some((skill) => isSameSkill(other, skill)),
  );
  const competitorsByName = new Map(
    [...addedSkills, ...(alone ? [] : found.siblings)].map((skill) => [skill.listedName, skill]),
  );
  const repositoryDirectory = alone ? undefined : found.projectDirectory;
  const fixtureDirectory = fixture ? resolve(fixture) : repositoryDirectory;
  const project = locateProject(skills, fixtureDirectory);
  return {
    skills: skills.map((skill) => assignProjectPath(skill, project)),
    unloadedSkills,
    competitors: [...competitorsByName.values()].map((skill) => assignProjectPath(skill, project)),
    fixtureDirectory,
    project: alone && !fixture ? undefined : project,
    notes: [...(found.skipMessages ?? []), ...describeForeignDirectory(skills, host)],
  };
}

export function readQueries(
  { skills, unloadedSkills = [], competitors }: SkillSelection,
  options: ResolvedSkillSelectionOptions & InlineRowOptions,
): EvalSet & { files: string[] } {
  const labeledSkills = [...skills, ...unloadedSkills];
  const sources = requireEvalSetSources(labeledSkills, options);
  return {
    ...readEvalSets(sources, labeledSkills, competitors),
    files: [...new Set(sources.flatMap(({ file, rows }) => (rows ? [] : file)))],
  };
}
