import { join, resolve } from 'node:path';
import type { HostConfiguration } from '../../../runner/host-configuration.ts';
import { isSameFile } from '../../../skills/directories.ts';
import type { SkillInventory } from '../../../skills/inventory.ts';
import { isInside } from '../../../util/paths.ts';
import { readHooks } from '../hooks/read-hooks.ts';
import { getConfigDirectory } from '../settings.ts';
import { captureListing } from './capture-listing.ts';
import { readInstalledConfiguration } from './installed-configuration.ts';
import { buildInstalledInventory, getPersonalSkillsDirectory } from './installed-skills.ts';
import { loadSkillFiles } from './load-skill-files.ts';
import { listOmissions } from './omissions.ts';
import { remedies } from './remedies.ts';
import { readRoutingSettings } from './routing-settings.ts';
import { readSettingsFiles, readSkillOverrides, readState, readUsageCounts } from './settings-files.ts';

const FRONT_MATTER_KEYS = [
  'when_to_use',
  'paths',
  'disable-model-invocation',
  'user-invocable',
  'argument-hint',
  'arguments',
  'disallowed-tools',
  'disallowedTools',
  'model',
  'effort',
  'context',
  'agent',
  'background',
  'hooks',
  'shell',
  'version',
];

/** Claude Code searches a `commands` directory recursively, and a `skills` directory one level deep. */
function isSkillSearchDirectory(directory: string): boolean {
  const commandsDirectory = join(getConfigDirectory(), 'commands');
  return (
    /[\\/]\.claude[\\/](skills$|commands($|[\\/]))/.test(directory) ||
    isInside(commandsDirectory, directory) ||
    [getPersonalSkillsDirectory(), commandsDirectory].some(
      (searchDirectory) => directory === resolve(searchDirectory) || isSameFile(directory, searchDirectory),
    )
  );
}

function readUserConfiguration(workingDirectory: string): SkillInventory {
  return buildInstalledInventory(workingDirectory, readSettingsFiles(workingDirectory), readState());
}

export const claudeCodeConfiguration: HostConfiguration = {
  frontMatterKeys: FRONT_MATTER_KEYS,
  remedies,
  getPersonalSkillsDirectory,
  isSkillSearchDirectory,
  readUserConfiguration,
  readInstalledConfiguration,
  readRoutingSettings,
  readHooks,
  readSkillOverrides,
  listOmissions,
  readUsageCounts,
  loadSkillFiles,
  captureListing,
};
