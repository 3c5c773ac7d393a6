import type { Finding } from '../../formats/check.ts';
import { getCaseId, groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import { collectSamples, SINGLE_RUN } from '../../runner/collect-samples.ts';
import type { RunSource } from '../../runner/evaluate-queries.ts';
import { evaluateQueries } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { getPredictedSkill } from '../../statistics/confusion-matrix.ts';
import type { Classification, Pairs } from '../../statistics/regression-test.ts';
import { classifyFailure, countTrue, getConfirmationStep } from '../../statistics/regression-test.ts';
import type { Sampling } from '../../statistics/sampling.ts';
import { formatList } from '../../util/text/format.ts';
import type { FileChange } from './changes.ts';
import type { BaselineDiff } from './diff.ts';
import { createFinding, NOT_IN_BASELINE } from './diff.ts';

/** A changed file. `name` is its display path, and `path` is relative to the workspace. */
export type ChangedFile = FileChange & { name: string };

export interface RetestContext {
  currentRunner: RunSource;
  /** Prepares a runner with the baseline's state on the first call. */
  getBaselineRunner(): Promise<RunSource>;
  /** Whether the two runners or the two samplings differ. */
  hasChanges: boolean;
  changedFiles: ChangedFile[];
  /** The cases that are `confirmed` in the baseline. */
  confirmedCaseIds: ReadonlySet<string>;
  /** The number of cases in other shards. Each could be a new failure, so each counts in the Bonferroni correction. */
  otherShardCaseCount: number;
  sampling: Sampling;
  baselineSampling: Sampling;
}

const MAX_NAMED_FILES = 20;
const NEW_QUERY_RUN_COUNT = 15;
const RETEST_INCOMPLETE = 'It failed, and its retest could not be completed.';

/** Adds the skill that triggered instead of the expected one. */
export function withPredictedSkill(finding: Finding, labels: QueryResult[]): Finding {
  const predictedSkill = finding.should_trigger && labels[0] && getPredictedSkill(labels[0]);
  return predictedSkill && predictedSkill !== finding.skill ? { ...finding, taken_by: predictedSkill } : finding;
}

export function applyClassification(
  finding: Finding,
  { kind, pairs }: Exclude<Classification, { kind: 'undecided' }>,
): Finding {
  const formatPasses = (passes: boolean[]) => `${countTrue(passes)} of ${passes.length}`;
  const baselineText = finding.hash_only
    ? `It passed repeatedly in the baseline. With the current ${formatList(finding.changed_files ?? [], 3)}, the baseline's state passed`
    : "The baseline's state passed";
  const currentText = pairs.new.length > 0 ? `, and the current state ${formatPasses(pairs.new)}` : '';
  return { ...finding, kind, reason: `${baselineText} ${formatPasses(pairs.old)} retests${currentText}.`, pairs };
}

/** A file that is not an instruction file reaches the model only through a tool result or an `@` mention. */
export function canAccessFiles(labels: QueryResult[]): boolean {
  return labels.some(({ query, run_details }) => query.includes('@') || run_details.some(({ turn }) => turn > 1));
}

/** Returns the text in which the runs of one case can name a file. */
export function joinAccessText([result]: QueryResult[]): string {
  const details = result?.run_details.flatMap(({ trail }) => trail.map(({ detail }) => detail)) ?? [];
  return [result?.query, ...details].join('\n');
}

/**
 * A baseline has only hashes of most files, so their old state cannot be run again. Instead, `--update` repeats each
 * passing case that can depend on them. Returns the cases that passed again, and a finding for each incomplete one.
 */
export async function confirmPasses(
  runner: RunSource,
  results: Iterable<QueryResult>,
  hasUnstoredInstructions: boolean,
) {
  const confirmedCaseIds = new Set<string>();
  const findings: Finding[] = [];
  const cases = groupByCase(
    Iterator.from(results).filter((result) => result.pass && (hasUnstoredInstructions || canAccessFiles([result]))),
  );
  async function confirmCase(labels: (typeof cases)[number]) {
    const passes: boolean[] = [];
    let step = getConfirmationStep(passes);
    for (; typeof step === 'number'; step = getConfirmationStep(passes)) {
      const range = { start: passes.length, end: passes.length + step };
      const purpose = RUN_PURPOSE.baselineConfirmation;
      const samples = await collectSamples(runner, labels, { purpose, sampling: SINGLE_RUN, ...range });
      if (!samples)
        return findings.push(createFinding('unmeasured', labels, 'Its confirmation could not be completed.'));
      passes.push(...samples);
    }
    return step === 'confirmed' && confirmedCaseIds.add(getCaseId(labels[0]));
  }
  await Promise.all(cases.map(confirmCase));
  return { confirmedCaseIds, findings };
}

/** Adds the changed files that can explain the failure of `labels`. */
function withChangedFiles(finding: Finding, labels: QueryResult[], context: RetestContext): Finding {
  const hasFileAccess = canAccessFiles(labels);
  const files = context.changedFiles.filter(({ isInstruction }) => isInstruction || hasFileAccess);
  if (files.length === 0) return finding;
  const accessText = joinAccessText(labels);
  const getRank = ({ path, isInstruction }: ChangedFile) => (isInstruction || accessText.includes(path) ? 0 : 1);
  const names = files.toSorted((a, b) => getRank(a) - getRank(b)).map(({ name }) => name);
  const isHashOnly =
    context.confirmedCaseIds.has(getCaseId(finding)) && files.some(({ isRestorable }) => !isRestorable);
  return { ...finding, changed_files: names.slice(0, MAX_NAMED_FILES), ...(isHashOnly && { hash_only: true }) };
}

async function retestNewFailure(
  labels: QueryResult[],
  newFailureCount: number,
  context: RetestContext,
): Promise<Finding> {
  const { hasChanges, sampling, baselineSampling } = context;
  const incompleteFinding = withPredictedSkill(createFinding('unmeasured', labels, RETEST_INCOMPLETE), labels);
  const finding = withChangedFiles(incompleteFinding, labels, context);
  const pairs: Pairs = { old: [], new: [] };
  // A change of the sampling affects verdicts, but no single run.
  const isSameSampling =
    sampling.runsPerQuery === baselineSampling.runsPerQuery &&
    sampling.triggerThreshold === baselineSampling.triggerThreshold;

  /** Returns false if a run could not be completed. */
  async function addSamples(side: keyof Pairs, end: number): Promise<boolean> {
    const isOld = side === 'old';
    const samples = await collectSamples(isOld ? await context.getBaselineRunner() : context.currentRunner, labels, {
      purpose: isOld ? RUN_PURPOSE.baselineRetest : RUN_PURPOSE.currentRetest,
      sampling: isSameSampling ? SINGLE_RUN : isOld ? baselineSampling : sampling,
      start: pairs[side].length,
      end: Math.max(end, pairs[side].length),
    });
    pairs[side].push(...(samples ?? []));
    return samples !== undefined;
  }

  for (;;) {
    const classification = classifyFailure(pairs, newFailureCount, { hasChanges, isHashOnly: finding.hash_only });
    if (classification.kind !== 'undecided') return applyClassification(finding, classification);
    const { requiredRunCounts } = classification;
    const completions = await Promise.all([
      addSamples('old', requiredRunCounts.old),
      addSamples('new', requiredRunCounts.new),
    ]);
    if (completions.includes(false)) return finding;
  }
}

async function retestNewQuery(labels: QueryResult[], { currentRunner, sampling }: RetestContext): Promise<Finding> {
  const options = { ...sampling, runsPerQuery: NEW_QUERY_RUN_COUNT, purpose: RUN_PURPOSE.newQueryRetest };
  const results = await evaluateQueries(currentRunner, labels, options);
  if (results.some(({ pass }) => pass === null)) return createFinding('unmeasured', labels, RETEST_INCOMPLETE);
  const failures = results.filter(({ pass }) => pass === false);
  if (failures.length === 0)
    return createFinding('new', labels, `${NOT_IN_BASELINE} It failed at first, and passes in further runs.`);
  const reason = `${NOT_IN_BASELINE} It fails in further runs too: ${failures[0]?.reason}.`;
  return withPredictedSkill(createFinding('new-failing', failures, reason), failures);
}

/** Classifies each failure with new runs, because the runs that detected it are biased toward failure. */
export function retestFailures(
  { newFailures, failingNewQueries }: BaselineDiff,
  context: RetestContext,
): Promise<Finding[]> {
  return Promise.all([
    ...newFailures.map((labels) => retestNewFailure(labels, newFailures.length + context.otherShardCaseCount, context)),
    ...failingNewQueries.map((labels) => retestNewQuery(labels, context)),
  ]);
}
