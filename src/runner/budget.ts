import type { Usage, UsageSummary } from '../formats/evaluation.ts';
import { createUsage } from '../statistics/usage.ts';
import { RESUME_HINT } from '../util/errors.ts';

export interface BudgetLimits {
  maxCostUsd: number;
  maxRuns?: number;
  ignoreLimitWarning?: boolean;
  /** Set if a host reports no cost. */
  isCostUnreported?: boolean;
}

/** Records the usage of a command, and decides whether another attempt may start. */
export class Budget {
  /** Set once no further attempt may start. */
  stopReason: string | undefined;
  readonly #limits: BudgetLimits;
  readonly #total = { ...createUsage(), runs: 0, reused: 0, errors: 0, asks: 0 };
  readonly #startTime = performance.now();
  #startedCount = 0;
  #activeCount = 0;
  #maxRunCostUsd = 0;
  #usageRecorded = Promise.withResolvers<void>();

  constructor(limits: BudgetLimits) {
    this.#limits = limits;
  }

  get usage(): UsageSummary {
    const seconds = Math.round(performance.now() - this.#startTime) / 1000;
    return {
      ...this.#total,
      tokens: { ...this.#total.tokens },
      seconds,
      ...(this.#limits.isCostUnreported && { cost_unreported: true }),
    };
  }

  stop(reason: string): void {
    this.stopReason ??= `${reason} ${RESUME_HINT}`;
  }

  handleQuotaWarning(warning: string): void {
    if (!this.#limits.ignoreLimitWarning) this.stop(`${warning} Pass --ignore-limit-warning to continue.`);
  }

  /**
   * Waits until the recorded cost plus the estimated cost of active attempts is below `maxCostUsd`. The estimate is the
   * highest cost of an attempt so far, or `estimatedCostUsd` before the first has ended. The limit is therefore exceeded
   * by about one attempt at most, at any concurrency. Returns false if the attempt must not start.
   */
  async reserveAttempt(estimatedCostUsd: number): Promise<boolean> {
    const { maxCostUsd, maxRuns = Number.POSITIVE_INFINITY } = this.#limits;
    for (;;) {
      if (this.#startedCount >= maxRuns) this.stop(`Stopped at --max-runs ${maxRuns}.`);
      if (this.#total.cost_usd >= maxCostUsd) this.stop(`Stopped at --max-cost-usd ${maxCostUsd}.`);
      if (this.stopReason) return false;
      if (this.#total.cost_usd + this.#activeCount * (this.#maxRunCostUsd || estimatedCostUsd) < maxCostUsd) break;
      await this.#usageRecorded.promise;
    }
    this.#startedCount += 1;
    this.#activeCount += 1;
    return true;
  }

  /** Ends an attempt that `reserveAttempt` allowed. */
  recordUsage({ cost_usd, tokens }: Usage, counter: 'runs' | 'asks' | 'errors'): void {
    this.#activeCount -= 1;
    this.#maxRunCostUsd = Math.max(this.#maxRunCostUsd, cost_usd);
    this.#total.cost_usd += cost_usd;
    this.#total[counter] += 1;
    for (const kind of Object.keys(tokens) as (keyof typeof tokens)[]) this.#total.tokens[kind] += tokens[kind];
    this.#usageRecorded.resolve();
    this.#usageRecorded = Promise.withResolvers();
  }

  recordCacheHit(): void {
    this.#total.reused += 1;
  }
}
