import type { HostConfiguration } from '../../runner/host-configuration.ts';
import { listInstalledSkills } from '../../runner/host-configuration.ts';
import type { Session } from '../../session/session.ts';
import { getStats } from '../../skills/directories.ts';
import type { Skill } from '../../skills/skill.ts';
import type { ResolvedHarvestSkillsOptions } from './options.ts';

/** What the steps of `harvest skills` that use a model share. */
export interface HarvestContext {
  session: Session;
  configuration: HostConfiguration;
  options: ResolvedHarvestSkillsOptions;
  /** The absolute path of `--drafts-dir`, or its default. */
  draftsDirectory: string;
}

/** Returns the skills that the host loads in a task's directory, or in the current directory if that no longer exists. */
export function listCompetitors(
  { configuration }: HarvestContext,
  taskDirectory: string,
  additionalSkills: Skill[] = [],
): Skill[] {
  const workingDirectory = getStats(taskDirectory)?.isDirectory() ? taskDirectory : process.cwd();
  return listInstalledSkills(configuration, workingDirectory, additionalSkills);
}
