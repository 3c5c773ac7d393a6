import type { SavedResult, ShardableResult } from '../../formats/select.ts';
import { isShardableResult, listEvaluations } from '../../formats/select.ts';
import type { SkippedResult } from '../../formats/trends.ts';
import { findResults } from '../../results/find-results.ts';
import { readResult } from '../../results/read-result.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import type { Measurement } from './measurements.ts';
import { listMeasurements } from './measurements.ts';
import type { ResultFile } from './merge-evaluations.ts';

/** What is kept of a whole result, so that memory does not grow with the runs of all files. */
export interface WholeResult {
  file: string;
  measurements: Measurement[] | SkippedResult;
}

export interface ResultHistory {
  /** By `getResultId`. */
  wholeResults: Map<string, WholeResult>;
  shards: ResultFile<ShardableResult>[];
  unreadableFiles: SkippedResult[];
}

/** Equal for a result and the copy that `report` saves of it, and for a first shard and the merged result. */
export function getResultId(result: SavedResult): string {
  const evaluations = isShardableResult(result) ? listEvaluations(result) : [];
  if (evaluations.length === 0) return hashJson(result);
  return hashJson(
    evaluations.map(({ skills, stamp }) => [
      result.format,
      stamp.date,
      stamp.host,
      stamp.requested_model,
      skills[0]?.name,
    ]),
  );
}

/** If a skill is no longer listed, `check` makes no runs, so nothing shows whether its result is a shard. */
function canBeShard(result: SavedResult): result is ShardableResult {
  if (!isShardableResult(result)) return false;
  const [evaluation] = listEvaluations(result);
  return evaluation ? evaluation.shard !== undefined : 'mode' in result && result.mode === 'check';
}

/** A file that `paths` names must be a result. One that was found in a directory is listed in `unreadableFiles`. */
export function readResultHistory(paths: string[]): ResultHistory {
  const history: ResultHistory = { wholeResults: new Map(), shards: [], unreadableFiles: [] };
  for (const file of paths.flatMap((path) => findResults(path))) {
    try {
      const result = readResult(file);
      if (canBeShard(result)) history.shards.push({ file, result });
      else
        history.wholeResults.getOrInsertComputed(getResultId(result), () => ({
          file,
          measurements: listMeasurements(file, result),
        }));
    } catch (error) {
      if (!(error instanceof UserError) || paths.includes(file)) throw error;
      history.unreadableFiles.push({ file, kind: 'unreadable', reason: error.message });
    }
  }
  return history;
}
