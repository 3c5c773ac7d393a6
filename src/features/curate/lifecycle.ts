import type { LifecycleAction } from '../../formats/curate.ts';
import type { Skill } from '../../skills/skill.ts';
import { isInside } from '../../util/paths.ts';
import { DAY_MS, type SkillUsage } from './skill-usage.ts';

const STALE_AFTER_DAYS = 30;
const ARCHIVE_AFTER_DAYS = 90;
/** A gap of up to this many days between two conversations counts as covered, so that weekends count and vacations do not. */
const MAX_GAP_DAYS = 3;

/** Reads the lifecycle keys of a skill from `metadata`, or else from the top level of its front matter. */
export function getLifecycle({ frontMatter }: Skill) {
  const metadata: Record<string, unknown> = Object(frontMatter.metadata);
  const authors = [metadata.author, frontMatter.author].filter((author) => author !== undefined);
  const status = metadata.status ?? frontMatter.status;
  const isNested = (status === undefined ? metadata.author : metadata.status) !== undefined;
  return {
    isAutoAuthored: authors.length > 0 && authors.every((author) => author === 'auto'),
    creationTime: Date.parse(String(metadata.created ?? frontMatter.created)) || 0,
    status: status === undefined ? null : String(status),
    statusKeyPath: isNested ? ['metadata', 'status'] : ['status'],
  };
}

/** Returns the sorted days on which a skill was listed. With `projectDirectory`, only days with activity there count. */
export function getListedDays(usage: SkillUsage, skillName: string, projectDirectory?: string): number[] {
  let listedDays = usage.listedDaysBySkill.get(skillName) ?? new Set<number>();
  if (projectDirectory) {
    const activeDays = [...usage.activeDaysByDirectory].flatMap(([directory, days]) =>
      isInside(projectDirectory, directory) ? [...days] : [],
    );
    listedDays = listedDays.intersection(new Set(activeDays));
  }
  return [...listedDays].sort((a, b) => a - b);
}

/** Counts the days after `startTime` and up to `endTime` that are in the sorted `days`, or in a short gap between them. */
export function countCoveredDays(days: number[], startTime: number, endTime: number): number {
  const startDay = Math.floor(startTime / DAY_MS);
  return days.reduce((count, day, index) => {
    const previousDay = days[index - 1] ?? Number.NEGATIVE_INFINITY;
    const coveredAfter = day - previousDay <= MAX_GAP_DAYS + 1 ? previousDay : day - 1;
    return day * DAY_MS > endTime ? count : count + Math.max(0, day - Math.max(coveredAfter, startDay));
  }, 0);
}

interface LifecycleInput {
  status: string | null;
  wasUsed: boolean;
  idleDays: number;
  /** Less than `idleDays` for a skill that the user has restored from the archive. */
  idleDaysSinceArchived: number;
}

/** A status other than `active` and `stale`, such as `pinned`, exempts a skill from every action. */
export function selectAction(input: LifecycleInput): LifecycleAction | null {
  const { status, wasUsed, idleDays, idleDaysSinceArchived } = input;
  if (![null, 'active', 'stale'].includes(status)) return null;
  if (idleDaysSinceArchived >= ARCHIVE_AFTER_DAYS) return 'archive';
  if (status === 'stale') return wasUsed && idleDays < STALE_AFTER_DAYS ? 'active' : null;
  return idleDaysSinceArchived >= STALE_AFTER_DAYS ? 'stale' : null;
}
