import type { ProgressEvent } from '../features/run-eval/options.ts';
import { formatDuration } from '../util/text/format.ts';

type RunEvent = Extract<ProgressEvent, { type: 'run' }>;

/** Estimates the time until a command ends from its progress events. */
export class RemainingTimeEstimator {
  /** The plan's bound, if runs follow those of the first measurement. */
  #maxRunCount: number | undefined;
  /** The duration of the command if it uses all of its stages. */
  #maxSeconds: number | undefined;
  #elapsedSeconds = 0;
  #hasSteps = false;

  recordEvent(event: ProgressEvent): void {
    if (event.type === 'run') this.#elapsedSeconds = event.spend.seconds;
    if (event.type === 'plan' && event.typical_cost_usd === undefined) this.#maxRunCount = event.most_runs;
    if (event.type !== 'step') return;
    this.#hasSteps = true;
    if (event.stage) this.#maxSeconds = (this.#elapsedSeconds * event.stage.total) / event.stage.completed;
  }

  /** Returns undefined without a basis for an estimate. */
  formatEstimate({ spend: { runs, seconds }, waiting: pendingCount }: RunEvent): string | undefined {
    if (runs === 0) return undefined;
    const pendingSeconds = (pendingCount * seconds) / runs;
    const maxSeconds = this.#maxSeconds ?? (this.#maxRunCount && (this.#maxRunCount * seconds) / runs);
    if (maxSeconds && maxSeconds - seconds > pendingSeconds)
      return `up to ${formatDuration(maxSeconds - seconds)} left`;
    if (pendingCount === 0) return undefined;
    // The steps of a command without a bound, such as the retests of `check`, depend on results that are not known yet.
    return `about ${formatDuration(pendingSeconds)} left${this.#hasSteps ? ' in this step' : ''}`;
  }
}
