import type { InspectFinding, Scope } from '../formats/inspect.ts';
import type { SkillSource } from './read-skill.ts';
import type { Skill } from './skill.ts';

/** A skill or command file that competes for an entry in the listing, before it is parsed. */
export interface SkillFile {
  source: SkillSource;
  scope: Scope;
  /** 0 for the project directory nearest to the working directory, 1 for the next, and 0 in any other scope. */
  projectIndex: number;
  /** False for a file that is loaded only as a competitor. Findings are reported for targets. */
  isTarget: boolean;
}

export interface LoadedSkill extends SkillFile {
  skill: Skill;
}

export interface LoadResult {
  /** Sorted by precedence: of several with the same listed name, the host lists the first. */
  skills: LoadedSkill[];
  findings: InspectFinding[];
}

/** The result of a search of the file system. `findings` describe the files that the host will not load. */
export interface SkillInventory {
  skillFiles: SkillFile[];
  findings: InspectFinding[];
  notes: string[];
}
