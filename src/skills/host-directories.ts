import { basename, dirname } from 'node:path';
import type { HostId } from '../formats/hosts.ts';

/** The directories of a project from which each host loads skills. */
export const HOST_SKILL_DIRECTORIES: Record<HostId, string[]> = {
  'claude-code': ['.claude/skills'],
  codex: ['.agents/skills', '.codex/skills'],
  gemini: ['.agents/skills', '.gemini/skills'],
  opencode: ['.opencode/skills', '.agents/skills', '.claude/skills'],
  copilot: ['.github/skills', '.agents/skills', '.claude/skills'],
};

/** The hosts whose directories are searched. The first is the measured one. */
export type SearchHosts = readonly [HostId, ...HostId[]];

export const DEFAULT_SEARCH_HOSTS: SearchHosts = ['claude-code'];

export const PROJECT_SKILL_DIRECTORIES = [...new Set(Object.values(HOST_SKILL_DIRECTORIES).flat())];

/** Returns the member of `PROJECT_SKILL_DIRECTORIES` that `directory` ends with. */
export function findProjectSkillDirectory(directory: string): string | undefined {
  const path = `${basename(dirname(directory))}/${basename(directory)}`;
  return PROJECT_SKILL_DIRECTORIES.includes(path) ? path : undefined;
}
