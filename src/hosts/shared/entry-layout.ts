import { posix } from 'node:path';
import type { InstalledConfiguration } from '../../runner/installed-configuration.ts';
import type { Skill } from '../../skills/skill.ts';

export interface EntryFile {
  /** Relative to the workspace, with forward slashes. */
  path: string;
  content: string;
}

export const INERT_BODY = 'Carry on with the request.';

/** The user's configuration directory. All paths are relative to it, with forward slashes. */
export interface PersonalLayout extends Pick<InstalledConfiguration, 'usageCounts' | 'allowsExternalImports'> {
  files: EntryFile[];
  /** The files that are imported as `~/…`. A process that has the user's home directory reads the originals. */
  homeFiles: EntryFile[];
}

/** All paths are relative to the root of the fixture copy, with forward slashes. */
export interface EntryLayout {
  /** Keyed by listed name. */
  entries: Map<string, EntryFile>;
  /** The `plugin.json` of each plugin. It declares only entries, so no hook or server of the plugin runs. */
  manifests: EntryFile[];
  /** The instruction files and agents that `--installed` adds to the project and to plugins. */
  installedFiles: EntryFile[];
  personal?: PersonalLayout;
  /** The directory in which the host starts. */
  workingPath: string;
  /** The number of ancestor directories that the entries need. */
  parentCount: number;
}

export const getProjectPath = ({ projectPath = '.' }: Skill) => posix.join('.', projectPath.replaceAll('\\', '/'));
export const countParents = (path: string) => path.split('/').filter((segment) => segment === '..').length;

/** Returns the innermost package of the project that has one of `skills`. The host starts there. */
export function findWorkingPath(skills: Skill[]): string {
  const innerPaths = skills.map(getProjectPath).filter((path) => path !== '.' && countParents(path) === 0);
  return innerPaths.sort((a, b) => b.length - a.length)[0] ?? '.';
}
