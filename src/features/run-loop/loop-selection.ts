import type { SkillSelection } from '../../session/skill-selection.ts';
import { resolveSkillSelection } from '../../session/skill-selection.ts';
import { isSameFile } from '../../skills/directories.ts';
import type { Skill } from '../../skills/skill.ts';
import { compareText } from '../../util/collections.ts';
import { UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import type { ResolvedRunLoopOptions, RunLoopOptions } from './options.ts';
import { RUN_LOOP_OPTIONS } from './options.ts';

export function resolveLoopOptions(userOptions: RunLoopOptions): ResolvedRunLoopOptions {
  const skillPath = [userOptions.skillPath ?? RUN_LOOP_OPTIONS.skillPath.default].flat();
  if (skillPath.length === 0) throw new UserError('--skill-path must not be empty.');
  return resolveOptions(RUN_LOOP_OPTIONS, { ...userOptions, skillPath });
}

/** Selects the skills at all paths of `skillPath` as the skills under test of one listing. */
export function resolveLoopSelection(options: ResolvedRunLoopOptions): SkillSelection {
  const selections = options.skillPath.map((skillPath) => resolveSkillSelection({ ...options, skillPath }));
  const skillsByName = new Map<string, Skill>();
  for (const skill of selections.flatMap(({ skills }) => skills)) {
    const { file } = skillsByName.getOrInsert(skill.listedName, skill);
    if (!isSameFile(file, skill.file))
      throw new UserError(
        `${toDisplayPath(file)} and ${toDisplayPath(skill.file)}: both are listed as "${skill.listedName}". Pass only one of them.`,
      );
  }
  if (options.description !== undefined && skillsByName.size > 1)
    throw new UserError(`--description requires exactly one skill, but the paths contain ${skillsByName.size}.`);
  const fixtureDirectories = [...new Set(selections.flatMap(({ fixtureDirectory }) => fixtureDirectory ?? []))];
  if (fixtureDirectories.length > 1)
    throw new UserError(
      `The skills are in different projects: ${fixtureDirectories.map(toDisplayPath).join(' and ')}. Select one with --fixture, or none with --alone.`,
    );

  const skills = [...skillsByName.values()].sort((a, b) => compareText(a.listedName, b.listedName));
  for (const skill of selections.flatMap(({ competitors }) => competitors))
    skillsByName.getOrInsert(skill.listedName, skill);
  return {
    ...((selections.find(({ fixtureDirectory }) => fixtureDirectory) ?? selections[0]) as SkillSelection),
    skills,
    competitors: [...skillsByName.values()].slice(skills.length),
    notes: [...new Set(selections.flatMap(({ notes }) => notes))],
  };
}
