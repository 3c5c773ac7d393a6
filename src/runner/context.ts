import type { Budget } from './budget.ts';
import type { AgentHost, HostAdapter } from './host.ts';
import type { JobExecutor } from './job-executor.ts';
import type { ProgressEvent } from './progress.ts';
import type { ModelChoice } from './run-spec.ts';

/** The part of a session that the runner uses. */
export interface RunnerContext {
  readonly adapter: HostAdapter;
  readonly host: AgentHost;
  readonly executor: JobExecutor;
  readonly budget: Budget;
  /** Aborted by the caller's signal, or by an error that no retry can fix. */
  readonly signal: AbortSignal;
  /** True with `--offline`. */
  readonly isSimulated: boolean;
  /** `timeout` is the idle timeout of an attempt, in seconds. */
  readonly options: ModelChoice & { timeout: number };
  emitEvent(event: ProgressEvent): void;
}
