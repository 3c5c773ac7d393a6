import { groupByCase } from '../../formats/eval-case.ts';
import type { EvalResult } from '../../formats/evaluation.ts';
import { computeScores } from '../../statistics/scores.ts';
import { sumParallelUsage } from '../../statistics/usage.ts';
import { UserError } from '../../util/errors.ts';

export interface ResultFile<Result> {
  /** The path for error messages. */
  file: string;
  result: Result;
}

/** Validates that `files` are exactly the shards of one command, and sorts them by shard index. */
function sortShards(files: ResultFile<EvalResult>[]): [EvalResult, ...EvalResult[]] {
  const [first] = files;
  for (const { file, result } of files) {
    if (!result.shard) throw new UserError(`${file}: this is a complete result, not a shard, so it cannot be merged.`);
    if (result.shard.of !== first?.result.shard?.of)
      throw new UserError(
        `${file}: this shard is not from the same command as ${first?.file}. The skills, queries, model, settings and shard count must be equal.`,
      );
  }
  const shardCount = first?.result.shard?.count ?? 0;
  const filesByIndex = Map.groupBy(files, ({ result }) => result.shard?.index);
  const indexes = Array.from({ length: shardCount }, (_, index) => index + 1);
  const missingShards = indexes.filter((index) => !filesByIndex.has(index)).map((index) => `${index}/${shardCount}`);
  if (missingShards.length > 0)
    throw new UserError(
      `Missing from the merge: shard ${missingShards.join(', ')}. Pass the results of all ${shardCount} shards.`,
    );
  const duplicates = filesByIndex.values().find((group) => group.length > 1);
  if (duplicates)
    throw new UserError(
      `${duplicates.map(({ file }) => file).join(' and ')}: these are the same shard. Pass each once.`,
    );
  return indexes.flatMap((index) => filesByIndex.get(index)?.[0]?.result ?? []) as [EvalResult, ...EvalResult[]];
}

/** Merges shards into the result that one unsharded command would have produced. */
export function mergeEvaluations(files: ResultFile<EvalResult>[]): EvalResult {
  const shards = sortShards(files);
  const [{ shard: _shard, ...first }] = shards;
  // Interleaving the shards reverses their round-robin assignment.
  const casesByShard = shards.map(({ results }) => groupByCase(results));
  const results = (casesByShard[0] ?? []).flatMap((_, index) => casesByShard.flatMap((cases) => cases[index] ?? []));
  const models = new Set(shards.flatMap(({ stamp }) => stamp.model?.split(', ') ?? []));
  return {
    ...first,
    ...computeScores(first.skills, results),
    stamp: { ...first.stamp, model: [...models].sort().join(', ') || null },
    spend: sumParallelUsage(shards.map(({ spend }) => spend)),
    notes: [...new Set(shards.flatMap(({ notes }) => notes))],
    stopped: shards.find(({ stopped }) => stopped)?.stopped,
  };
}
