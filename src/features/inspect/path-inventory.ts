import { basename, dirname, join, resolve } from 'node:path';
import type { InspectFinding, Scope } from '../../formats/inspect.ts';
import {
  findSkillFile,
  getStats,
  isSameFile,
  listDirectoriesToRepositoryRoot,
  listProjectDirectories,
} from '../../skills/directories.ts';
import { createNoSkillsError } from '../../skills/discovery-errors.ts';
import { createProblem, parseErrorLocation } from '../../skills/findings.ts';
import {
  collectSiblings,
  findInstallations,
  findProjectDirectory,
  isClaudeSkillsDirectory,
} from '../../skills/installations.ts';
import type { SkillInventory } from '../../skills/inventory.ts';
import { MANIFEST_DIRECTORY } from '../../skills/manifests.ts';
import {
  createTooDeepProblem,
  findMisnamedSkillFiles,
  findMisplacedSkillFiles,
  findNestedSkillFiles,
} from '../../skills/misplaced-files.ts';
import type { SkillSource } from '../../skills/read-skill.ts';
import { isInside } from '../../util/paths.ts';

function getSearchDirectory(path: string): string {
  const directory = getStats(path)?.isDirectory() ? path : dirname(path);
  return basename(directory) === MANIFEST_DIRECTORY ? dirname(directory) : directory;
}

/** After an invalid manifest, it resolves each skill separately, so that only the skills of that manifest are lost. */
function findValidInstallations(path: string, searchDirectory: string) {
  const findings: InspectFinding[] = [];
  const tryFindInstallations = (skillPath: string) => {
    try {
      return findInstallations(skillPath);
    } catch (error) {
      const [location, cause] = parseErrorLocation(error);
      // Any other error means that the path itself is invalid.
      if (basename(dirname(location.file)) !== MANIFEST_DIRECTORY) throw error;
      findings.push(createProblem('unreadable', location, cause));
      return undefined;
    }
  };
  const installations =
    tryFindInstallations(path) ??
    findNestedSkillFiles(searchDirectory)
      .flatMap((file) => tryFindInstallations(file) ?? [])
      .filter(({ source }) => source.plugin || join(source.file, '../..') === searchDirectory);
  return { installations, findings };
}

/** Checks those directories in `searchDirectory` whose children are all expected to be skills. */
function checkSkillsDirectories(searchDirectory: string, sources: SkillSource[]): InspectFinding[] {
  const skillDirectories = sources.map(({ file }) => dirname(file));
  if (skillDirectories.includes(searchDirectory)) return [];
  const pluginDirectories = sources.flatMap(({ plugin }) => plugin?.directory ?? []);
  const listSkillsDirectories = (parents: string[]) =>
    parents.map((parent) => join(parent, 'skills')).filter((path) => isInside(searchDirectory, path) && getStats(path));
  const standardDirectories = listSkillsDirectories([join(searchDirectory, '.claude'), searchDirectory]);
  const isCollection = standardDirectories.length === 0 && !getStats(join(searchDirectory, MANIFEST_DIRECTORY));
  const rootDirectories = new Set([
    ...(isCollection ? [searchDirectory] : standardDirectories),
    ...listSkillsDirectories(pluginDirectories),
  ]);
  const loadedDirectories = new Set([...skillDirectories, ...pluginDirectories]);
  return [...rootDirectories].flatMap((rootDirectory) => findMisplacedSkillFiles(rootDirectory, loadedDirectories));
}

/** Reports a skill that is nested too deeply in the `skills` directory of a project or a plugin. */
function findDepthProblem({ file, plugin }: SkillSource): InspectFinding | undefined {
  const [, parent = '', ...ancestors] = listDirectoriesToRepositoryRoot(dirname(file));
  if (plugin || isClaudeSkillsDirectory(parent)) return undefined;
  const rootDirectory = ancestors.find(
    (path) =>
      isClaudeSkillsDirectory(path) || (basename(path) === 'skills' && getStats(join(path, '..', MANIFEST_DIRECTORY))),
  );
  return rootDirectory ? createTooDeepProblem(file, rootDirectory) : undefined;
}

function getScope({ file, plugin, command }: SkillSource, personalSkillsDirectory: string): Scope {
  if (plugin) return 'plugin';
  const parent = join(file, '../..');
  if (isSameFile(parent, personalSkillsDirectory)) return 'personal';
  return command || isClaudeSkillsDirectory(parent) ? 'project' : 'folder';
}

/** Returns the personal skill that has the name of a project skill, and therefore shadows it. */
function findShadowingSkill(source: SkillSource, personalSkillsDirectory: string): SkillSource[] {
  if (getScope(source, personalSkillsDirectory) !== 'project') return [];
  const file = findSkillFile(join(personalSkillsDirectory, basename(dirname(source.file))));
  return file ? [{ file }] : [];
}

/** Finds the skills at `skillPath`, their competitors, and the files there that the host will not load. */
export function buildPathInventory(skillPath: string, personalSkillsDirectory: string): SkillInventory {
  const path = resolve(skillPath);
  const searchDirectory = getSearchDirectory(path);
  const misnamedFiles = findSkillFile(searchDirectory) ? [] : findMisnamedSkillFiles(searchDirectory);
  if (searchDirectory !== path && misnamedFiles.some(({ file }) => resolve(file) === path))
    return { skillFiles: [], findings: misnamedFiles, notes: [] };

  const { installations, findings } = findValidInstallations(path, searchDirectory);
  const sources = installations.map(({ source }) => source);
  findings.push(
    ...sources.flatMap((source) => findDepthProblem(source) ?? []),
    ...(sources.length === 0 && misnamedFiles.length > 0
      ? misnamedFiles
      : checkSkillsDirectories(searchDirectory, sources)),
  );
  const loadedInstallations = installations.filter(({ source }) => !findDepthProblem(source));
  if (loadedInstallations.length === 0 && findings.length === 0) throw createNoSkillsError(path);

  const targets = loadedInstallations.map(({ source }) => source);
  const competitors = [
    ...collectSiblings(loadedInstallations),
    ...targets.flatMap((source) => findShadowingSkill(source, personalSkillsDirectory)),
  ];
  const [projectDirectory] = targets.flatMap(({ file }) => findProjectDirectory(file) ?? []);
  const projectDirectories = projectDirectory ? listProjectDirectories(projectDirectory) : [];
  const getProjectIndex = ({ file }: SkillSource) =>
    Math.max(0, projectDirectories.indexOf(findProjectDirectory(file) ?? ''));
  const createSkillFiles = (sources: SkillSource[], isTarget: boolean) =>
    sources.map((source) => ({
      source,
      scope: getScope(source, personalSkillsDirectory),
      projectIndex: getProjectIndex(source),
      isTarget,
    }));
  return {
    skillFiles: [...createSkillFiles(targets, true), ...createSkillFiles(competitors, false)],
    findings,
    notes: [],
  };
}

/** Returns the project of the first target with project scope. */
export function findTargetProject({ skillFiles }: SkillInventory): string | undefined {
  const target = skillFiles.find(({ scope, isTarget }) => isTarget && scope === 'project');
  return target && findProjectDirectory(target.source.file);
}
