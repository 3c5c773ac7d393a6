import type { Comparison, EvalResult, RunPlan } from '../../formats/evaluation.ts';
import { type Evaluation, emitPlan, prepareModelEvaluations, readEvalInput } from '../../session/evaluation.ts';
import { parseHostId, parseHostIds, selectHostValues } from '../../session/host-selection.ts';
import { openSessions, type Session, type SessionGroup } from '../../session/session.ts';
import { computeModelTests } from '../../statistics/paired-test.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import type { CompareOptions, RunEvalOptions } from './options.ts';
import { COMPARE_MODELS_OPTIONS, RUN_EVAL_OPTIONS } from './options.ts';

type EvalOptions = RunEvalOptions & Pick<CompareOptions, 'models' | 'hosts'>;

/** Returns the input of each host. Reads the user's files first, so that bad input is reported before any process starts. */
function loadInputs(userOptions: EvalOptions) {
  const { models = [], ...commonOptions } = resolveOptions(
    { ...RUN_EVAL_OPTIONS, ...COMPARE_MODELS_OPTIONS },
    userOptions,
  );
  const hosts = commonOptions.hosts?.length ? parseHostIds(commonOptions.hosts) : [parseHostId(commonOptions.host)];
  return hosts.map((host) => {
    const options = {
      ...commonOptions,
      host,
      hosts,
      allowsUnlistedSkill: hosts.length > 1,
      models: selectHostValues('model', models, host, hosts),
    };
    const choices = options.models.map((model) => ({ model, effort: options.effort }));
    return { options, modelChoices: choices.length > 0 ? choices : undefined, input: readEvalInput(options) };
  });
}

async function prepareHostEvaluations({ sessions }: SessionGroup, inputs: ReturnType<typeof loadInputs>) {
  const evaluations: Evaluation[] = [];
  for (const [index, { input, options, modelChoices }] of inputs.entries())
    evaluations.push(...(await prepareModelEvaluations(sessions[index] as Session, input, options, modelChoices)));
  // A skill that only some hosts drop is a result of the comparison. If all drop it, nothing can be measured.
  const errors = evaluations.map(
    ({ runner, unlistedErrors }) => runner.environment.spec.targetSkills.length === 1 && unlistedErrors[0],
  );
  if (errors.every(Boolean)) throw errors[0];
  return { evaluations, plan: emitPlan(sessions[0], evaluations) };
}

/** Measures the same queries on each host and model in sequence, under one cost limit. */
export async function compareModels(userOptions: CompareOptions): Promise<Comparison> {
  const inputs = loadInputs(userOptions);
  await using group = await openSessions(inputs.map(({ options }) => options));
  const { evaluations } = await prepareHostEvaluations(group, inputs);
  const models: EvalResult[] = [];
  for (const evaluation of evaluations) models.push((await evaluation.execute()).result);
  return {
    format: 'skill-trigger/comparison',
    version: 1,
    models,
    ...(models.length > 1 && { tests: computeModelTests(models) }),
  };
}

/** Measures how often each query triggers the skill. Rejects with a `UserError` when the measurement cannot start. */
export async function runEval(options: RunEvalOptions = {}): Promise<EvalResult> {
  return (await compareModels({ ...options, models: [] })).models[0] as EvalResult;
}

/** Returns the upper bound on the runs and cost of `runEval` or `compareModels`. Consumes no tokens. */
export async function planEval(userOptions: RunEvalOptions | CompareOptions = {}): Promise<RunPlan> {
  const inputs = loadInputs(userOptions);
  await using group = await openSessions(inputs.map(({ options }) => options));
  return (await prepareHostEvaluations(group, inputs)).plan;
}
