import type { TryQueryOptions } from '../features/run-eval/options.ts';
import { buildReplayArguments } from '../features/run-eval/options.ts';
import type { Run } from '../formats/evaluation.ts';
import { BEGAN_WRITING_PREFIX } from '../formats/label.ts';
import type { SavedResult } from '../formats/select.ts';
import { listReplayableFailures } from '../reporters/messages/replay.ts';
import { colors, formatField, formatUnwrappedField } from '../reporters/terminal/layout.ts';
import { redactText } from '../util/secrets.ts';
import { formatCommand } from '../util/text/shell-quote.ts';
import { buildEvalSetArguments } from './replay.ts';

const EXPLANATION = 'A run ended when the model began to edit. To see whether the skill triggers after the work, run:';

const wasEndedByEdit = ({ limit }: Run) => limit?.startsWith(BEGAN_WRITING_PREFIX) ?? false;

function formatFullRunCommand(args: string[]): string {
  return formatCommand('skill-trigger', 'run-eval', ...args.map((argument) => redactText(argument)), '--full-run');
}

/** Returns the command that repeats the evaluation with `--full-run`, if a positive failed because of an edit. */
export function findFullRunCommand(result: SavedResult): string | undefined {
  const failure = listReplayableFailures(result).find(
    ({ should_trigger, pass, run_details }) => should_trigger && pass === false && run_details.some(wasEndedByEdit),
  );
  return failure && formatFullRunCommand([...failure.args, ...(failure.evalSetArgs ?? [])]);
}

export function formatFullRunHint(command: string): string {
  return `${formatField('Hint', EXPLANATION)}\n${colors.cyan(formatUnwrappedField('', command))}`;
}

/** Returns the hint for a failed `--query`, if an edit ended its run before a skill that was expected. */
export function formatTrialHint(run: Run, options: TryQueryOptions): string | undefined {
  const { query, case: caseId, expectedSkill = [], forbiddenSkill = [] } = options;
  if (!wasEndedByEdit(run) || (expectedSkill.length === 0 && forbiddenSkill.length > 0)) return undefined;
  return formatFullRunHint(
    formatFullRunCommand([
      ...buildReplayArguments(options),
      ...expectedSkill.map((name) => `--expected-skill=${name}`),
      ...forbiddenSkill.map((name) => `--forbidden-skill=${name}`),
      ...(caseId === undefined ? [] : [...buildEvalSetArguments(options), `--case=${caseId}`]),
      `--query=${query}`,
    ]),
  );
}

/** Stores the hint as a note, so that `report` can show it without the options of the original command. */
export function addFullRunNote(result: SavedResult, command: string): SavedResult {
  const addNote = <Result extends { notes: string[] }>(value: Result): Result => ({
    ...value,
    notes: [...value.notes, `${EXPLANATION} ${command}`],
  });
  if (result.format === 'skill-trigger/comparison') return { ...result, models: result.models.map(addNote) };
  return result.format === 'skill-creator/eval' || result.format === 'skill-creator/loop' ? result : addNote(result);
}
