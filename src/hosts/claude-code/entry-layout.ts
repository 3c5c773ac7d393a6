import { basename, posix } from 'node:path';
import type { InstalledConfiguration, InstalledFile } from '../../runner/installed-configuration.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import type { Skill } from '../../skills/skill.ts';
import { compareText } from '../../util/collections.ts';
import {
  countParents,
  type EntryFile,
  type EntryLayout,
  findWorkingPath,
  getProjectPath,
  type PersonalLayout,
} from '../shared/entry-layout.ts';
import { getLoadPath, getLocalName, renderEntry } from './entry.ts';

const isCommand = ({ file }: Skill) => basename(file) !== SKILL_FILE;

/** A command file is listed like a skill, but it supports no second name and no `paths`, and it follows all skills. */
function needsDirectory(skill: Skill): boolean {
  const { name = skill.listedName, paths } = skill.routing;
  return skill.projectPath !== undefined || name !== skill.listedName || paths !== undefined;
}

/** The CLI lists a plugin's skills in the order of their declarations, so each declaration gets its own directory. */
function planPlugin(name: string, skills: Skill[], files: InstalledFile[], directory: string) {
  const getDeclaredPath = ({ declarationIndex = 0 }: Skill) => (declarationIndex > 0 ? `${declarationIndex}/` : '');
  const declaredPaths = skills
    .toSorted((a, b) => (a.declarationIndex ?? 0) - (b.declarationIndex ?? 0))
    .filter(getDeclaredPath)
    .map((skill) => `./${getDeclaredPath(skill)}skills`);
  const manifest = { name, ...(declaredPaths.length > 0 && { skills: [...new Set(declaredPaths)] }) };
  return {
    manifest: { path: `${directory}/.claude-plugin/plugin.json`, content: JSON.stringify(manifest) },
    files: files.map(({ path, content }) => ({ path: `${directory}/${path}`, content })),
    paths: skills.map((skill) => {
      const loadPath = getLoadPath({ ...skill, listedName: getLocalName(skill) }, !isCommand(skill));
      return [skill, `${directory}/${getDeclaredPath(skill)}${loadPath}`] as const;
    }),
  };
}

function listInstalledFiles(
  installed: InstalledConfiguration | undefined,
  scope: InstalledFile['scope'],
  pluginName?: string,
): InstalledFile[] {
  return (installed?.parts ?? [])
    .filter((part) => part.pluginName === pluginName)
    .flatMap((part) => [part, ...part.imports])
    .filter((file) => file.scope === scope);
}

const toEntryFile = ({ path, content }: EntryFile): EntryFile => ({ path, content });

function planPersonalDirectory(skills: Skill[], installed: InstalledConfiguration): PersonalLayout {
  const entries = skills.map((skill) => ({ path: getLoadPath(skill, !isCommand(skill)), content: renderEntry(skill) }));
  return {
    files: [...entries, ...listInstalledFiles(installed, 'personal').map(toEntryFile)],
    homeFiles: listInstalledFiles(installed, 'home').map(({ path, content }) => ({ path: `../${path}`, content })),
    usageCounts: installed.usageCounts,
    allowsExternalImports: installed.allowsExternalImports,
  };
}

/**
 * A project's or plugin's skill keeps its path and form, and with `installed` a personal skill does too. Any other skill
 * is a command file, if that lists it the same.
 */
export function planEntries(allSkills: Skill[], installed?: InstalledConfiguration): EntryLayout {
  const { personalSkills = [], skills = [] } = Object.groupBy(allSkills, ({ isPersonal }) =>
    installed && isPersonal ? 'personalSkills' : 'skills',
  );
  const projectFiles = listInstalledFiles(installed, 'project').map(toEntryFile);
  const projectPaths = skills.map(getProjectPath);
  const parentCount = Math.max(0, ...[...projectPaths, ...projectFiles.map(({ path }) => path)].map(countParents));
  const workingPath = installed?.workingPath ?? findWorkingPath(skills);

  const plainSkills = skills.filter(({ plugin }) => !plugin);
  const usesDirectories = !!installed || plainSkills.some((skill) => isCommand(skill) || needsDirectory(skill));
  const plainPaths = plainSkills.map((skill) => {
    const directory = skill.projectPath === undefined ? workingPath : getProjectPath(skill);
    return [skill, posix.join(directory, '.claude', getLoadPath(skill, usesDirectories && !isCommand(skill)))] as const;
  });

  // Plugins are outside the project, as installed ones are.
  const pluginsPath = `${'../'.repeat(parentCount + 1)}plugins`;
  const skillsByPlugin = Map.groupBy(skills, ({ plugin }) => plugin?.name);
  const getPluginIndex = (name: string) => installed?.pluginNames.indexOf(name) ?? -1;
  const plugins = [...new Set([...skillsByPlugin.keys(), ...(installed?.parts ?? []).map((part) => part.pluginName)])]
    .filter((name) => name !== undefined)
    .sort((a, b) => getPluginIndex(a) - getPluginIndex(b) || compareText(a, b))
    .map((name, index) => {
      const files = listInstalledFiles(installed, 'plugin', name);
      return planPlugin(name, skillsByPlugin.get(name) ?? [], files, `${pluginsPath}/${index}`);
    });
  const entries = [...plainPaths, ...plugins.flatMap(({ paths }) => paths)].map(
    ([skill, path]) => [skill.listedName, { path, content: renderEntry(skill) }] as const,
  );
  return {
    entries: new Map(entries),
    manifests: plugins.map(({ manifest }) => manifest),
    installedFiles: [...projectFiles, ...plugins.flatMap(({ files }) => files)],
    personal: installed && planPersonalDirectory(personalSkills, installed),
    workingPath,
    parentCount,
  };
}
