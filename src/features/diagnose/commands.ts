// The command lines that a diagnosis offers. They keep the flags that select the model and the configuration.

import { findEvalSets } from '../../eval-sets/find-eval-sets.ts';
import { SESSION_OPTIONS } from '../../session/options.ts';
import type { ReplayOptions } from '../../session/replay-arguments.ts';
import { buildReplayArguments } from '../../session/replay-arguments.ts';
import type { Skill } from '../../skills/skill.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import type { ResolvedDiagnoseOptions } from './options.ts';

function listFlags(options: ReplayOptions): string[] {
  const isDefault = (name: 'claudePath' | 'seed') => options[name] === SESSION_OPTIONS[name].default;
  return buildReplayArguments({
    ...options,
    skillPath: undefined,
    ...(isDefault('claudePath') && { claudePath: undefined }),
    ...(isDefault('seed') && { seed: undefined }),
  });
}

const listEvalSetFlags = ({ evalSet = [] }: ResolvedDiagnoseOptions) => evalSet.flatMap((file) => ['--eval-set', file]);

export const getSkillPath = (skill: Skill) =>
  toDisplayPath(skill.file.endsWith('SKILL.md') ? skill.directory : skill.file);

export function formatDiagnoseCommand(options: ResolvedDiagnoseOptions): string {
  const input = options.query === undefined ? listEvalSetFlags(options) : ['--query', options.query];
  const flags = listFlags({ ...options, installed: undefined });
  return formatCommand('skill-trigger', 'diagnose', options.skillPath, ...input, ...flags);
}

export function hasEvalSet(skill: Skill, { evalSet = [] }: ResolvedDiagnoseOptions): boolean {
  return evalSet.length > 0 || findEvalSets(skill.directory, skill.plugin?.directory).length > 0;
}

/** `run-loop` needs an eval set, so `suggest` precedes it if the skill has none. */
export function formatRewriteCommands(skill: Skill, options: ResolvedDiagnoseOptions): string {
  const path = getSkillPath(skill);
  const { offline, claudePath, projectSettings } = options;
  const suggestArguments = ['suggest', path, ...listFlags({ offline, claudePath, projectSettings })];
  const loopArguments = ['run-loop', path, ...listEvalSetFlags(options), ...listFlags({ ...options, installed: true })];
  return [...(hasEvalSet(skill, options) ? [] : [suggestArguments]), loopArguments]
    .map((args) => formatCommand('skill-trigger', ...args))
    .join('\n');
}
