import { basename, resolve } from 'node:path';
import { isInside } from '../util/paths.ts';
import { findSkillFile, getStats, listCommands, listSkillFiles } from './directories.ts';
import { type MarketplaceEntry, type PluginManifest, readMarketplaceEntries, readPluginManifest } from './manifests.ts';
import type { SkillSource } from './read-skill.ts';
import type { Plugin } from './skill.ts';

export interface PluginContents {
  plugin: Plugin;
  skills: SkillSource[];
  commands: SkillSource[];
  /** Set if a manifest declares agents, which replace the default directory. */
  agentFiles?: string[];
}

/** Like Claude Code, it skips a path that does not exist or is outside the plugin. */
function resolveDeclaredPaths(pluginDirectory: string, declaredPaths: string | string[] = []): string[] {
  return [declaredPaths]
    .flat()
    .map((path) => resolve(pluginDirectory, path))
    .filter((path) => isInside(pluginDirectory, path) && getStats(path));
}

function resolveDeclaredDirectories(pluginDirectory: string, declaredPaths: PluginManifest['skills']): string[] {
  return resolveDeclaredPaths(pluginDirectory, declaredPaths).filter((path) => getStats(path)?.isDirectory());
}

/** `directory` is one skill, or a directory of skills. */
function listDeclaredSkills(directory: string): SkillSource[] {
  const file = findSkillFile(directory);
  return file ? [{ file, isDeclaredDirectly: true }] : listSkillFiles(directory).map((file) => ({ file }));
}

function listDeclaredCommands(
  pluginDirectory: string,
  declaration: NonNullable<PluginManifest['commands']>,
): SkillSource[] {
  if (typeof declaration === 'string' || Array.isArray(declaration))
    return resolveDeclaredPaths(pluginDirectory, declaration).flatMap((path) =>
      path.endsWith('.md') ? { file: path, command: basename(path, '.md') } : listCommands(path),
    );
  return Object.entries(declaration).flatMap(([command, { source, description }]) =>
    resolveDeclaredPaths(pluginDirectory, source).map((file) => ({ file, command, description })),
  );
}

/** Declared `skills` extend the default directory, and declared `commands` replace it. */
function listPluginContents(
  plugin: Plugin,
  manifests: PluginManifest[],
  includesDefaultSkills: boolean,
): PluginContents {
  const { directory } = plugin;
  const skillDirectories = [
    includesDefaultSkills ? 'skills' : undefined,
    ...manifests.map(({ skills }) => skills),
  ].flatMap((declaredPaths) => resolveDeclaredDirectories(directory, declaredPaths));
  const isSingleSkill =
    skillDirectories.length === 0 && manifests.every(({ skills }) => skills === undefined) && findSkillFile(directory);
  const skills = (isSingleSkill ? [directory] : skillDirectories).flatMap((skillDirectory, index) =>
    listDeclaredSkills(skillDirectory).map((source) => ({ ...source, ...(index > 0 && { declarationIndex: index }) })),
  );

  const declarations = manifests.flatMap(({ commands }) => (commands ? [commands] : []));
  const commands = (declarations.length > 0 ? declarations : ['commands']).flatMap((declaration) =>
    listDeclaredCommands(directory, declaration),
  );
  const agentPaths = manifests.flatMap(({ agents }) => agents ?? []);
  return {
    plugin,
    agentFiles: agentPaths.length > 0 ? resolveDeclaredPaths(directory, agentPaths) : undefined,
    skills: skills.map((source) => ({ ...source, plugin })),
    commands: commands.map((source) => ({ ...source, plugin })),
  };
}

/** Reads a marketplace's plugin from `directory`, which is its source or an installed copy. */
export function readMarketplacePlugin(
  entry: MarketplaceEntry,
  marketplaceDirectory: string,
  directory: string,
): PluginContents {
  const entryManifest = entry.parseManifest();
  const pluginManifest = readPluginManifest(directory);
  // Several plugins can share the marketplace's root directory. Each then contains only the skills that it declares.
  const hasOnlyDeclaredSkills =
    entry.sourceDirectory === marketplaceDirectory &&
    resolveDeclaredDirectories(directory, entryManifest.skills).length > 0;
  const manifests = pluginManifest ? [pluginManifest, entryManifest] : [entryManifest];
  return listPluginContents(
    { name: (pluginManifest ?? entryManifest).name, directory },
    manifests,
    !hasOnlyDeclaredSkills,
  );
}

/** Reads the plugins that the manifests in `directory` declare. `shouldRead` selects among those of a marketplace. */
export function readDeclaredPlugins(
  directory: string,
  shouldRead = (_pluginDirectory: string) => true,
): PluginContents[] {
  const entries = readMarketplaceEntries(directory);
  const plugins = entries.flatMap((entry) =>
    entry.sourceDirectory && shouldRead(entry.sourceDirectory)
      ? readMarketplacePlugin(entry, directory, entry.sourceDirectory)
      : [],
  );
  const isMarketplacePlugin = entries.some(({ sourceDirectory }) => sourceDirectory === directory);
  const manifest = isMarketplacePlugin ? undefined : readPluginManifest(directory);
  return manifest ? [listPluginContents({ name: manifest.name, directory }, [manifest], true), ...plugins] : plugins;
}
