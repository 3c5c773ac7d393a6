import { resolve } from 'node:path';
import type { CuratedSkill } from '../../formats/curate.ts';
import type { InspectedSkill } from '../../formats/inspect.ts';
import type { SkillUsageCount } from '../../runner/host-configuration.ts';
import type { Skill } from '../../skills/skill.ts';
import { countCoveredDays, getLifecycle, getListedDays, selectAction } from './lifecycle.ts';
import type { SkillUsage } from './skill-usage.ts';

interface SkillHistory {
  usage: SkillUsage;
  /** The host's own counter, which includes conversations that left no transcript. */
  hostUsage?: SkillUsageCount;
  /** When `curate` last archived the skill, if it has. */
  archiveTime?: number;
}

/** Computes the usage figures of one skill, and selects its lifecycle action. */
export function assessSkill(
  { name, file, scope, characters, share }: InspectedSkill,
  skill: Skill,
  { usage, hostUsage, archiveTime = 0 }: SkillHistory,
): CuratedSkill {
  const { isAutoAuthored, creationTime, status } = getLifecycle(skill);
  const names = scope === 'plugin' ? [name] : [name, ...skill.aliases];
  const useTimes = names.flatMap((skillName) => [...(usage.useTimesBySkill.get(skillName) ?? [])]);
  const lastUsedTime = useTimes.reduce((latest, time) => Math.max(latest, time), hostUsage?.lastUsedTime ?? 0);
  const projectDirectory = scope === 'project' ? resolve(skill.directory, '../../..') : undefined;
  const listedDays = getListedDays(usage, name, projectDirectory);
  const countIdleDays = (startTime: number) =>
    countCoveredDays(listedDays, Math.max(lastUsedTime, creationTime, startTime), Date.now());
  const idleDays = countIdleDays(0);
  const wasUsed = lastUsedTime > 0;
  // The files of a plugin belong to its publisher.
  const isManaged = isAutoAuthored && scope !== 'plugin';
  return {
    ...{ name, file, scope, characters, share, auto: isAutoAuthored, status },
    uses: Math.max(useTimes.length, hostUsage?.useCount ?? 0),
    last_used: wasUsed ? new Date(lastUsedTime).toISOString() : null,
    idle_days: idleDays,
    action: isManaged
      ? selectAction({ status, wasUsed, idleDays, idleDaysSinceArchived: countIdleDays(archiveTime) })
      : null,
  };
}
