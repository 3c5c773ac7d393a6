import type { QualityCaseEngine } from '../../runner/quality-cases.ts';
import type { Session } from '../../session/session.ts';
import type { Skill } from '../../skills/skill.ts';
import type { GeneratedSkill } from './generate-skill.ts';
import type { ResolvedForgeOptions } from './options.ts';
import type { Requirement } from './requirement.ts';

/** What all attempts of one command share. */
export interface ForgeContext extends Omit<GeneratedSkill, 'draft'> {
  session: Session;
  engine: QualityCaseEngine;
  options: ResolvedForgeOptions;
  requirement: Requirement;
  competitors: Skill[];
  resultsDirectory: string;
}
