import type { ReplayOptions } from '../features/run-eval/options.ts';
import { buildReplayArguments } from '../features/run-eval/options.ts';
import { RUN_LOOP_OPTIONS } from '../features/run-loop/options.ts';
import type { EvalResult } from '../formats/evaluation.ts';
import type { LoopResult } from '../formats/loop.ts';
import type { SavedResult } from '../formats/select.ts';
import type { OptionTable } from '../util/options.ts';
import { formatArguments, omitOptions } from '../util/options.ts';

/** `run-loop` has every option of `run-eval`. With the omitted ones, a repeated command would not reuse or finish its runs. */
const SET_OPTIONS: OptionTable = Object.fromEntries(
  Object.entries(omitOptions(RUN_LOOP_OPTIONS, 'fresh', 'maxRuns', 'numWorkers') as OptionTable).filter(
    ([, { replayed }]) => !replayed,
  ),
);

export type RecordedOptions = Omit<ReplayOptions, 'skillPath'> & { skillPath?: string | string[]; write?: boolean };

export function buildEvalSetArguments({ evalSet = [] }: ReplayOptions): string[] {
  return [evalSet].flat().map((file) => `--eval-set=${file}`);
}

/** Records the flags of `options` in each evaluation or loop of `result`, so that any report can build commands. */
export function addReplay(result: SavedResult, options: RecordedOptions): SavedResult {
  const addTo = <Result extends EvalResult | LoopResult>(value: Result): Result => {
    const model = value.stamp.simulated ? undefined : value.stamp.requested_model;
    const { host, host_options: hostOption } = value.stamp;
    const args = buildReplayArguments({ ...options, model, host, hostOption } as ReplayOptions);
    const set_args = [...formatArguments(SET_OPTIONS, options), ...(options.write ? ['--write'] : [])];
    return { ...value, replay: { args, set_args } };
  };
  switch (result.format) {
    case 'skill-trigger/eval':
    case 'skill-trigger/loop':
      return addTo(result);
    case 'skill-trigger/comparison':
      return { ...result, models: result.models.map(addTo) };
    case 'skill-trigger/check':
      return {
        ...result,
        models: result.models.map((model) => ({ ...model, evaluation: model.evaluation && addTo(model.evaluation) })),
      };
    case 'skill-trigger/pack': {
      const { verification } = result;
      return {
        ...result,
        verification: { ...verification, triggers: verification.triggers && addTo(verification.triggers) },
      };
    }
    default:
      return result;
  }
}
