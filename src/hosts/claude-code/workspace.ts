import type { EnvironmentSpec, FixtureSnapshot } from '../../runner/run-spec.ts';
import type { Skill } from '../../skills/skill.ts';
import { type Workspace, writeWorkspace } from '../shared/workspace.ts';
import { planEntries } from './entry-layout.ts';
import { findProjectInstructionFile } from './instruction-files.ts';

const CONVENTIONS = {
  inheritedPaths: ['.git', '.claude/skills', '.claude/commands', '.claude/agents'],
  findProjectInstructionFile,
};

export function createWorkspace(
  temporaryDirectory: string,
  skills: Skill[],
  fixture?: FixtureSnapshot,
  { installed, instructions }: Pick<EnvironmentSpec, 'installed' | 'instructions'> = {},
): Workspace {
  return writeWorkspace(temporaryDirectory, planEntries(skills, installed), CONVENTIONS, { fixture, instructions });
}
