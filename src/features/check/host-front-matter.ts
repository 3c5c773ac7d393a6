import type { BaselineRecord } from '../../formats/baseline.ts';
import type { HostAdapter } from '../../runner/host.ts';
import type { Skill } from '../../skills/skill.ts';
import { hashJson } from '../../util/hash.ts';
import { toDisplayPath } from '../../util/paths.ts';

/** Returns the skills that the rules of `adapter` predict to be dropped. Only a preflight is certain. */
function predictDrops(adapter: HostAdapter, skills: Skill[]) {
  return skills.flatMap((skill) => {
    const message = adapter.explainEntry?.(skill, undefined)?.message;
    return message ? { skill, message, hash: hashJson(message) } : [];
  });
}

export function hashPredictedDrops(adapter: HostAdapter, skills: Skill[]): BaselineRecord['predicted_drops'] {
  const entries = predictDrops(adapter, skills).map(({ skill, hash }) => [skill.listedName, hash]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Returns a problem for each drop that was not predicted for `record`. Its cause need not be a routing key. */
export function findNewDrops(adapter: HostAdapter, skills: Skill[], record: BaselineRecord): string[] {
  return predictDrops(adapter, skills)
    .filter(({ skill, hash }) => record.predicted_drops?.[skill.listedName] !== hash)
    .map(({ skill, message }) => `${toDisplayPath(skill.file)}: ${message} If it is listed, run check --update.`);
}
