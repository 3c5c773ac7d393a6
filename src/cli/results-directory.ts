import { appendFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { ReleaseEvent } from '../features/pack/options.ts';
import type { LoopEvent } from '../features/run-loop/options.ts';
import type { LoopResult } from '../formats/loop.ts';
import { redactResult } from '../formats/redact.ts';
import type { SavedResult } from '../formats/select.ts';
import { renderHtml } from '../reporters/html/render-html.ts';
import { renderFailures } from '../reporters/markdown/failures.ts';
import { renderLoopDecisions, renderLoopState } from '../reporters/markdown/loop-log.ts';
import { getReportedNextStep } from '../reporters/messages/next-step.ts';
import { listReplayableFailures } from '../reporters/messages/replay.ts';
import { colors, formatField, joinLines, LABEL_WIDTH } from '../reporters/terminal/layout.ts';
import { formatNextStep } from '../reporters/terminal/next-step.ts';
import { writeOutputFile } from '../results/output-files.ts';
import { appendEvent, createResultsDirectory } from '../results/results-directory.ts';
import { RESUME_HINT, UserError } from '../util/errors.ts';
import { toJson, writeFileAtomically } from '../util/files.ts';
import { toDisplayPath } from '../util/paths.ts';
import { writeCiReports } from './ci-reports.ts';
import type { CommandContext, CommandOutput } from './command.ts';
import { addFullRunNote, findFullRunCommand, formatFullRunHint } from './full-run-hint.ts';
import type { ResultsOptions } from './options.ts';
import { RESULTS_OPTIONS } from './options.ts';
import type { RecordedOptions } from './replay.ts';
import { addReplay } from './replay.ts';

type RecordedEvent = LoopEvent | ReleaseEvent;

async function openInBrowser(file: string): Promise<void> {
  await (await import('open')).default(resolve(file));
}

/**
 * Runs `execute` and records its events and result in a directory that is created with the `plan` event. A later write
 * error must not abort paid runs, so it is reported at the end.
 */
export async function runWithResultsDirectory(
  commandName: string,
  options: ResultsOptions & RecordedOptions & CommandContext,
  execute: (onProgress: (event: RecordedEvent) => void) => Promise<CommandOutput<SavedResult>>,
): Promise<CommandOutput> {
  const { resultsDir: parentDirectory = RESULTS_OPTIONS.resultsDir.default, report = 'auto' } = options;
  const hasReport = report !== 'none';
  let directory = '';
  let loopSnapshot: LoopResult | undefined;
  let writtenDecisionCount = 0;
  let browserLaunch: Promise<void> | undefined;
  let firstWriteError: string | undefined;
  const getReportFile = () => (report === 'auto' ? join(directory, 'report.html') : report);

  function tryWrite(write: () => void): void {
    try {
      write();
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      firstWriteError ??= code ? `${toDisplayPath(resolve(directory))}: cannot be written (${code}).` : message;
    }
  }

  function writeLoopLog(result: LoopResult): void {
    const decisions = renderLoopDecisions(result);
    appendFileSync(join(directory, 'DECISIONS.md'), decisions.slice(writtenDecisionCount).join(''));
    writtenDecisionCount = decisions.length;
    writeFileAtomically(join(directory, 'STATE.md'), renderLoopState(result));
  }

  function saveResult(result: SavedResult): void {
    tryWrite(() => writeFileAtomically(join(directory, 'results.json'), toJson(result)));
    if (result.format === 'skill-trigger/loop') tryWrite(() => writeLoopLog(result));
    if (!hasReport) return;
    tryWrite(() => writeOutputFile({ path: getReportFile(), flag: '--report' }, renderHtml(result)));
    if (options.open) browserLaunch ??= openInBrowser(getReportFile()).catch(() => {});
  }

  function recordEvent(event: RecordedEvent): void {
    if (event.type === 'folder') {
      directory = event.dir;
    } else if (event.type === 'snapshot') {
      if (!loopSnapshot && hasReport)
        options.onProgress({ type: 'step', name: 'Report', message: toDisplayPath(resolve(getReportFile())) });
      loopSnapshot = redactResult(addReplay(event.result, options) as LoopResult);
      saveResult(loopSnapshot);
    } else {
      if (event.type === 'plan') {
        const skillLabel = event.skills.length === 1 ? (event.skills[0] ?? '') : 'library';
        directory ||= createResultsDirectory(parentDirectory, skillLabel, commandName);
      }
      const redactedEvent = redactResult(event);
      if (directory) tryWrite(() => appendEvent(directory, redactedEvent));
      options.onProgress(redactedEvent);
    }
  }

  const output = await execute(recordEvent).catch((error: unknown) => {
    const stopped = error instanceof UserError ? error.message : `Interrupted. ${RESUME_HINT}`;
    if (loopSnapshot) saveResult({ ...loopSnapshot, exit_reason: 'stopped', stopped });
    throw error;
  });
  const { exitCode } = output;
  // `report` keeps the flags and the notes of the command that saved the result.
  const isMeasured = commandName !== 'report';
  const replayableResult = isMeasured ? addReplay(output.result, options) : output.result;
  const fullRunCommand = isMeasured && findFullRunCommand(replayableResult);
  const result = redactResult(fullRunCommand ? addFullRunNote(replayableResult, fullRunCommand) : replayableResult);
  const nextStep = output.text ? getReportedNextStep(result) : undefined;
  // If the command failed after its runs, as when a file could not be written, its own message has the remedy.
  const hasNextStep = nextStep && (exitCode !== 2 || nextStep.kind === 'errors');
  const text = joinLines(
    output.text,
    !!fullRunCommand && !nextStep?.command?.endsWith('--full-run') && formatFullRunHint(fullRunCommand),
    hasNextStep && formatNextStep(nextStep),
  );
  directory ||= createResultsDirectory(parentDirectory, commandName);
  saveResult(result);
  tryWrite(() => writeCiReports(result, options));
  const failures = listReplayableFailures(result);
  if (failures.length > 0)
    tryWrite(() =>
      writeFileAtomically(
        join(directory, 'failures.md'),
        renderFailures(
          failures,
          failures.some(({ args }) => args.includes('--offline')),
        ),
      ),
    );
  await browserLaunch;

  const locationLine = firstWriteError
    ? colors.yellow(formatField('Not saved', firstWriteError))
    : colors.dim('Report'.padEnd(LABEL_WIDTH)) + toDisplayPath(resolve(hasReport ? getReportFile() : directory));
  return {
    result,
    text: text ? `${text}\n${locationLine}` : locationLine,
    exitCode: firstWriteError ? 2 : exitCode,
    files: firstWriteError
      ? undefined
      : { report: hasReport ? resolve(getReportFile()) : undefined, result: resolve(directory, 'results.json') },
    writeError: firstWriteError,
  };
}
