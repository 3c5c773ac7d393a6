import type { CheckResult } from '../../formats/check.ts';
import { groupByCase } from '../../formats/eval-case.ts';
import type { EvalResult, QueryResult } from '../../formats/evaluation.ts';
import { countHosts, formatRequestedModel, getHostName, listHostFlags } from '../../formats/hosts.ts';
import type { LoopResult } from '../../formats/loop.ts';
import type { Replay } from '../../formats/replay.ts';
import type { SavedResult } from '../../formats/select.ts';
import { getLastResults, listEvaluations } from '../../formats/select.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { listCheckAdvice } from './check-advice.ts';
import type { Judgement } from './judgement.ts';
import { judgeResults } from './judgement.ts';
import { describeWorseScores, listChangedSkills } from './loop.ts';
import { isFlag } from './replay.ts';
import { getRoutingRuleHint } from './routing-rule.ts';

interface Action {
  /** What to do next, as a sentence. */
  advice: string;
  /** Absent if the result has no `replay`, or if the advice is not a command. */
  command?: string;
}

export type NextStep = Judgement & Action;

/** With fewer positives or negatives, `run-loop` cannot hold any out. */
const MIN_LOOP_CLASS_SIZE = 2;
/** `check` accepts these flags of `Replay.set_args`. */
const CHECK_FLAGS = ['--eval-set', '--runs-per-query', '--trigger-threshold', '--cache-dir'];
const FIXTURE_ACTION = { advice: 'The model looked for files that do not exist. Provide them with --fixture.' };
const RESUME_ADVICE = 'Run the command again. Finished runs are reused.';

function formatStep(name: string, replay: Replay | undefined, ...extraArgs: string[]): string | undefined {
  return replay && formatCommand('skill-trigger', name, ...new Set([...replay.args, ...replay.set_args, ...extraArgs]));
}

function createBaselineAction(replay: Replay | undefined): Action {
  const checkReplay = replay && {
    args: replay.args.filter((argument) => !isFlag(argument, '--description')),
    set_args: replay.set_args.filter((argument) => isFlag(argument, ...CHECK_FLAGS)),
  };
  const hasOnePath = (replay?.args.filter((argument) => isFlag(argument, '--skill-path')).length ?? 0) <= 1;
  return {
    advice: 'Record a baseline with check --update, so that CI can detect regressions.',
    command: hasOnePath ? formatStep('check', checkReplay, '--update') : undefined,
  };
}

function createRepairAction({ results, replay, stamp }: EvalResult): Action {
  if (stamp.descriptions_option)
    return {
      advice: `${getHostName(stamp)} listed only the names of the skills. Choose a more specific name, or measure with descriptions.`,
      command: formatStep('run-eval', replay, `--host-option=${stamp.descriptions_option}`),
    };
  const failures = results.filter(({ pass }) => pass === false);
  const isMainCause = (cause: string) =>
    failures.filter((row) => row.should_trigger && row.run_details.some(({ miss }) => miss === cause)).length * 2 >
    failures.length;
  if (isMainCause('missing-files')) return FIXTURE_ACTION;
  if (isMainCause('began-writing'))
    return {
      advice: 'Most failing runs ended when the model began to edit. Measure them to the end with --full-run.',
      command: formatStep('run-eval', replay, '--full-run'),
    };
  const countCases = (shouldTrigger: boolean) =>
    groupByCase(results.filter(({ should_trigger }) => should_trigger === shouldTrigger)).length;
  const isCollection = new Set(results.map(({ skill }) => skill)).size > 1;
  if (!isCollection && Math.min(countCases(true), countCases(false)) < MIN_LOOP_CLASS_SIZE)
    return { advice: 'Edit the description, or add queries with suggest: there are too few for run-loop.' };
  return {
    advice: 'If the labels are correct, let run-loop rewrite the descriptions.',
    command: formatStep('run-loop', replay),
  };
}

function hasErrors({ results }: { results: QueryResult[] }): boolean {
  return results.some(({ pass }) => pass === null);
}

/** Returns the flags that select the hosts and the models of all of `evaluations`. */
function listComparisonFlags(evaluations: EvalResult[]): string[] {
  const hasSeveralHosts = countHosts(evaluations.map(({ stamp }) => stamp)) > 1;
  return evaluations.flatMap(({ stamp, replay }) => [
    ...listHostFlags(stamp),
    ...(replay?.args ?? [])
      .filter((argument) => isFlag(argument, '--model'))
      .map((argument) => (hasSeveralHosts ? argument.replace('=', `=${stamp.host}=`) : argument)),
  ]);
}

/** With several models, the step is that of the model with errors, or else with the most failures. */
function getEvaluationStep(evaluations: EvalResult[]): NextStep | undefined {
  const evaluation =
    evaluations.find(hasErrors) ?? evaluations.toSorted((a, b) => b.summary.failed - a.summary.failed)[0];
  if (!evaluation) return undefined;
  const { results, shard, stamp } = evaluation;
  const judgement = judgeResults(results);
  if (evaluations.length > 1 && judgement.kind !== 'all-passed')
    judgement.judgement = `On ${formatRequestedModel(stamp)}: ${judgement.judgement}`;
  if (shard) return { ...judgement, advice: 'Merge the results of all shards with report.' };
  if (judgement.kind !== 'errors' && judgement.kind !== 'all-passed')
    return { ...judgement, ...createRepairAction(evaluation) };
  const ownArgs = evaluation.replay?.args.filter((argument) => !isFlag(argument, '--model')) ?? [];
  const replay = evaluation.replay && { ...evaluation.replay, args: [...listComparisonFlags(evaluations), ...ownArgs] };
  if (judgement.kind === 'errors')
    return { ...judgement, advice: RESUME_ADVICE, command: formatStep('run-eval', replay) };
  if (replay?.args.some((argument) => isFlag(argument, '--description')))
    return { ...judgement, advice: 'Copy the description to SKILL.md.' };
  return { ...judgement, ...createBaselineAction(replay) };
}

function getCheckStep(result: CheckResult): NextStep | undefined {
  const step = getEvaluationStep(listEvaluations(result));
  if (!step) return undefined;
  const { kind, judgement } = step;
  if (result.status === 'error') return { kind: 'errors', judgement, advice: RESUME_ADVICE };
  if (result.status === 'passed')
    return { kind, judgement, advice: result.mode === 'update' ? 'Commit the baseline.' : 'No action is required.' };
  const [repair] = listCheckAdvice(result);
  const advice = [...result.problems, ...(repair ? [repair.text] : [])].join(' ');
  return { kind, judgement, advice, command: repair?.command };
}

function getLoopAction(result: LoopResult): Action {
  const { exit_reason, replay, routing_rule } = result;
  if (exit_reason === 'stopped') return { advice: RESUME_ADVICE, command: formatStep('run-loop', replay) };
  const hasOverride = replay?.args.some((argument) => isFlag(argument, '--description')) ?? false;
  const changedCount =
    describeWorseScores(result).length > 0 ? 0 : listChangedSkills(result).length || Number(hasOverride);
  const targets = [
    changedCount > 0 && `${changedCount > 1 ? 'these descriptions' : 'this description'} to SKILL.md`,
    routing_rule?.status === 'accepted' && routing_rule.file && `the rule to ${routing_rule.file}`,
  ].filter(Boolean);
  const ruleHint = getRoutingRuleHint(result);
  if (targets.length > 0 && !replay?.set_args.includes('--write'))
    return {
      advice: `Add --write to write ${targets.join(' and ')}. Cached runs are reused.${ruleHint ? ` ${ruleHint}` : ''}`,
      command: formatStep('run-loop', replay, '--write'),
    };
  if (exit_reason === 'needs_files') return FIXTURE_ACTION;
  if (exit_reason === 'all_passed') return createBaselineAction(replay);
  if (ruleHint) return { advice: ruleHint, command: formatStep('run-loop', replay, '--routing-rule') };
  return { advice: 'Check the labels of the queries that still fail, or raise --max-iterations.' };
}

/** Returns the judgement of `result` and what to do next. Undefined for a running loop and a result without verdicts. */
export function getNextStep(result: SavedResult): NextStep | undefined {
  switch (result.format) {
    case 'skill-trigger/eval':
    case 'skill-trigger/comparison':
      return getEvaluationStep(listEvaluations(result));
    case 'skill-trigger/check':
      return getCheckStep(result);
    case 'skill-trigger/loop':
      if (result.exit_reason === 'running') return undefined;
      return {
        ...(result.exit_reason === 'stopped'
          ? { kind: 'errors', judgement: 'The loop has no confirmed result.' }
          : judgeResults(getLastResults(result), 'remaining problem')),
        ...getLoopAction(result),
      };
    default:
      return undefined;
  }
}

/** The reports of `check` have their own advice, which depends on the baseline. */
export function getReportedNextStep(result: SavedResult): NextStep | undefined {
  return result.format === 'skill-trigger/check' ? undefined : getNextStep(result);
}
