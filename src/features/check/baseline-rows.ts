import { indexTriggeredSkills } from '../../eval-sets/affected-queries.ts';
import type { BaselineRow } from '../../formats/baseline.ts';
import { getCaseId, groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import { compareText } from '../../util/collections.ts';
import { canAccessFiles, joinAccessText } from './retest.ts';
import { compareRows } from './status.ts';

interface RowContext {
  oldRows: BaselineRow[];
  confirmedCaseIds: ReadonlySet<string>;
  /** The names and paths that a baseline may contain. Any other can be personal. */
  skillNames: ReadonlySet<string>;
  trackedPaths: string[];
}

/** Converts results with verdicts to rows. The first row of a case also gets what `--changed` selects it by. */
export function createBaselineRows(results: QueryResult[], context: RowContext): BaselineRow[] {
  const { oldRows, confirmedCaseIds, skillNames, trackedPaths } = context;
  const oldRowsByCaseId = Map.groupBy(oldRows, getCaseId);
  const triggeredSkills = indexTriggeredSkills(results);
  return groupByCase(results.toSorted(compareRows)).flatMap((labels) => {
    const caseId = getCaseId(labels[0]);
    const oldCaseRows = oldRowsByCaseId.get(caseId) ?? [];
    const unexpectedSkills = new Set([
      ...(triggeredSkills.get(caseId) ?? []),
      ...oldCaseRows.flatMap(({ triggered_skills = [] }) => triggered_skills),
    ])
      .intersection(skillNames)
      .difference(new Set(labels.filter(({ should_trigger }) => should_trigger).map(({ skill }) => skill)));
    const accessText = canAccessFiles(labels) ? joinAccessText(labels) : undefined;
    return labels.map((label, index) => ({
      ...label,
      pass: label.pass === true,
      ...(confirmedCaseIds.has(caseId) && { confirmed: true }),
      ...(index === 0 && unexpectedSkills.size > 0 && { triggered_skills: [...unexpectedSkills].sort(compareText) }),
      ...(index === 0 && accessText && { accessed_files: trackedPaths.filter((path) => accessText.includes(path)) }),
    }));
  });
}
