import { inspect } from 'node:util';
import type { ProgressEvent } from '../features/run-eval/options.ts';
import { RESUME_HINT, UserError } from '../util/errors.ts';
import { convertSystemError } from '../util/temporary-directory.ts';
import { stripControlCharacters } from '../util/text/sanitize.ts';
import { writeLog, writeResult } from './log.ts';
import { parseArguments } from './parse-arguments.ts';

const INTERRUPTED_EXIT_CODE = 130;

async function runCommand(args: string[], signal: AbortSignal): Promise<number> {
  const invocation = await parseArguments(args);
  if (!invocation) return 0;
  const [{ readConfig }, { createProgressDisplay }] = await Promise.all([
    import('./config/read-config.ts'),
    import('./progress.ts'),
  ]);
  const { command, options: flagOptions } = invocation;
  command.validateFlags?.(flagOptions);
  const config = await readConfig(command, flagOptions);
  const options = { ...config.options, ...flagOptions };

  const display = await createProgressDisplay(options.verbose === true);
  const notes: string[] = [];
  // An agent reads stderr together with stdout, so a summary replaces the progress unless a terminal shows it.
  const showsProgress = !options.summary || process.stderr.isTTY;
  function onProgress(event: ProgressEvent): void {
    if (event.type === 'note') notes.push(event.message);
    if (showsProgress) display.onProgress(event);
  }

  for (const message of config.notes) onProgress({ type: 'note', message });
  const output = await command.run(options, { signal, onProgress }).finally(display.clearStatusLine);
  if (options.summary) {
    const { createCommandSummary } = await import('./summary-output.ts');
    writeResult(createCommandSummary(command.name, output, notes));
  } else {
    writeLog(output.text);
    if (options.json ?? !process.stdout.isTTY) writeResult(output.result);
  }
  return output.exitCode;
}

/**
 * Runs a command line and returns its exit code. Errors are printed to stderr, not thrown. If `signal` is aborted with
 * a number as its reason, that number is the exit code.
 */
export async function runCli(args: string[], signal: AbortSignal): Promise<number> {
  try {
    return await runCommand(args, signal);
  } catch (error) {
    if (signal.aborted) {
      writeLog(`Interrupted. ${RESUME_HINT}`);
      return typeof signal.reason === 'number' ? signal.reason : INTERRUPTED_EXIT_CODE;
    }
    // Any other error is a bug, so it is printed with its stack trace.
    const reportedError = convertSystemError(error);
    const message = reportedError instanceof UserError ? reportedError.message : inspect(error);
    const { redactText } = await import('../util/secrets.ts');
    writeLog(stripControlCharacters(redactText(message)));
    return 2;
  }
}
