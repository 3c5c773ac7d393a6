import type { CommandSummary } from '../formats/command-summary.ts';
import { redactResult } from '../formats/redact.ts';
import { limitSummarySize } from '../reporters/summary/limit-size.ts';
import { summarizeResult } from '../reporters/summary/summarize-result.ts';
import type { CommandOutput } from './command.ts';
import { serializeResult } from './log.ts';

/** Creates the output of `--summary`. `progressNotes` are the notes that the command emitted while it ran. */
export function createCommandSummary(command: string, output: CommandOutput, progressNotes: string[]): CommandSummary {
  const { result, exitCode, files, writeError } = output;
  const summary = summarizeResult(result);
  const content = redactResult({
    format: 'skill-trigger/summary' as const,
    version: 1 as const,
    command,
    exit_code: exitCode,
    simulated: summary.simulated ?? false,
    judgement: summary.judgement,
    advice: summary.advice,
    next_command: undefined,
    scores: summary.scores ?? [],
    skills: summary.skills ?? [],
    failures: summary.failures ?? [],
    details: summary.details ?? {},
    notes: [writeError ?? [], progressNotes, summary.notes ?? []].flat(),
  });
  // A false positive of the redaction would corrupt a path or a command, whose arguments are already redacted.
  const verbatimFields = {
    next_command: output.nextCommand ?? summary.next_command,
    report: files?.report,
    result_file: files?.result,
  };
  return limitSummarySize({ ...content, ...verbatimFields, notes: [...new Set(content.notes)] }, serializeResult);
}
