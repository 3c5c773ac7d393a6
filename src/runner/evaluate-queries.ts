import type { EvalQuery } from '../eval-sets/query.ts';
import type { EvalCase } from '../formats/eval-case.ts';
import { getCaseId, groupByCase, pickCase } from '../formats/eval-case.ts';
import type { QueryResult, Run } from '../formats/evaluation.ts';
import type { RunLabel } from '../formats/label.ts';
import { hasTriggered, isHit } from '../formats/label.ts';
import type { Sampling } from '../statistics/sampling.ts';
import { countRunsToDecide, getVerdict } from '../statistics/sampling.ts';
import { findMostFrequent } from '../util/collections.ts';
import { EvaluationStoppedError, RESUME_HINT } from '../util/errors.ts';
import { quoteRedactedText } from '../util/secrets.ts';
import type { QueryRunner } from './query-runner.ts';
import type { RunPurpose, RunSpec } from './run-spec.ts';

export type LabeledQuery = EvalCase & RunLabel & Pick<EvalQuery, 'note'>;

export interface EvaluateOptions extends Sampling {
  purpose: RunPurpose;
  /** Once it returns false, no further run starts. */
  isNeeded?: () => boolean;
  /** Receives each result as soon as it is known. */
  onResult?: (result: QueryResult) => void;
}

/** The part of `QueryRunner` that `evaluateQueries` uses. Simulations implement it without a host. */
export type RunSource = Pick<QueryRunner, 'executeRun' | 'getCachedRun'> & Partial<Pick<QueryRunner, 'prepareCases'>>;

/** The labels of one case, one for each skill. */
type CaseLabels = [LabeledQuery, ...LabeledQuery[]];

/** About as many processes as start before a model's first token. */
const CASES_PER_BLOCK = 10;

function countOutcomes(runs: Run[], label: RunLabel): [hitCount: number, missCount: number] {
  let hitCount = 0;
  let validCount = 0;
  for (const run of runs) {
    if (isHit(run, label)) hitCount += 1;
    if (run.outcome !== 'error') validCount += 1;
  }
  return [hitCount, validCount - hitCount];
}

function countRequiredRuns(runs: Run[], labels: CaseLabels, sampling: Sampling): number {
  if (sampling.allRuns) return sampling.runsPerQuery;
  return Math.max(...labels.map((label) => countRunsToDecide(...countOutcomes(runs, label), sampling)));
}

function listRunSpecs(source: RunSource, labels: CaseLabels, { purpose, runsPerQuery }: EvaluateOptions) {
  const evalCase = pickCase(labels[0]);
  const specs = Array.from({ length: runsPerQuery }, (_, repeatIndex) => ({ evalCase, labels, purpose, repeatIndex }));
  const { cached = [], uncached = [] } = Object.groupBy(specs, (spec) =>
    source.getCachedRun(spec) ? 'cached' : 'uncached',
  );
  return { cached, uncached };
}

/** Counts the new runs that `evaluateQueries` makes at most and at least, the cases that need them, and the cached runs. */
export function countRuns(source: RunSource, queries: LabeledQuery[], options: EvaluateOptions) {
  const counts = { maxNewCount: 0, minNewCount: 0, openCaseCount: 0, cachedCount: 0 };
  for (const labels of groupByCase(queries)) {
    const { cached, uncached } = listRunSpecs(source, labels, options);
    const cachedRuns = cached.flatMap((spec) => source.getCachedRun(spec) ?? []);
    counts.cachedCount += cached.length;
    const requiredCount = Math.min(uncached.length, countRequiredRuns(cachedRuns, labels, options));
    if (requiredCount === 0) continue;
    counts.maxNewCount += uncached.length;
    counts.minNewCount += requiredCount;
    counts.openCaseCount += 1;
  }
  return counts;
}

/**
 * A repeat waits until its case's first run has written the prompt cache. So the first runs of a block of cases start
 * before its repeats, and no process idles. Cancelable runs go case by case, so that the first verdicts come early.
 */
function getRunPriority(rank: number, { repeatIndex }: RunSpec, { isNeeded }: EvaluateOptions): number {
  const blockSize = isNeeded ? 1 : CASES_PER_BLOCK;
  return -(rank + blockSize * (Math.floor(rank / blockSize) + Math.min(repeatIndex, 1)));
}

/** Executes the runs of one case in batches. Each batch has the minimum number of runs that can decide the verdicts. */
async function collectRuns(
  source: RunSource,
  labels: CaseLabels,
  options: EvaluateOptions,
  rank: number,
): Promise<Run[]> {
  const { cached, uncached } = listRunSpecs(source, labels, options);
  const runs: Run[] = [];
  let batch = cached;
  do {
    const batchRuns = await Promise.all(
      batch.map((spec) =>
        source.executeRun(spec, { priority: getRunPriority(rank, spec, options), isNeeded: options.isNeeded }),
      ),
    );
    runs.push(...batchRuns.filter((run) => run !== undefined));
    if (batchRuns.includes(undefined)) break;
    batch = uncached.splice(0, countRequiredRuns(runs, labels, options));
  } while (batch.length > 0);
  return runs;
}

/** The most frequent reason among the runs that agree with the verdict, or among the errors if there is no verdict. */
function getFailureReason(runs: Run[], label: RunLabel, verdict: boolean | null): string {
  const reasons = runs
    .filter((run) =>
      verdict === null ? run.outcome === 'error' : run.outcome !== 'error' && isHit(run, label) === verdict,
    )
    .map((run) => {
      if (!run.skill || run.skill === label.skill || label.skill === '') return run.reason;
      if (isHit(run, label)) return `triggered after \`${run.skill}\``;
      return [`\`${run.skill}\` triggered instead`, run.limit].filter(Boolean).join('; ');
    });
  return findMostFrequent(reasons) ?? 'not measured';
}

/** Returns the alternative with which a positive label passed, unless the label's own skill reaches the threshold. */
function findSatisfyingSkill(
  { skill, alternative_skills }: RunLabel,
  runs: Run[],
  sampling: Sampling,
): string | undefined {
  if (!alternative_skills || getVerdict(...countOutcomes(runs, { skill, should_trigger: true }), sampling))
    return undefined;
  return findMostFrequent(runs.flatMap((run) => alternative_skills.filter((name) => hasTriggered(run, name))));
}

export function createQueryResult(label: LabeledQuery, runs: Run[], sampling: Sampling): QueryResult {
  const { skill, should_trigger, alternative_skills, expected_other_skills, note } = label;
  const [hitCount, missCount] = countOutcomes(runs, label);
  const verdict = getVerdict(hitCount, missCount, sampling);
  const pass = verdict === null ? null : verdict === should_trigger;
  const runCount = hitCount + missCount;
  return {
    skill,
    ...pickCase(label),
    should_trigger,
    alternative_skills,
    expected_other_skills,
    trigger_rate: runCount > 0 ? hitCount / runCount : null,
    triggers: hitCount,
    runs: runCount,
    pass,
    unstable: (hitCount > 0 && missCount > 0) || undefined,
    satisfied_by: pass ? findSatisfyingSkill(label, runs, sampling) : undefined,
    reason: pass ? undefined : getFailureReason(runs, label, verdict),
    note,
    run_details: runs,
  };
}

/** Throws an `EvaluationStoppedError` if a query has no verdict. */
export function requireVerdicts(results: QueryResult[], stopReason: string | undefined): QueryResult[] {
  const undecided = results.find(({ pass }) => pass === null);
  if (!undecided) return results;
  throw new EvaluationStoppedError(
    stopReason ?? `${quoteRedactedText(undecided.query, 80)} has no verdict: ${undecided.reason}. ${RESUME_HINT}`,
  );
}

/** Returns the runs of each case of `queries`, by case id. All labels of a case share its runs. */
export async function collectRunsByCase(
  source: RunSource,
  queries: LabeledQuery[],
  options: EvaluateOptions,
): Promise<Map<string, Run[]>> {
  const cases = groupByCase(queries).map((labels) => ({
    labels,
    isPositive: labels.some((label) => label.should_trigger),
  }));
  // A miss takes longer than a hit, so the negatives start first.
  cases.sort((a, b) => Number(a.isPositive) - Number(b.isPositive));
  // A preparation that fails does so before any run consumes tokens.
  await source.prepareCases?.(cases.map(({ labels }) => labels[0]));
  const entries = cases.map(async ({ labels }, rank) => {
    const runs = await collectRuns(source, labels, options, rank);
    for (const label of labels) options.onResult?.(createQueryResult(label, runs, options));
    return [getCaseId(labels[0]), runs] as const;
  });
  return new Map(await Promise.all(entries));
}

/** Returns one result for each of `queries`, in the same order. */
export async function evaluateQueries(
  source: RunSource,
  queries: LabeledQuery[],
  options: EvaluateOptions,
): Promise<QueryResult[]> {
  const runsByCaseId = await collectRunsByCase(source, queries, options);
  return queries.map((query) => createQueryResult(query, runsByCaseId.get(getCaseId(query)) ?? [], options));
}
