import type { QueryResult } from '../../formats/evaluation.ts';
import type { LoopResult } from '../../formats/loop.ts';
import type { Replay } from '../../formats/replay.ts';
import type { SavedResult } from '../../formats/select.ts';
import { getLastResults, isShardableResult, listEvaluations } from '../../formats/select.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';

export interface Failure extends QueryResult {
  /** The `run-eval` arguments that reproduce the listing and the model. */
  args: string[];
  /** The arguments that name the eval sets, unless they were found next to the skill. */
  evalSetArgs?: string[];
}

type LoopDescriptions = Pick<LoopResult, 'skills' | 'best_description'>;

/** Whether `argument` is one of `flags`, with or without a value. */
export function isFlag(argument: string, ...flags: string[]): boolean {
  return flags.includes(argument.split('=', 1)[0] ?? '');
}

/** The command exits 1 if the failure recurs. */
export function formatReplayCommand(failure: Failure): string {
  const { args, query, skill, should_trigger, alternative_skills = [], files, prior_messages } = failure;
  const caseArguments = files || prior_messages ? [...(failure.evalSetArgs ?? []), `--case=${failure.case_id}`] : [];
  const labelArguments = (skill ? [skill, ...alternative_skills] : []).map(
    (name) => `--${should_trigger ? 'expected' : 'forbidden'}-skill=${name}`,
  );
  return formatCommand('skill-trigger', 'run-eval', ...args, ...labelArguments, ...caseArguments, `--query=${query}`);
}

/** `run-eval` overrides one description, so the other skills of a loop are competitors, as they are in their files. */
function selectLoopSkill({ skills, best_description }: LoopDescriptions, name: string, args: string[]): string[] {
  const otherArgs = args.filter((argument) => !isFlag(argument, '--description'));
  if (!skills) return [...otherArgs, `--description=${best_description}`];
  const skill = skills.find((candidate) => candidate.name === name);
  if (!skill) return args;
  return [
    `--skill-path=${skill.file}`,
    `--description=${skill.best_description}`,
    ...(args.some((argument) => isFlag(argument, '--skill-path')) ? [] : ['--with=.']),
    ...otherArgs
      .filter((argument) => !isFlag(argument, '--only', '--skip'))
      .map((argument) => argument.replace(/^--skill-path=/, '--with=')),
  ];
}

/** Lists the failed queries of `result`, each with the arguments that replay it. Empty if `replay` was not recorded. */
export function listReplayableFailures(result: SavedResult): Failure[] {
  if (result.format === 'skill-trigger/eval') return listFailures(result.results, result.replay);
  if (result.format === 'skill-trigger/loop') return listFailures(getLastResults(result), result.replay, result);
  if (isShardableResult(result)) return listEvaluations(result).flatMap(listReplayableFailures);
  const evaluation = result.format === 'skill-trigger/pack' && result.verification.triggers;
  return evaluation ? listReplayableFailures(evaluation) : [];
}

function createFailure(row: QueryResult, { args, set_args }: Replay, loop?: LoopDescriptions): Failure {
  // A loop accepts several skill paths, and `run-eval` only one.
  const firstPathIndex = args.findIndex((argument) => isFlag(argument, '--skill-path'));
  const evalArgs = args.map((argument, index) =>
    index > firstPathIndex ? argument.replace(/^--skill-path=/, '--with=') : argument,
  );
  return {
    ...row,
    args: loop ? selectLoopSkill(loop, row.skill, evalArgs) : evalArgs,
    evalSetArgs: set_args.filter((argument) => isFlag(argument, '--eval-set')),
  };
}

function listFailures(rows: QueryResult[], replay: Replay | undefined, loop?: LoopResult): Failure[] {
  if (!replay) return [];
  return rows
    .filter(({ pass, run_details }) => !pass && run_details.length > 0)
    .map((row) => createFailure(row, replay, loop));
}

/** With `loop`, the commands use its best descriptions. */
export function createReplayFormatter(replay: Replay, loop?: LoopDescriptions): (row: QueryResult) => string {
  return (row) => formatReplayCommand(createFailure(row, replay, loop));
}
