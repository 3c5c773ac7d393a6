import type { ProjectLocation } from '../runner/project-location.ts';
import { findProjectDirectory } from '../skills/installations.ts';
import type { Skill } from '../skills/skill.ts';
import { isInside, toRelativePath } from '../util/paths.ts';

const getProjectDirectory = ({ plugin, file }: Skill) => (plugin ? undefined : findProjectDirectory(file));

/** The host starts in the project of `targetSkills`, unless that is outside `fixtureDirectory`. */
export function locateProject(targetSkills: Skill[], fixtureDirectory?: string): ProjectLocation | undefined {
  const [directory] = targetSkills.flatMap((skill) => getProjectDirectory(skill) ?? []);
  const rootDirectory = fixtureDirectory ?? directory;
  if (!rootDirectory) return undefined;
  return {
    rootDirectory,
    workingDirectory: directory && isInside(rootDirectory, directory) ? directory : rootDirectory,
  };
}

/** Sets `projectPath` for a skill that the host loads from the working directory of `project`, or from an ancestor. */
export function assignProjectPath(skill: Skill, project: ProjectLocation | undefined): Skill {
  const directory = getProjectDirectory(skill);
  if (!project || !directory || !isInside(directory, project.workingDirectory)) return skill;
  return { ...skill, projectPath: toRelativePath(project.rootDirectory, directory) || '.' };
}
