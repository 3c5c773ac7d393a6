import { addAbortSignal } from 'node:stream';
import type { SavedResult, ShardableResult } from '../../formats/select.ts';
import { isShardableResult, listEvaluations } from '../../formats/select.ts';
import type { Trends } from '../../formats/trends.ts';
import { readResult, readResultStream } from '../../results/read-result.ts';
import { UserError } from '../../util/errors.ts';
import { mergeResults } from './merge-results.ts';
import type { ResultHistory } from './result-history.ts';
import { getResultId, readResultHistory } from './result-history.ts';
import { computeTrends } from './trends.ts';

const STDIN_PATH = '-';

export type ReportContent =
  | { type: 'single'; result: SavedResult; notes: string[] }
  | { type: 'merged'; result: ShardableResult }
  | { type: 'trends'; result: Trends };

/** The results of skill-trigger keep their skill's name, because their rows refer to it. */
function applySkillName(result: SavedResult, skillName: string | undefined): SavedResult {
  const isFromCreator = result.format === 'skill-creator/eval' || result.format === 'skill-creator/loop';
  return isFromCreator && skillName !== undefined ? { ...result, skill_name: skillName } : result;
}

/** The only other result may be the one that an earlier `report` merged from these shards. */
function hasOnlyShards({ shards, wholeResults }: ResultHistory): boolean {
  if (shards.length === 0 || wholeResults.size > 1) return false;
  return wholeResults.size === 0 || shards.some(({ result }) => wholeResults.has(getResultId(result)));
}

function mergeShards({ shards, unreadableFiles: [unreadableFile] }: ResultHistory): ShardableResult {
  // The unreadable file may be a shard that failed, so no verdict is given without it.
  if (unreadableFile) throw new UserError(unreadableFile.reason);
  return mergeResults(shards);
}

/** Reads `paths`, and returns one result, the merge of one command's shards, or the trends of several results. */
export async function readReportContent(
  paths: string[],
  skillName: string | undefined,
  signal: AbortSignal,
): Promise<ReportContent> {
  if (paths.includes(STDIN_PATH)) {
    if (paths.length > 1) throw new UserError('"-" reads one result from stdin, so it cannot be combined with paths.');
    const result = await readResultStream(addAbortSignal(signal, process.stdin), 'stdin');
    return isShardableResult(result) && listEvaluations(result)[0]?.shard
      ? { type: 'merged', result: mergeResults([{ file: 'stdin', result }]) }
      : { type: 'single', result: applySkillName(result, skillName), notes: [] };
  }
  const history = readResultHistory(paths);
  if (hasOnlyShards(history)) return { type: 'merged', result: mergeShards(history) };
  const [firstResult, secondResult] = history.wholeResults.values();
  const notes = history.unreadableFiles.map(({ reason }) => reason);
  if (!firstResult) throw new UserError(notes[0]);
  if (secondResult || history.shards.length > 0) return { type: 'trends', result: computeTrends(history, skillName) };
  return { type: 'single', result: applySkillName(readResult(firstResult.file), skillName), notes };
}
