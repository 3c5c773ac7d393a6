import type { InspectFinding } from '../../../formats/inspect.ts';
import { deduplicateByFile } from '../../../skills/directories.ts';
import { createProblem, parseErrorLocation } from '../../../skills/findings.ts';
import type { LoadedSkill, LoadResult, SkillFile } from '../../../skills/inventory.ts';
import { readSkillSource } from '../../../skills/read-skill.ts';
import { getLoadPath } from '../entry.ts';

/** A skill precedes a command, except in a plugin. Otherwise a personal file is first, then the nearest project's. */
function getPrecedenceKey({ source, scope, projectIndex }: SkillFile): number {
  if (scope === 'plugin') return source.command ? 4000 : 5000;
  return (source.command ? 2000 : 0) + (scope === 'personal' ? 0 : 1 + projectIndex);
}

export function loadSkillFiles(skillFiles: SkillFile[]): LoadResult {
  const skills: LoadedSkill[] = [];
  const findings: InspectFinding[] = [];
  for (const skillFile of deduplicateByFile(skillFiles, ({ source }) => source.file)) {
    try {
      const skill = readSkillSource(skillFile.source);
      // This throws for a name that cannot be a path in the snapshot.
      getLoadPath(skill, true);
      skills.push({ ...skillFile, skill });
    } catch (error) {
      const [location, cause] = parseErrorLocation(error, skillFile.source.file);
      if (skillFile.isTarget) findings.push(createProblem('unreadable', location, cause));
    }
  }
  return { skills: skills.sort((a, b) => getPrecedenceKey(a) - getPrecedenceKey(b)), findings };
}
