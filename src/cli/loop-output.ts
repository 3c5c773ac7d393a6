import type { LoopEvent } from '../features/run-loop/options.ts';
import type { DescriptionWriter } from '../features/run-loop/write-description.ts';
import type { LoopResult } from '../formats/loop.ts';
import { redactResult } from '../formats/redact.ts';
import { describeWorseScores, formatIteration, listChangedSkills } from '../reporters/messages/loop.ts';
import { colors, formatField, joinLines } from '../reporters/terminal/layout.ts';
import { formatLoop } from '../reporters/terminal/loop.ts';
import { UserError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';
import type { CommandOutput } from './command.ts';

type LoopListener = (event: LoopEvent) => void;

/** Follows each `snapshot` event with a `step` event that summarizes its last iteration. */
export function withIterationSteps(listener: LoopListener): LoopListener {
  return (event) => {
    listener(event);
    const entry = event.type === 'snapshot' && event.result.history.at(-1);
    if (!entry) return;
    // The confirmation is the last stage.
    const stage = { completed: entry.iteration, total: event.result.max_iterations + 1 };
    listener({ type: 'step', name: `Iteration ${entry.iteration}`, message: formatIteration(entry), stage });
  };
}

/** Creates the output of `run-loop`. With `write`, it writes an accepted rule and the descriptions, unless they scored lower. */
export function finishLoop(
  result: LoopResult,
  writer: DescriptionWriter,
  { write = false, verbose = false },
): CommandOutput<LoopResult> {
  const summary = formatLoop(redactResult(result), writer.storedDescriptions, verbose);
  if (result.exit_reason === 'stopped') return { result, text: summary, exitCode: 2 };
  const exitCode = result.exit_reason === 'all_passed' && !result.regression ? 0 : 1;
  const changedSkills = listChangedSkills(result, writer.storedDescriptions);
  const subject = changedSkills.length > 1 ? 'these descriptions' : 'this description';
  const worseScores = changedSkills.length > 0 ? describeWorseScores(result) : [];
  const writableSkills = worseScores.length > 0 ? [] : changedSkills;
  const rule = result.routing_rule?.status === 'accepted' ? result.routing_rule : undefined;
  const formatWarning = (reason: string) => colors.yellow(formatField('Not written', reason));
  const formatOutput = (writeStatus?: string) =>
    joinLines(
      summary,
      write &&
        worseScores.length > 0 &&
        formatWarning(
          `SKILL.md is unchanged, because in new runs ${subject} scored lower than the original on the ${worseScores.join(' and the ')}.`,
        ),
      writeStatus,
      rule?.file === null &&
        formatField(
          'Hint',
          'These runs have no project. Copy the rule to its instruction file, or pass it with --fixture.',
        ),
    );
  if (!write || (writableSkills.length === 0 && !rule?.file)) return { result, text: formatOutput(), exitCode };
  try {
    const files = writer.writeDescriptions(writableSkills, rule);
    return { result, text: formatOutput(formatField('Written', files.map(toDisplayPath).join('\n'))), exitCode };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const fileCount = writableSkills.length + (rule?.file ? 1 : 0);
    const reason = `${error.message}${fileCount > 1 ? ' No other file was changed.' : ''}`;
    // The runs have been paid for, so the result is still printed and saved.
    return { result, text: formatOutput(formatWarning(reason)), exitCode: 2 };
  }
}
