import { basename, dirname, join, resolve } from 'node:path';
import type { HostId } from '../formats/hosts.ts';
import { UserError } from '../util/errors.ts';
import { isInside, listAncestors, toDisplayPath } from '../util/paths.ts';
import { getHomeDirectory } from '../util/platform.ts';
import { findSimilarName } from '../util/text/suggest-name.ts';
import {
  findSkillFile,
  getStats,
  isRepository,
  isSameFile,
  isSkillFileInAnyCase,
  listChildren,
  listCommands,
  listDirectoriesToRepositoryRoot,
  listProjectDirectories,
  listSkillFiles,
  SKILL_FILE,
} from './directories.ts';
import { SKILL_PATH_HINT, WRONG_CASE_MESSAGE } from './discovery-errors.ts';
import {
  DEFAULT_SEARCH_HOSTS,
  findProjectSkillDirectory,
  HOST_SKILL_DIRECTORIES,
  PROJECT_SKILL_DIRECTORIES,
} from './host-directories.ts';
import { MANIFEST_DIRECTORY } from './manifests.ts';
import type { PluginContents } from './plugins.ts';
import { readDeclaredPlugins } from './plugins.ts';
import type { SkillSource } from './read-skill.ts';

/** A skill's file, and the files that are installed with it. */
export interface SkillInstallation {
  source: SkillSource;
  /** In order of precedence, including `source`. Skills that are installed together share one array. */
  siblings: SkillSource[];
}

export function isClaudeSkillsDirectory(directory: string): boolean {
  return basename(directory) === 'skills' && basename(dirname(directory)) === '.claude';
}

/** Lists the skills and then the commands that `host` loads from each of `projectDirectories`, which is their precedence. */
export function listProjectSources(projectDirectories: string[], host: HostId): SkillSource[] {
  const commandParents = host === 'claude-code' ? projectDirectories : [];
  return [
    ...projectDirectories
      .flatMap((directory) => HOST_SKILL_DIRECTORIES[host].flatMap((path) => listSkillFiles(join(directory, path))))
      .map((file) => ({ file })),
    ...commandParents.flatMap((directory) => listCommands(join(directory, '.claude/commands'))),
  ];
}

/** Only a directory named `skills` has siblings. The children of any other directory may be unrelated. */
function listSiblingSources(directory: string, host: HostId): SkillSource[] {
  const path = findProjectSkillDirectory(directory);
  const isLoadedByHost = HOST_SKILL_DIRECTORIES[host].includes(path ?? '');
  const ownFiles = basename(directory) === 'skills' && !isLoadedByHost ? listSkillFiles(directory) : [];
  const ownSources = ownFiles.map((file) => ({ file }));
  if (!path) return ownSources;
  const projectDirectory = join(directory, '../..');
  // Gemini CLI does not search the parents of its working directory.
  const parents = host === 'gemini' ? [] : listProjectDirectories(projectDirectory).slice(1);
  return [...listProjectSources([projectDirectory, ...parents], host), ...ownSources];
}

/** Concatenates the `siblings` arrays, and includes each shared array once. */
export function collectSiblings(installations: SkillInstallation[]): SkillSource[] {
  return [...new Set(installations.map(({ siblings }) => siblings))].flat();
}

/** Returns the directory whose `.claude`, `.agents` or the like contains the skill or command `file`, unless that is the home directory. */
export function findProjectDirectory(file: string): string | undefined {
  const isProjectSkill = basename(file) === SKILL_FILE && findProjectSkillDirectory(resolve(file, '../..'));
  const directory = isProjectSkill
    ? resolve(file, '../../../..')
    : /^(.*)[\\/]\.claude[\\/]commands[\\/].+$/.exec(resolve(file))?.[1];
  return directory && !isSameFile(directory, getHomeDirectory()) ? directory : undefined;
}

/** Returns the git repository that contains a project's skills directory, unless it also contains the home directory. */
export function findProjectRepository(skillsDirectory: string): string | undefined {
  if (!findProjectSkillDirectory(skillsDirectory)) return undefined;
  const directories = listDirectoriesToRepositoryRoot(join(skillsDirectory, '../..'));
  if (directories.some((directory) => isSameFile(directory, getHomeDirectory()))) return undefined;
  return directories.find(isRepository);
}

function createPluginInstallations({ skills, commands }: PluginContents): SkillInstallation[] {
  const siblings = [...commands, ...skills];
  return skills.map((source) => ({ source, siblings }));
}

/** Reads the manifests of `directory` and its ancestors, outermost first, because a marketplace can extend a plugin. */
function findAncestorInstallations(
  directory: string,
  shouldRead: (pluginDirectory: string) => boolean,
): SkillInstallation[] {
  return listDirectoriesToRepositoryRoot(directory)
    .reverse()
    .flatMap((ancestor) => readDeclaredPlugins(ancestor, shouldRead))
    .flatMap(createPluginInstallations);
}

/** Finds the skills of each of `children` that is a plugin or a marketplace, or that an ancestor declares as a plugin. */
function findPluginInstallations(parent: string, children: string[]): SkillInstallation[] {
  // The manifests of an ancestor do not apply to a nested repository.
  const nonRepositories = children.filter((child) => !isRepository(child));
  const declaredByAncestors =
    nonRepositories.length > 0
      ? findAncestorInstallations(parent, (directory) => nonRepositories.includes(directory))
      : [];
  return [
    ...declaredByAncestors.filter(({ source }) => children.includes(source.plugin?.directory ?? '')),
    ...children.flatMap((child) => readDeclaredPlugins(child)).flatMap(createPluginInstallations),
  ];
}

/** Each of `files` is the SKILL.md of a direct child of `parent`. */
function resolveInstallations(parent: string, host: HostId, files = listSkillFiles(parent)): SkillInstallation[] {
  if (files.length === 0) return [];
  // A skill's directory can be a plugin, but under `.claude/skills` it is listed as a plain skill.
  const possiblePlugins = isClaudeSkillsDirectory(parent) ? [] : files.map((file) => dirname(file));
  const pluginInstallations = [
    ...findPluginInstallations(parent, possiblePlugins),
    ...findAncestorInstallations(parent, (directory) => isInside(directory, parent)),
  ];
  const siblings = listSiblingSources(parent, host);
  return files.map(
    (file) => pluginInstallations.find(({ source }) => source.file === file) ?? { source: { file }, siblings },
  );
}

/** Returns the skills in `paths` of a project. Of the copies that a skill has for several hosts, only the first is included. */
function resolveProjectInstallations(directory: string, paths: string[], host: HostId): SkillInstallation[] {
  const installationsByName = new Map<string, SkillInstallation>();
  for (const installation of paths.flatMap((path) => resolveInstallations(join(directory, path), host)))
    installationsByName.getOrInsert(basename(dirname(installation.source.file)), installation);
  return [...installationsByName.values()];
}

/** Tries `directory` as a plugin or marketplace, as a skill, as a project, and then as a directory of skills or plugins. */
function findDirectoryInstallations(directory: string, hosts = DEFAULT_SEARCH_HOSTS): SkillInstallation[] {
  const [host] = hosts;
  const parent = dirname(directory);
  const skillFile = findSkillFile(directory);
  if (skillFile && isClaudeSkillsDirectory(parent)) return resolveInstallations(parent, host, [skillFile]);
  const pluginInstallations = findPluginInstallations(parent, [directory]);
  if (pluginInstallations.length > 0) return pluginInstallations;
  if (skillFile) return resolveInstallations(parent, host, [skillFile]);
  const projectInstallations = [
    ...resolveProjectInstallations(
      directory,
      hosts.flatMap((id) => HOST_SKILL_DIRECTORIES[id]),
      host,
    ),
    ...resolveInstallations(join(directory, 'skills'), host),
  ];
  if (projectInstallations.length > 0) return [...projectInstallations, ...resolveInstallations(directory, host)];
  const otherChildren = listChildren(directory).filter(
    (child) => getStats(child)?.isDirectory() && !findSkillFile(child),
  );
  const childInstallations = [
    ...resolveInstallations(directory, host),
    ...findPluginInstallations(directory, otherChildren),
  ];
  if (childInstallations.length > 0) return childInstallations;
  return resolveProjectInstallations(directory, PROJECT_SKILL_DIRECTORIES, host);
}

/** Searches the nearest existing ancestor of `missingPath`, and the working directory, for a skill with a similar name. */
function suggestSkillPath(missingPath: string): string | undefined {
  const path = isSkillFileInAnyCase(missingPath) ? dirname(missingPath) : missingPath;
  const ancestor = listAncestors(path).find((directory) => getStats(directory)?.isDirectory());
  try {
    const directories = [...new Set([ancestor ?? process.cwd(), process.cwd()])]
      .flatMap((directory) => findDirectoryInstallations(directory))
      .map(({ source }) => dirname(source.file));
    const name = findSimilarName(
      basename(path).replace(/^.*:/, ''),
      directories.map((directory) => basename(directory)),
    );
    const match = directories.find((directory) => basename(directory) === name);
    return match && `Did you mean ${toDisplayPath(match)}?`;
  } catch (error) {
    // An invalid manifest must not replace the error about `missingPath`.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Locates the skills at an absolute path. Reads manifests, but no skill. */
export function findInstallations(path: string, hosts = DEFAULT_SEARCH_HOSTS): SkillInstallation[] {
  const stats = getStats(path);
  if (!stats) throw new UserError(`${path}: no such file or directory. ${suggestSkillPath(path) ?? SKILL_PATH_HINT}`);
  if (basename(path) === MANIFEST_DIRECTORY) return findDirectoryInstallations(dirname(path), hosts);
  if (stats.isDirectory()) return findDirectoryInstallations(path, hosts);
  if (basename(dirname(path)) === MANIFEST_DIRECTORY) return findInstallations(dirname(path), hosts);
  if (!isSkillFileInAnyCase(path)) throw new UserError(`${path}: this is not a SKILL.md. ${SKILL_PATH_HINT}`);
  const file = findSkillFile(dirname(path));
  if (!file) throw new UserError(`${path}: ${WRONG_CASE_MESSAGE}`);
  return resolveInstallations(join(file, '../..'), hosts[0], [file]);
}
