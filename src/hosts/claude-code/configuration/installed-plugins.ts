import { dirname, join } from 'node:path';
import { getStats } from '../../../skills/directories.ts';
import { readMarketplaceEntries } from '../../../skills/manifests.ts';
import type { PluginContents } from '../../../skills/plugins.ts';
import { readDeclaredPlugins, readMarketplacePlugin } from '../../../skills/plugins.ts';
import { isInside } from '../../../util/paths.ts';
import { getConfigDirectory, readSettings } from '../settings.ts';

/** A value in `known_marketplaces.json`. */
interface KnownMarketplace {
  source?: { source?: string };
  installLocation?: string;
}

/** A value in `installed_plugins.json`. */
interface InstalledCopy {
  installPath?: string;
  projectPath?: string;
}

export const getPluginsDirectory = () =>
  process.env.CLAUDE_CODE_PLUGIN_CACHE_DIR || join(getConfigDirectory(), 'plugins');

/** Prefers the copy that was installed for the working directory's project, then the user's. */
function findInstalledCopy(pluginsDirectory: string, id: string, workingDirectory: string): InstalledCopy | undefined {
  const { plugins } = readSettings(join(pluginsDirectory, 'installed_plugins.json'));
  const copies: InstalledCopy[] = [Object(plugins)[id] ?? []].flat();
  return (
    copies.find(({ projectPath }) => projectPath && isInside(projectPath, workingDirectory)) ??
    copies.find(({ projectPath }) => !projectPath) ??
    copies[0]
  );
}

/**
 * `id` has the form `name@marketplace`. Claude Code loads a plugin of a local marketplace from its source directory, and
 * any other plugin from its installed copy.
 */
export function locateInstalledPlugin(id: string, workingDirectory: string) {
  const pluginsDirectory = getPluginsDirectory();
  const [pluginName, marketplaceName = ''] = id.split('@');
  const marketplaces = readSettings(join(pluginsDirectory, 'known_marketplaces.json'));
  const marketplace = marketplaces[marketplaceName] as KnownMarketplace | undefined;
  const installPath = findInstalledCopy(pluginsDirectory, id, workingDirectory)?.installPath;

  const marketplaceDirectory = marketplace?.installLocation?.replace(/[\\/]\.claude-plugin[\\/]marketplace\.json$/, '');
  const entry =
    marketplaceDirectory && readMarketplaceEntries(marketplaceDirectory).find(({ name }) => name === pluginName);
  const isLocal = ['directory', 'file'].includes(marketplace?.source?.source ?? '');
  const sourceDirectory = entry ? entry.sourceDirectory : undefined;
  const directory = (isLocal ? [sourceDirectory, installPath] : [installPath, sourceDirectory]).find(
    (path) => path && getStats(path),
  );
  return { directory, entry, marketplaceDirectory };
}

export function readInstalledPlugin(id: string, workingDirectory: string): PluginContents[] {
  const { directory, entry, marketplaceDirectory } = locateInstalledPlugin(id, workingDirectory);
  if (!directory) return [];
  return entry && marketplaceDirectory
    ? [readMarketplacePlugin(entry, marketplaceDirectory, directory)]
    : readDeclaredPlugins(directory, () => false);
}

/** Reads a plugin that is a child of a `skills` directory. Its own SKILL.md is listed as a plain skill, so it is omitted. */
export function readSkillDirectoryPlugin(directory: string): PluginContents[] {
  return readDeclaredPlugins(directory, () => false).map((contents) => ({
    ...contents,
    skills: contents.skills.filter(({ file }) => dirname(file) !== directory),
  }));
}
