import { basename } from 'node:path';
import seedrandom from 'seedrandom';
import type { AffectedQueries, SkillChange } from '../../eval-sets/affected-queries.ts';
import { selectAffectedQueries } from '../../eval-sets/affected-queries.ts';
import { createLabelLookup } from '../../eval-sets/labels.ts';
import type { EvalQuery } from '../../eval-sets/query.ts';
import type { BaselineRow } from '../../formats/baseline.ts';
import type { Finding } from '../../formats/check.ts';
import type { EvalCase } from '../../formats/eval-case.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import { SINGLE_RUN } from '../../runner/collect-samples.ts';
import type { RunSource } from '../../runner/evaluate-queries.ts';
import { evaluateQueries } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { hashJson } from '../../util/hash.ts';
import { createBaselineLookup } from './diff.ts';

/** The queries that a check measures: `affected` and `sample`, and `remaining` only after a regression in `sample`. */
export interface Scope extends AffectedQueries<EvalQuery> {
  /** Why `--changed` has to measure every query. */
  fullReason?: string;
}

export interface ScopeInput {
  queries: EvalQuery[];
  rows: BaselineRow[];
  changes: SkillChange[];
  /** The changed files of the fixture that are not instruction files. */
  changedPaths: string[];
  /** An update needs a verdict for every label, such as a new skill's negative on a shared query. */
  isUpdate?: boolean;
}

/** After a change of files alone, this share of the cases that can access files is sampled, up to a maximum. */
const FILE_SAMPLE_SHARE = 1 / 6;
const MAX_FILE_SAMPLE_SIZE = 30;

export const createFullScope = (queries: EvalQuery[], fullReason?: string): Scope => ({
  affected: queries,
  sample: [],
  remaining: [],
  fullReason,
});

/** A search or a directory listing shows a file without naming it, so any case that uses tools can depend on it. */
function sampleFileCases(rows: BaselineRow[], seed: number): string[] {
  const caseIds = new Set(rows.filter((row) => row.accessed_files ?? row.confirmed).map(getCaseId));
  return Array.from(caseIds, (caseId) => ({ caseId, rank: seedrandom(`${seed}\n${caseId}`)() }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, Math.min(MAX_FILE_SAMPLE_SIZE, Math.ceil(caseIds.size * FILE_SAMPLE_SHARE)))
    .map(({ caseId }) => caseId);
}

/** Selects the queries of `--changed`. The seed derives from the changes, so each edit samples other queries. */
export function selectScope({ queries, rows, changes, changedPaths, isUpdate }: ScopeInput): Scope {
  const seed = Number.parseInt(hashJson([changes, changedPaths]).slice(0, 8), 16);
  const triggeredSkills = new Map(
    rows.flatMap((row) => (row.triggered_skills ? [[getCaseId(row), new Set(row.triggered_skills)] as const] : [])),
  );
  const selection = selectAffectedQueries({ queries, changes, triggeredSkills, previousLabels: rows, seed });

  const findRow = createLabelLookup(rows);
  const getBaselinePass = createBaselineLookup(rows);
  const hasOtherAlternatives = (label: EvalQuery) =>
    findRow(label)?.alternative_skills?.some((skill) => !label.alternative_skills?.includes(skill));
  const changedPathSet = new Set(changedPaths);
  const fileNames = [...new Set(changedPaths.map((path) => basename(path)))];
  const affectedIds = new Set(
    [
      ...selection.affected,
      ...queries.filter((label) => hasOtherAlternatives(label) || (isUpdate && getBaselinePass(label) === undefined)),
      ...rows.filter(
        ({ query, accessed_files }) =>
          accessed_files?.some((path) => changedPathSet.has(path)) ||
          (accessed_files && fileNames.some((name) => query.includes(name))),
      ),
    ].map(getCaseId),
  );
  const otherRows = changedPaths.length > 0 ? rows.filter((row) => !affectedIds.has(getCaseId(row))) : [];
  const sampleIds = new Set(changes.length > 0 ? selection.sample.map(getCaseId) : sampleFileCases(otherRows, seed));
  const lists = Object.groupBy(queries, (label) =>
    affectedIds.has(getCaseId(label)) ? 'affected' : sampleIds.has(getCaseId(label)) ? 'sample' : 'remaining',
  );
  return { affected: [], sample: [], remaining: [], ...lists };
}

export interface ScopeServices {
  runner: RunSource;
  rows: BaselineRow[];
  /** Measures `queries` with the full sampling, and returns the findings of their retests. */
  measureQueries(queries: EvalQuery[], isWidened: boolean): Promise<Finding[]>;
}

/** Most of the sample is unaffected, so one run screens each case. Returns those whose run contradicts the baseline. */
async function screenSample(sample: EvalQuery[], { runner, rows }: ScopeServices): Promise<Set<string>> {
  const getBaselinePass = createBaselineLookup(rows);
  const results = await evaluateQueries(runner, sample, { ...SINGLE_RUN, purpose: RUN_PURPOSE.evaluation });
  return new Set(results.filter((result) => result.pass !== (getBaselinePass(result) ?? true)).map(getCaseId));
}

/**
 * Measures the affected queries and the sample, and all others after a regression in the sample. `keptQueries` keep
 * their verdicts from the baseline, and `skippedQueries` are those of them that had no run.
 */
export async function measureScope({ affected, sample, remaining, fullReason }: Scope, services: ScopeServices) {
  const suspectIds = remaining.length > 0 ? await screenSample(sample, services) : new Set(sample.map(getCaseId));
  const isSuspect = (evalCase: EvalCase) => suspectIds.has(getCaseId(evalCase));
  const findings = await services.measureQueries([...affected, ...sample.filter(isSuspect)], false);
  const keptQueries = [...sample.filter((label) => !isSuspect(label)), ...remaining];
  const hasRegression = findings.some((finding) => finding.kind === 'regression' && isSuspect(finding));
  if (!hasRegression || remaining.length === 0) return { keptQueries, skippedQueries: remaining, fullReason };
  await services.measureQueries(keptQueries, true);
  return { keptQueries: [], skippedQueries: [], fullReason: 'a query of the sample regressed' };
}
