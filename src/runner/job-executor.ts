import { setTimeout as sleep } from 'node:timers/promises';
import { createUsage } from '../statistics/usage.ts';
import { RESUME_HINT, UserError } from '../util/errors.ts';
import type { Budget } from './budget.ts';
import type { ConcurrencyController } from './concurrency.ts';
import type { AttemptOutcome, CacheKey, Job, JobAttempt, JobResult } from './job.ts';
import type { ProgressEvent } from './progress.ts';
import type { Lease } from './prompt-cache-lock.ts';
import { PromptCacheLock } from './prompt-cache-lock.ts';
import { isModelOutput } from './read-events.ts';
import type { RunCache } from './run-cache.ts';

const MAX_ATTEMPTS = 4;
/** Applies once a retry has succeeded, which shows that the errors are transient. */
const MAX_ATTEMPTS_FOR_TRANSIENT_ERRORS = 12;
const INITIAL_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 8000;
const MAX_CONSECUTIVE_FAILED_JOBS = 5;
/** When the provider requests a longer delay, the command stops instead. */
const MAX_PAUSE_MS = 15 * 60_000;

export interface ExecutorOptions {
  cache: RunCache;
  budget: Budget;
  concurrency: ConcurrencyController;
  signal: AbortSignal;
  /** Aborts `signal`. Called for an error that no retry can fix. */
  abort(error: Error): void;
  redactSecrets(text: string): string;
  emitEvent(event: ProgressEvent): void;
}

/** Executes all paid work. Owns the cache lookup, concurrency, prompt-cache order, budget and retries. */
export class JobExecutor {
  readonly #options: ExecutorOptions;
  readonly #pendingJobs = new Set<Promise<unknown>>();
  readonly #promptCacheLock = new PromptCacheLock();
  #hasReceivedResponse = false;
  #hasRetrySucceeded = false;
  #failureCountBeforeFirstResponse = 0;
  #consecutiveFailedJobCount = 0;
  /** No request starts before this value of `performance.now()`. */
  #pauseEndTime = 0;

  constructor(options: ExecutorOptions) {
    this.#options = options;
  }

  /** The number of jobs that are queued or running. */
  get pendingCount(): number {
    return this.#pendingJobs.size;
  }

  getCachedValue<Value>(cacheKey: CacheKey): Value | undefined {
    return this.#options.cache.getValue<Value>(cacheKey);
  }

  /** Resolves to undefined if no attempt was made, because the budget is exhausted or the job is no longer needed. */
  async executeJob<Value>(job: Job<Value>): Promise<JobResult<Value> | undefined> {
    const cachedValue = job.cacheKey && this.getCachedValue<Value>(job.cacheKey);
    if (cachedValue !== undefined && job.isCachedValueValid?.(cachedValue) !== false) {
      if (job.counter === 'runs') this.#options.budget.recordCacheHit();
      return { value: cachedValue, isCached: true };
    }
    const pendingJob = this.#executeWithRetries(job).finally(() => this.#pendingJobs.delete(pendingJob));
    this.#pendingJobs.add(pendingJob);
    const outcome = await pendingJob;
    return outcome && { value: outcome.value, isCached: false, retryReason: outcome.retryReason };
  }

  async waitUntilIdle(): Promise<void> {
    await Promise.allSettled(this.#pendingJobs);
  }

  async #executeWithRetries<Value>(job: Job<Value>): Promise<AttemptOutcome<Value> | undefined> {
    const { concurrency } = this.#options;
    let lastOutcome: AttemptOutcome<Value> | undefined;
    for (let attemptCount = 1; ; attemptCount++) {
      const outcome = await concurrency.processQueue.add(() => this.#scheduleAttempt(job), {
        priority: job.priority ?? 0,
      });
      if (!outcome) return lastOutcome;
      lastOutcome = outcome;
      if (outcome.retryReason === undefined) {
        this.#consecutiveFailedJobCount = 0;
        this.#hasRetrySucceeded ||= attemptCount > 1;
        return outcome;
      }
      if (!this.#hasReceivedResponse && ++this.#failureCountBeforeFirstResponse >= MAX_ATTEMPTS)
        this.#stopAfterFailures(outcome.retryReason);
      const maxAttempts =
        job.maxAttempts ?? (this.#hasRetrySucceeded ? MAX_ATTEMPTS_FOR_TRANSIENT_ERRORS : MAX_ATTEMPTS);
      if (attemptCount >= maxAttempts) {
        if (++this.#consecutiveFailedJobCount >= MAX_CONSECUTIVE_FAILED_JOBS)
          this.#stopAfterFailures(outcome.retryReason);
        return outcome;
      }
      await this.#sleep(Math.min(MAX_BACKOFF_MS, INITIAL_BACKOFF_MS * 2 ** (attemptCount - 1)));
    }
  }

  async #sleep(durationMs: number): Promise<void> {
    const { signal } = this.#options;
    await sleep(durationMs, undefined, { signal }).catch(() => signal.throwIfAborted());
  }

  #handleThrottling(retryAfterMs: number | undefined): void {
    const { concurrency, abort, emitEvent } = this.#options;
    concurrency.recordThrottling();
    if (!retryAfterMs) return;
    const now = performance.now();
    if (retryAfterMs > MAX_PAUSE_MS) {
      const minutes = Math.round(retryAfterMs / 60_000);
      abort(new UserError(`The API accepts no further request for about ${minutes} minutes. ${RESUME_HINT}`));
    } else if (now >= this.#pauseEndTime) {
      const seconds = Math.ceil(retryAfterMs / 1000);
      emitEvent({ type: 'note', message: `The API is limiting requests, so all runs pause for ${seconds} s.` });
    }
    this.#pauseEndTime = Math.max(this.#pauseEndTime, now + retryAfterMs);
  }

  async #waitForPauseEnd(): Promise<void> {
    while (performance.now() < this.#pauseEndTime) await this.#sleep(this.#pauseEndTime - performance.now());
  }

  #stopAfterFailures(reason: string): void {
    const { budget, redactSecrets } = this.#options;
    budget.stop(`Stopped because every run fails: ${redactSecrets(reason).replace(/\.$/, '')}.`);
  }

  /** Spawns the process, then waits for the prompt-cache leases, a request slot, a pause and the budget, in that order. */
  async #scheduleAttempt<Value>(job: Job<Value>): Promise<AttemptOutcome<Value> | undefined> {
    const { concurrency, budget, signal } = this.#options;
    const queueOptions = { priority: job.priority ?? 0 };
    const shouldStart = () => {
      signal.throwIfAborted();
      return !budget.stopReason && job.isNeeded?.() !== false;
    };
    const leases: Lease[] = [];
    try {
      await using attempt = await concurrency.spawnQueue.add(
        async () => (shouldStart() ? job.startAttempt() : undefined),
        queueOptions,
      );
      if (!attempt) return undefined;
      for (const key of job.promptCacheKeys ?? []) leases.push(await this.#promptCacheLock.acquireLease(key));
      return await concurrency.requestQueue.add(async () => {
        if (shouldStart()) await this.#waitForPauseEnd();
        const isAllowed = shouldStart() && (await budget.reserveAttempt(job.estimatedCostUsd));
        return isAllowed ? this.#executeAttempt(job, attempt, leases) : undefined;
      }, queueOptions);
    } finally {
      // Deferred until the caller has counted a failure, so that no further request goes to an unreachable endpoint.
      setImmediate(() => {
        for (const lease of leases) lease.release();
      });
    }
  }

  async #executeAttempt<Value>(
    job: Job<Value>,
    attempt: JobAttempt<Value>,
    leases: Lease[],
  ): Promise<AttemptOutcome<Value>> {
    const { cache, concurrency, budget, signal, abort, redactSecrets } = this.#options;
    let hasResponse = false;
    const recordResponse = () => {
      if (hasResponse) return;
      hasResponse = this.#hasReceivedResponse = true;
      concurrency.recordResponse();
      for (const lease of leases) lease.markWarm();
    };
    let outcome: AttemptOutcome<Value> | undefined;
    try {
      outcome = await attempt.execute((event) => {
        if (isModelOutput(event)) recordResponse();
        if (event.type === 'throttled') this.#handleThrottling(event.retryAfterMs);
        if (event.type === 'near-quota') budget.handleQuotaWarning(event.message);
        if (event.type === 'error' && !event.isRetryable) abort(new UserError(redactSecrets(event.message)));
      });
      // An attempt that succeeded before the abort is cached like any other.
      if (outcome.retryReason !== undefined) signal.throwIfAborted();
      else {
        recordResponse();
        if (job.cacheKey) cache.setValue(job.cacheKey, outcome.value);
      }
      return outcome;
    } finally {
      const counter = outcome && outcome.retryReason === undefined ? job.counter : 'errors';
      budget.recordUsage(outcome?.usage ?? createUsage(), counter);
    }
  }
}
