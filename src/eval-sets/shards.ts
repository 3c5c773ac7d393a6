import type { EvalCase } from '../formats/eval-case.ts';
import { groupByCase } from '../formats/eval-case.ts';
import { UserError } from '../util/errors.ts';

export interface Shard {
  /** Starts at 1. */
  index: number;
  count: number;
}

/** Parses the value of `--shard`. */
export function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new UserError('--shard must be like 2/4, for the second of four shards.');
  return { index, count };
}

/** Assigns the cases to shards round-robin, and returns the rows of one shard. */
export function selectShard<Row extends EvalCase>(rows: Row[], { index, count }: Shard): Row[] {
  return groupByCase(rows)
    .filter((_, caseIndex) => caseIndex % count === index - 1)
    .flat();
}
