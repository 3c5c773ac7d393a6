import { dirname, join } from 'node:path';
import type { InspectFinding, Scope } from '../../../formats/inspect.ts';
import {
  getStats,
  listChildren,
  listCommands,
  listProjectDirectories,
  listSkillFiles,
} from '../../../skills/directories.ts';
import { createProblem, parseErrorLocation } from '../../../skills/findings.ts';
import type { SkillFile, SkillInventory } from '../../../skills/inventory.ts';
import { findMisplacedSkillFiles } from '../../../skills/misplaced-files.ts';
import type { PluginContents } from '../../../skills/plugins.ts';
import type { SkillSource } from '../../../skills/read-skill.ts';
import { getConfigDirectory } from '../settings.ts';
import { readInstalledPlugin, readSkillDirectoryPlugin } from './installed-plugins.ts';
import { type ClaudeState, isTrustedDirectory, mergeSetting, type SettingsFile } from './settings-files.ts';

export function getPersonalSkillsDirectory(): string {
  return join(getConfigDirectory(), 'skills');
}

function createSkillFiles(sources: SkillSource[], scope: Scope, projectIndex = 0): SkillFile[] {
  return sources.map((source) => ({ source, scope, projectIndex, isTarget: !source.command }));
}

/** Returns the `.claude` directories, nearest first. */
function listProjectConfigDirectories(workingDirectory: string): string[] {
  return listProjectDirectories(workingDirectory)
    .map((directory) => join(directory, '.claude'))
    .filter(getStats);
}

function listSkillsAndCommands(configDirectory: string): SkillSource[] {
  return [
    ...listSkillFiles(join(configDirectory, 'skills')).map((file) => ({ file })),
    ...listCommands(join(configDirectory, 'commands')),
  ];
}

/** A plugin with an invalid manifest becomes a finding, and does not affect the other plugins. */
export function listEnabledPlugins(workingDirectory: string, settingsFiles: SettingsFile[], state: ClaudeState) {
  const findings: InspectFinding[] = [];
  const notes: string[] = [];
  const tryReadPlugins = (readPlugins: () => PluginContents[]) => {
    try {
      return readPlugins();
    } catch (error) {
      findings.push(createProblem('unreadable', ...parseErrorLocation(error)));
      return undefined;
    }
  };

  const enabledPlugins = mergeSetting(settingsFiles, 'enabledPlugins');
  const marketplacePlugins = Object.keys(enabledPlugins)
    .filter((id) => enabledPlugins[id] && !/@(builtin|skills-dir|inline)$/.test(id))
    .flatMap((id) => {
      const plugins = tryReadPlugins(() => readInstalledPlugin(id, workingDirectory));
      if (plugins?.length === 0) notes.push(`The plugin ${id} is enabled, but its files are not on this machine.`);
      return plugins ?? [];
    });

  const isTrusted = isTrustedDirectory(workingDirectory, state);
  const skillsDirectories = [
    getPersonalSkillsDirectory(),
    ...(isTrusted ? [join(workingDirectory, '.claude/skills')] : []),
  ];
  const skillDirectoryPlugins = skillsDirectories
    .flatMap(listChildren)
    .flatMap((directory) => tryReadPlugins(() => readSkillDirectoryPlugin(directory)) ?? [])
    .filter(({ plugin }) => enabledPlugins[`${plugin.name}@skills-dir`] !== false);
  return { plugins: [...marketplacePlugins, ...skillDirectoryPlugins], findings, notes };
}

/** Finds every skill and command that Claude Code loads when it is started in `workingDirectory`. */
export function buildInstalledInventory(
  workingDirectory: string,
  settingsFiles: SettingsFile[],
  state: ClaudeState,
): SkillInventory {
  const { plugins, findings, notes } = listEnabledPlugins(workingDirectory, settingsFiles, state);
  const projectConfigDirectories = listProjectConfigDirectories(workingDirectory);
  const skillFiles = [
    ...createSkillFiles(listSkillsAndCommands(getConfigDirectory()), 'personal'),
    ...projectConfigDirectories.flatMap((directory, index) =>
      createSkillFiles(listSkillsAndCommands(directory), 'project', index),
    ),
    ...plugins.flatMap(({ skills, commands }) => createSkillFiles([...commands, ...skills], 'plugin')),
  ];
  const pluginDirectories = new Set(skillFiles.flatMap(({ source }) => source.plugin?.directory ?? []));
  const loadedDirectories = pluginDirectories.union(new Set(skillFiles.map(({ source }) => dirname(source.file))));
  const misplacedFiles = [getConfigDirectory(), ...projectConfigDirectories, ...pluginDirectories].flatMap(
    (directory) => findMisplacedSkillFiles(join(directory, 'skills'), loadedDirectories),
  );
  return { skillFiles, findings: [...findings, ...misplacedFiles], notes };
}
