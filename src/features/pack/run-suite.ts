import { createEmptyCaseRun } from '../../formats/empty-case-run.ts';
import type { CaseResult } from '../../formats/release.ts';
import { formatCaseScore } from '../../reporters/messages/release.ts';
import type { RunnerContext } from '../../runner/context.ts';
import type { AttemptOutcome, CacheKey } from '../../runner/job.ts';
import type {
  GradedRun,
  HostIdentity,
  QualityCase,
  QualityCaseEngine,
  QualityCaseOptions,
  QualitySuite,
} from '../../runner/quality-cases.ts';
import { ESTIMATED_CASE_RUN_COST_USD } from '../../runner/quality-cases.ts';
import { hashJson } from '../../util/hash.ts';
import { awaitAll } from '../../util/promises.ts';

const MAX_ATTEMPTS = 2;

type SuiteOptions = QualityCaseOptions & { runsPerCase?: number };

function listCacheKeys(namespace: string, { file, runCount }: QualityCase, { runsPerCase }: SuiteOptions): CacheKey[] {
  return Array.from({ length: runsPerCase ?? runCount }, (_, repeatIndex) => ({
    namespace,
    key: hashJson([file, repeatIndex]),
  }));
}

/** Returns the cache key of each run that `runSuite` makes. */
export function listSuiteRuns(
  engine: QualityCaseEngine,
  suite: QualitySuite,
  options: SuiteOptions,
  hostIdentity: HostIdentity,
): CacheKey[] {
  const namespace = engine.getFingerprint(suite, options, hostIdentity);
  return suite.cases.flatMap((qualityCase) => listCacheKeys(namespace, qualityCase, options));
}

/**
 * Executes every run of every case as a separate job, so that a cost limit or an interrupt loses no finished run. One
 * run that cannot be graded makes the verification an error, so no further run is started after it.
 */
export async function runSuite(
  { executor, budget, emitEvent }: RunnerContext,
  engine: QualityCaseEngine,
  suite: QualitySuite,
  options: SuiteOptions,
  hostIdentity: HostIdentity,
): Promise<CaseResult[]> {
  const namespace = engine.getFingerprint(suite, options, hostIdentity);
  let isCanceled = false;
  let gradedCount = 0;
  let ungradedCount = 0;

  async function executeAttempt(qualityCase: QualityCase): Promise<AttemptOutcome<GradedRun>> {
    try {
      const outcome = await engine.runCase(suite, qualityCase, options);
      const { passed, reason = 'the run was not graded' } = outcome.value.run;
      if (passed !== null) {
        gradedCount += 1;
        return outcome;
      }
      // Other jobs start while this one waits for its retry, so the first attempts are counted across all jobs.
      ungradedCount += 1;
      isCanceled ||= gradedCount === 0 && ungradedCount >= MAX_ATTEMPTS;
      return { ...outcome, retryReason: reason };
    } catch (error) {
      isCanceled = true;
      throw error;
    }
  }

  async function executeRun(qualityCase: QualityCase, cacheKey: CacheKey): Promise<GradedRun> {
    const result = await executor.executeJob<GradedRun>({
      cacheKey,
      counter: 'runs',
      estimatedCostUsd: ESTIMATED_CASE_RUN_COST_USD,
      // The first run executes alone, so a rejected login and the cost of a run are known before the others start.
      promptCacheKeys: [namespace],
      maxAttempts: MAX_ATTEMPTS,
      isNeeded: () => !isCanceled,
      startAttempt: async () => ({ execute: () => executeAttempt(qualityCase), [Symbol.asyncDispose]: async () => {} }),
    });
    isCanceled ||= result?.retryReason !== undefined;
    return result?.value ?? { prompt: '', run: createEmptyCaseRun(null, budget.stopReason) };
  }

  async function executeCase(qualityCase: QualityCase): Promise<CaseResult> {
    const { name } = qualityCase;
    const gradedRuns = await awaitAll(
      listCacheKeys(namespace, qualityCase, options).map((cacheKey) => executeRun(qualityCase, cacheKey)),
    );
    const runs = gradedRuns.map(({ run }) => run);
    if (runs.every(({ passed }) => passed !== null))
      emitEvent({ type: 'step', name: 'Case', message: `${name}: ${formatCaseScore({ runs })}` });
    return { engine: 'plugin-eval', name, prompt: gradedRuns.find(({ prompt }) => prompt)?.prompt ?? '', runs };
  }

  return awaitAll(suite.cases.map(executeCase));
}
