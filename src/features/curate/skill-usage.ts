import { usageStateSchema } from '../../formats/curate.ts';
import type { ScanSummary } from '../../formats/transcript-scan.ts';
import type { TranscriptTurn } from '../../runner/transcripts.ts';
import type { TranscriptOptions } from '../../session/options.ts';
import { openState } from '../../session/state.ts';
import { readNewTasks } from '../../session/transcript-scan.ts';
import { redactText } from '../../util/secrets.ts';

export const DAY_MS = 86_400_000;

/** Increment this when more events count as uses, so that transcripts before the watermark are read again. */
const USAGE_RULES_VERSION = 2;

type NumberSets = Map<string, Set<number>>;

/** The usage in all transcripts ever scanned, including deleted ones. A day is a count of UTC days since the epoch. */
export interface SkillUsage {
  /** A fork repeats a use with the same timestamp, so the use counts once. */
  useTimesBySkill: NumberSets;
  listedDaysBySkill: NumberSets;
  /** The days on which the model responded in each working directory. */
  activeDaysByDirectory: NumberSets;
}

const toNumberSets = (entries: [string, number[]][]): NumberSets =>
  new Map(entries.map(([key, values]) => [key, new Set(values)]));

const toEntries = (sets: NumberSets): [string, number[]][] => [...sets].map(([key, values]) => [key, [...values]]);

function addNumber(sets: NumberSets, key: string, value: number): void {
  sets.getOrInsertComputed(key, () => new Set()).add(value);
}

function recordTurn(usage: SkillUsage, turn: TranscriptTurn): void {
  for (const { skillName, timestamp } of turn.skillUses) addNumber(usage.useTimesBySkill, skillName, timestamp);
  if (turn.reply === undefined || turn.timestamp === 0) return;
  const day = Math.floor(turn.timestamp / DAY_MS);
  addNumber(usage.activeDaysByDirectory, turn.workingDirectory, day);
  for (const name of turn.listedNameByAlias.values()) addNumber(usage.listedDaysBySkill, name, day);
}

/** Any text that the user typed after a slash is recorded as a skill name, so a name can be a secret. */
function removeSecretNames(useTimesBySkill: NumberSets): void {
  for (const name of useTimesBySkill.keys()) if (redactText(name) !== name) useTimesBySkill.delete(name);
}

/** Adds the new turns of the transcripts to the stored usage, and saves it. */
export async function updateUsage(options: TranscriptOptions): Promise<{ usage: SkillUsage; summary: ScanSummary }> {
  const { state, saveState } = openState(options, 'usage', usageStateSchema);
  if (state.rules !== USAGE_RULES_VERSION) state.watermark = [];
  state.rules = USAGE_RULES_VERSION;
  const usage: SkillUsage = {
    useTimesBySkill: toNumberSets(state.uses),
    listedDaysBySkill: toNumberSets(state.offered),
    activeDaysByDirectory: toNumberSets(state.worked),
  };
  const summary = await readNewTasks(options, state, (task) => {
    for (const turn of task) recordTurn(usage, turn);
  });
  if (summary.changed > 0) {
    removeSecretNames(usage.useTimesBySkill);
    state.uses = toEntries(usage.useTimesBySkill);
    state.offered = toEntries(usage.listedDaysBySkill);
    state.worked = toEntries(usage.activeDaysByDirectory);
    saveState();
  }
  return { usage, summary };
}
