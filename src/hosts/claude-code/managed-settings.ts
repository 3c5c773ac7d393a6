import { existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { mergeSettings } from './configuration/routing-settings.ts';
import { getConfigDirectory, readSettings, type Settings } from './settings.ts';

function getManagedDirectory(platform: NodeJS.Platform = process.platform): string {
  if (platform === 'win32') return 'C:\\Program Files\\ClaudeCode';
  return platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
}

/**
 * Reads the managed settings that are stored in files: the system's, and with `env` also the CLI's copy of the
 * server-managed settings. Only a process knows those of an MDM profile: see `Connection.managedSettings`.
 */
export function readManagedSettings(env?: NodeJS.ProcessEnv): Settings {
  const directory = getManagedDirectory();
  const dropInFiles = globSync('managed-settings.d/*.json', { cwd: directory }).sort();
  return [
    ...['managed-settings.json', ...dropInFiles].map((path) => join(directory, path)),
    ...(env ? [join(getConfigDirectory(env), 'remote-settings.json')] : []),
  ]
    .map((file) => readSettings(file))
    .reduce(mergeSettings, {});
}

/** Returns undefined if there is no `managed-mcp.json`. */
export function listManagedMcpServers(): string[] | undefined {
  const file = join(getManagedDirectory(), 'managed-mcp.json');
  return existsSync(file) ? Object.keys(readSettings(file).mcpServers ?? {}) : undefined;
}

/** Returns undefined if no managed hook runs. */
export function listManagedHookEvents({ hooks, disableAllHooks }: Settings): string[] | undefined {
  const events = Object.entries(hooks ?? {}).flatMap(([event, matchers]) => (matchers?.length > 0 ? event : []));
  return events.length > 0 && disableAllHooks !== true ? events : undefined;
}
