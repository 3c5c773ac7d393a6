/** In published transcripts, these limits keep every hit that occurs before an edit. */
const POSITIVE_MAX_TURNS = 15;
export const MAX_MESSAGE_LENGTH = 2000;
/** Most negatives run until their limit, so it determines most of the cost. */
const NEGATIVE_MAX_TURNS = 4;
const FULL_RUN_MAX_TURNS = 50;

export interface StoppingRules {
  /** The turn limit of a positive label, and therefore of the host process. */
  maxTurns: number;
  negativeMaxTurns: number;
  /** Disables the misses for a long message and for a write. */
  fullRun: boolean;
}

/** An explicit `maxTurns` applies to both classes of label. */
export function resolveStoppingRules({
  maxTurns,
  fullRun = false,
}: {
  maxTurns?: number;
  fullRun?: boolean;
}): StoppingRules {
  const sharedLimit = maxTurns ?? (fullRun ? FULL_RUN_MAX_TURNS : undefined);
  return { maxTurns: sharedLimit ?? POSITIVE_MAX_TURNS, negativeMaxTurns: sharedLimit ?? NEGATIVE_MAX_TURNS, fullRun };
}

/** Returns the `--max-turns` that reproduces stored limits, or undefined if they were the defaults of their release. */
export function getExplicitMaxTurns({
  max_turns,
  negative_max_turns,
}: {
  max_turns: number;
  negative_max_turns?: number;
}): number | undefined {
  // Release 0.1.0 stored one limit, whose default was 4.
  if (negative_max_turns === undefined) return max_turns === NEGATIVE_MAX_TURNS ? undefined : max_turns;
  return max_turns === negative_max_turns ? max_turns : undefined;
}
