import type { OptionTable } from '../util/options.ts';
import { formatArguments } from '../util/options.ts';
import type { EnvironmentOptions, HostOptions, SessionOptions, SkillSelectionOptions } from './options.ts';
import { ENVIRONMENT_OPTIONS, HOST_OPTIONS, SESSION_OPTIONS, SKILL_SELECTION_OPTIONS } from './options.ts';

export type ReplayOptions = SkillSelectionOptions &
  EnvironmentOptions &
  HostOptions &
  Omit<SessionOptions, 'onProgress'>;

/** Returns the flags with which `run-eval` reproduces the listing and the model of `options`. */
export function buildReplayArguments(options: ReplayOptions): string[] {
  const table: OptionTable = {
    ...SKILL_SELECTION_OPTIONS,
    ...ENVIRONMENT_OPTIONS,
    ...HOST_OPTIONS,
    ...SESSION_OPTIONS,
  };
  return formatArguments(Object.fromEntries(Object.entries(table).filter(([, { replayed }]) => replayed)), options);
}
