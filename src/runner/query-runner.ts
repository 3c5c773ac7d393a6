import type { EvalCase } from '../formats/eval-case.ts';
import { pickCase } from '../formats/eval-case.ts';
import type { Outcome, Run } from '../formats/evaluation.ts';
import { awaitAll } from '../util/promises.ts';
import type { RunnerContext } from './context.ts';
import type { AgentHost, HostEnvironment, HostEvent, HostProcess } from './host.ts';
import type { AttemptOutcome, CacheKey } from './job.ts';
import { readEvents } from './read-events.ts';
import type { RunSpec } from './run-spec.ts';
import { getRunKey, listPriorMessages } from './run-spec.ts';
import { TriggerDetector } from './trigger-detector.ts';

export interface RunScheduling {
  /** A higher value starts earlier. */
  priority?: number;
  isNeeded?: () => boolean;
}

/** Skill names are not redacted, because scores depend on them. */
function redactOutcome(outcome: Outcome, host: AgentHost): Outcome {
  return {
    ...outcome,
    reason: outcome.outcome === 'error' ? host.redactSecrets(outcome.reason) : outcome.reason,
    reply: host.redactSecrets(outcome.reply),
    trail: outcome.trail.map((call) => ({ ...call, detail: host.redactSecrets(call.detail) })),
  };
}

/** Executes the trigger runs of one environment as jobs. */
export class QueryRunner {
  readonly environment: HostEnvironment;
  readonly #context: RunnerContext;
  readonly #targetSkillNames: Set<string>;

  constructor(context: RunnerContext, environment: HostEnvironment) {
    this.environment = environment;
    this.#context = context;
    this.#targetSkillNames = new Set(environment.spec.targetSkills.map(({ listedName }) => listedName));
  }

  estimateRunCostUsd(evalCase: EvalCase): number {
    const { spec, preflight } = this.environment;
    const messageLength = listPriorMessages(spec, evalCase).reduce((sum, { content }) => sum + content.length, 0);
    const scale = 1 + messageLength / (preflight.requestLength ?? Infinity);
    return this.#context.isSimulated ? 0 : preflight.estimatedRunCostUsd * scale;
  }

  /** Prepares the cases whose fingerprint is still unknown. May run the user's code, so a dry run must not call it. */
  async prepareCases(cases: EvalCase[]): Promise<void> {
    const { environment } = this;
    const unpreparedCases = cases.filter((evalCase) => environment.getFingerprint(evalCase) === undefined);
    await awaitAll(unpreparedCases.map((evalCase) => environment.prepareCase(pickCase(evalCase))));
  }

  /** Finds no run of a case that still needs `prepareCases`. */
  getCachedRun(spec: RunSpec): Run | undefined {
    const cacheKey = this.#getCacheKey(spec);
    return cacheKey && this.#context.executor.getCachedValue<Run>(cacheKey);
  }

  /** Returns the cached run or a new one. Undefined if the budget is exhausted or the run is no longer needed. */
  async executeRun(spec: RunSpec, scheduling: RunScheduling = {}): Promise<Run | undefined> {
    const { executor, budget, signal } = this.#context;
    if (this.environment.getFingerprint(spec.evalCase) === undefined) await this.environment.prepareCase(spec.evalCase);
    const result = await executor.executeJob<Run>({
      ...scheduling,
      cacheKey: this.#getCacheKey(spec),
      counter: 'runs',
      estimatedCostUsd: this.estimateRunCostUsd(spec.evalCase),
      promptCacheKeys: this.environment.getPromptCacheKeys(spec.evalCase),
      startAttempt: async () => {
        const hostProcess = await this.environment.startProcess(spec);
        return {
          execute: (onEvent) => this.#detectTrigger(hostProcess, spec, onEvent),
          [Symbol.asyncDispose]: () => hostProcess[Symbol.asyncDispose](),
        };
      },
    });
    const run = result?.isCached ? { ...result.value, reused: true } : result?.value;
    if (run) {
      const { evalCase, purpose, repeatIndex: index } = spec;
      const progress = { spend: budget.usage, waiting: executor.pendingCount };
      this.#context.emitEvent({ type: 'run', ...pickCase(evalCase), purpose, index, run, ...progress });
    }
    signal.throwIfAborted();
    return run;
  }

  #getCacheKey(spec: RunSpec): CacheKey | undefined {
    const namespace = this.environment.getFingerprint(spec.evalCase);
    return namespace === undefined ? undefined : { namespace, key: getRunKey(spec) };
  }

  async #detectTrigger(
    hostProcess: HostProcess,
    { evalCase: { query }, labels }: RunSpec,
    onEvent: (event: HostEvent) => void,
  ): Promise<AttemptOutcome<Run>> {
    const { host, signal, options } = this.#context;
    const detector = new TriggerDetector({
      query,
      labels,
      targetSkillNames: this.#targetSkillNames,
      rules: this.environment.spec,
    });
    const startTime = performance.now();
    const usage = await readEvents(hostProcess, options.timeout, (event) => {
      onEvent(event);
      // The events of a process that is being terminated do not reflect the model's behavior.
      return signal.aborted || detector.handleEvent(event) !== undefined;
    });
    const outcome = redactOutcome(detector.outcome ?? detector.createError('the run ended without an outcome'), host);
    const value = { ...outcome, ...usage, seconds: Math.round(performance.now() - startTime) / 1000 };
    return { value, usage, retryReason: outcome.outcome === 'error' ? outcome.reason : undefined };
  }
}
