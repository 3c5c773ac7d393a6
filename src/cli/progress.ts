import type { ProgressEvent } from '../features/run-eval/options.ts';
import { formatUsage } from '../reporters/messages/evaluation.ts';
import { formatPlan } from '../reporters/terminal/evaluation.ts';
import { colors, formatField, truncateToWidth } from '../reporters/terminal/layout.ts';
import { redactText } from '../util/secrets.ts';
import { writeLog } from './log.ts';
import { RemainingTimeEstimator } from './remaining-time.ts';

const LOG_INTERVAL_MS = 10_000;
const OUTCOME_WIDTH = 6;

type RunEvent = Extract<ProgressEvent, { type: 'run' }>;

export interface ProgressDisplay {
  onProgress(event: ProgressEvent): void;
  clearStatusLine(): void;
}

function formatRun({ run, query }: RunEvent): string {
  return colors.dim(
    run.outcome.padEnd(OUTCOME_WIDTH) + truncateToWidth(redactText(`${run.reason}: ${query}`), OUTCOME_WIDTH),
  );
}

function formatProgress(event: RunEvent, estimator: RemainingTimeEstimator): string {
  return formatField(
    'Progress',
    [formatUsage(event.spend), estimator.formatEstimate(event)].filter(Boolean).join('; '),
  );
}

/** Shows progress on stderr: a status line that is redrawn on a terminal, and a periodic line in a log. */
export async function createProgressDisplay(isVerbose: boolean): Promise<ProgressDisplay> {
  const updateStatusLine = process.stderr.isTTY
    ? (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true })
    : undefined;
  const clearStatusLine = () => updateStatusLine?.clear();
  const estimator = new RemainingTimeEstimator();
  let lastLogTime = performance.now();

  function printLine(text: string): void {
    clearStatusLine();
    writeLog(text);
  }

  function onProgress(event: ProgressEvent): void {
    estimator.recordEvent(event);
    if (event.type === 'note') printLine(colors.yellow(formatField('Note', redactText(event.message))));
    if (event.type === 'step') printLine(formatField(event.name, event.message));
    if (event.type === 'plan') {
      printLine(formatPlan(event));
      updateStatusLine?.(colors.dim('Waiting for the first response…'));
    }
    if (event.type !== 'run' || event.run.reused) return;
    if (isVerbose) printLine(formatRun(event));
    if (updateStatusLine) {
      updateStatusLine(formatProgress(event, estimator));
    } else if (performance.now() - lastLogTime > LOG_INTERVAL_MS) {
      lastLogTime = performance.now();
      printLine(formatProgress(event, estimator));
    }
  }
  return { onProgress, clearStatusLine };
}
