import { getCaseId } from '../../formats/eval-case.ts';
import { hashRedactedRows } from '../../formats/eval-set-hash.ts';
import type { EvalResult, QueryResult, RunMetadata, SkillScore } from '../../formats/evaluation.ts';
import type { SavedResult } from '../../formats/select.ts';
import { isPartialCheck, isShardableResult, listEvaluations } from '../../formats/select.ts';
import type { SkippedResult } from '../../formats/trends.ts';

/** The scores of one skill on one model in one result, without the runs. */
export interface Measurement extends SkillScore {
  file: string;
  stamp: RunMetadata;
  /** The skills under test and the competitors. */
  listedSkills: string[];
  /** Covers only this skill's rows, so that an edit of another skill's eval set is no change. */
  rowHash: string;
  rowCount: number;
}

/** A result has an implied negative only if it failed, and 0.1.0 does not mark those, so all possible ones are omitted. */
function listStableRows(results: QueryResult[]): QueryResult[] {
  const positiveIds = new Set(results.filter((row) => row.should_trigger).map(getCaseId));
  return results.filter((row) => row.should_trigger || !(row.expected_other_skills || positiveIds.has(getCaseId(row))));
}

function measureSkills(file: string, { skills, results, stamp }: EvalResult): Measurement[] {
  const rowsBySkill = Map.groupBy(listStableRows(results), ({ skill }) => skill);
  const listedSkills = [...skills.map(({ name }) => name), ...stamp.competitors];
  return skills.flatMap((skill) => {
    const rows = rowsBySkill.get(skill.name);
    if (!rows || skill.summary.errored === skill.summary.total) return [];
    return { ...skill, file, stamp, listedSkills, rowHash: hashRedactedRows(rows), rowCount: rows.length };
  });
}

/** Returns the measurements of a whole result, or why its scores cannot be compared with those of other results. */
export function listMeasurements(file: string, result: SavedResult): Measurement[] | SkippedResult {
  if (!isShardableResult(result)) return { file, kind: 'other-command', reason: `This is a ${result.format} result.` };
  if (result.format === 'skill-trigger/check' && result.models.some(isPartialCheck))
    return { file, kind: 'partial', reason: 'check --changed measured only some of the queries.' };
  const evaluations = listEvaluations(result);
  const measurements = evaluations.flatMap((evaluation) => (evaluation.stopped ? [] : measureSkills(file, evaluation)));
  if (measurements.length > 0) return measurements;
  return {
    file,
    kind: 'partial',
    reason: evaluations.find(({ stopped }) => stopped)?.stopped ?? 'No query has a verdict.',
  };
}
