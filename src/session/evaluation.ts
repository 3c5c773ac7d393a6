import type { InlineRowOptions } from '../eval-sets/inline-rows.ts';
import { hashLabels } from '../eval-sets/labels.ts';
import type { EvalQuery } from '../eval-sets/query.ts';
import type { Shard } from '../eval-sets/shards.ts';
import { parseShard, selectShard } from '../eval-sets/shards.ts';
import { getCaseId, groupByCase } from '../formats/eval-case.ts';
import { hashEvalSet } from '../formats/eval-set-hash.ts';
import type { EvalResult, QueryResult, Run, RunMetadata, RunPlan } from '../formats/evaluation.ts';
import { collectRunsByCase, createQueryResult } from '../runner/evaluate-queries.ts';
import { omitPassingImpliedLabels } from '../runner/implied-labels.ts';
import { listInstalledContents } from '../runner/installed-configuration.ts';
import type { QueryRunner } from '../runner/query-runner.ts';
import type { EnvironmentSpec, ModelChoice, RunPurpose } from '../runner/run-spec.ts';
import { RUN_PURPOSE } from '../runner/run-spec.ts';
import type { Sampling } from '../statistics/sampling.ts';
import { computeScores } from '../statistics/scores.ts';
import { subtractUsage } from '../statistics/usage.ts';
import { hashJson } from '../util/hash.ts';
import { createEnvironmentSpec, prepareCollectionRunner, type UnlistedSkillError } from './environment.ts';
import type { ResolvedSkillSelectionOptions } from './options.ts';
import { countCases, createRunMetadata, createRunPlan, sumRunPlans } from './run-metadata.ts';
import type { Session } from './session.ts';
import type { SkillSelection } from './skill-selection.ts';
import { readQueries, resolveSkillSelection } from './skill-selection.ts';

/** The skills and labeled queries that a command has read from the user's files. */
export interface EvalInput {
  selection: SkillSelection;
  queries: EvalQuery[];
  notes: string[];
  /** The paths of the eval sets. */
  files: string[];
  shard?: Shard;
}

/** All queries on one model, validated and ready to run. */
export interface Evaluation {
  runner: QueryRunner;
  plan: RunPlan;
  /** The skills of a collection that the host does not list as written. Their positives fail without a run. */
  unlistedErrors: UnlistedSkillError[];
  /** The queries of this shard, or those of `selectQueries`. */
  queries: EvalQuery[];
  /** A further call with `addedQueries` measures those, and returns the results of all calls. */
  execute(addedQueries?: EvalQuery[]): Promise<Execution>;
}

export interface Execution {
  result: EvalResult;
  /**
   * Yields the result of each of `queries`, by default of all measured ones. Unlike `result.results`, it includes every
   * implied label. A collection has one for each pair of a case and a skill, so the results are not retained.
   */
  generateLabelResults(queries?: EvalQuery[]): IteratorObject<QueryResult>;
}

interface EvaluationOptions extends Sampling {
  purpose?: RunPurpose;
  /** Returns the queries to plan and measure on the model of `runner`. */
  selectQueries?(runner: QueryRunner): EvalQuery[];
}

export function readEvalInput(
  options: ResolvedSkillSelectionOptions & InlineRowOptions & { shard?: string; host?: string; hosts?: string[] },
): EvalInput {
  const shard = options.shard === undefined ? undefined : parseShard(options.shard);
  const selection = resolveSkillSelection(options, { allowsUnloaded: true });
  return { selection, shard, ...readQueries(selection, options) };
}

/** Equal for the shards of one command, and different for shards that must not be merged. */
function hashShardGroup(
  spec: EnvironmentSpec,
  allQueries: EvalQuery[],
  metadata: RunMetadata,
  shardCount: number,
): string {
  return hashJson([
    [...spec.targetSkills, ...spec.competitorSkills].map(({ listedName, routing }) => [listedName, routing]),
    hashLabels(allQueries),
    [...new Set(allQueries.map(getCaseId))],
    { ...metadata, model: null, date: null, commit: undefined, fixture: spec.fixture?.hash },
    shardCount,
    ...(spec.hooks ?? []).map(({ hash }) => hash),
    ...(spec.installed ? [listInstalledContents(spec.installed)] : []),
  ]);
}

function createEvaluation(
  session: Session,
  { runner, unlistedErrors }: Pick<Evaluation, 'runner' | 'unlistedErrors'>,
  { queries: allQueries, shard, selection: { unloadedSkills = [] } }: EvalInput,
  options: EvaluationOptions,
): Evaluation {
  const { environment } = runner;
  const queries = shard ? selectShard(allQueries, shard) : (options.selectQueries?.(runner) ?? allQueries);
  const evaluateOptions = { purpose: RUN_PURPOSE.evaluation, ...options };
  const problemBySkill = new Map([
    ...unloadedSkills.map(({ listedName, problem }) => [listedName, problem] as const),
    ...unlistedErrors.map(({ skillName, message }) => [skillName, message] as const),
  ]);
  for (const [name, problem] of problemBySkill)
    session.addNote(`The queries that should trigger ${name} fail without a run. ${problem}`);
  const findProblem = ({ skill, should_trigger, alternative_skills }: EvalQuery) =>
    should_trigger && !alternative_skills ? problemBySkill.get(skill) : undefined;
  const selectRunnable = (labels: EvalQuery[]) =>
    problemBySkill.size === 0 ? labels : labels.filter((label) => !findProblem(label));
  const plan = {
    ...createRunPlan(session, runner, selectRunnable(queries), evaluateOptions),
    ...countCases(queries),
  };
  const skills = environment.spec.targetSkills.map(({ listedName, routing }) => ({
    name: listedName,
    description: routing.description,
  }));
  skills.push(...unloadedSkills.map(({ listedName }) => ({ name: listedName, description: '' })));

  let usageBefore: Session['budget']['usage'] | undefined;
  let measuredQueries: EvalQuery[] = [];
  const runsByCaseId = new Map<string, Run[]>();

  function createLabelResult(query: EvalQuery): QueryResult {
    const reason = findProblem(query);
    if (reason) return { ...createQueryResult(query, [], options), pass: false, reason };
    return createQueryResult(query, runsByCaseId.get(getCaseId(query)) ?? [], options);
  }

  async function execute(addedQueries = queries): Promise<Execution> {
    usageBefore ??= session.budget.usage;
    for (const [caseId, runs] of await collectRunsByCase(runner, selectRunnable(addedQueries), evaluateOptions))
      runsByCaseId.set(caseId, runs);
    measuredQueries = measuredQueries.length === 0 ? addedQueries : measuredQueries.concat(addedQueries);
    const rows = groupByCase(measuredQueries).flatMap((labels) =>
      omitPassingImpliedLabels(labels.map(createLabelResult)),
    );
    const caseRuns = Array.from(runsByCaseId.values(), (runs) => ({ run_details: runs }));
    const metadata = createRunMetadata(session, environment, caseRuns, options);
    // The budget's flag covers all hosts of the command.
    const { cost_unreported: _, ...usage } = subtractUsage(usageBefore, session.budget.usage);
    const result: EvalResult = {
      format: 'skill-trigger/eval',
      version: 1,
      skill_name: plan.skills.join(', '),
      description: (skills.length === 1 && skills[0]?.description) || '',
      ...computeScores(skills, rows),
      stamp: { ...metadata, eval_set_hash: hashEvalSet(allQueries) },
      spend: session.adapter.reportsCost ? usage : { ...usage, cost_unreported: true },
      notes: session.notes,
      stopped: rows.some(({ pass }) => pass === null) ? session.budget.stopReason : undefined,
      shard: shard && { ...shard, of: hashShardGroup(environment.spec, allQueries, metadata, shard.count) },
    };
    return { result, generateLabelResults: (labels = measuredQueries) => labels.values().map(createLabelResult) };
  }
  return { runner, unlistedErrors, plan, queries, execute };
}

/** Prepares one evaluation for each distinct model. Consumes no tokens. */
export async function prepareModelEvaluations(
  session: Session,
  input: EvalInput,
  options: EvaluationOptions,
  modelChoices: ModelChoice[] = [session.options],
  existingSpec?: EnvironmentSpec,
): Promise<Evaluation[]> {
  const { selection, queries, notes, files } = input;
  const spec = existingSpec ?? (await createEnvironmentSpec(session, selection, files));
  const evaluationsByModel = new Map<string, Evaluation>();
  for (const { model, effort } of modelChoices) {
    const preparation = await prepareCollectionRunner(session, { ...spec, model, effort }, queries);
    evaluationsByModel.getOrInsertComputed(preparation.runner.environment.preflight.model, () =>
      createEvaluation(session, preparation, input, options),
    );
  }
  notes.forEach(session.addNote);
  return [...evaluationsByModel.values()];
}

/** Emits and returns one plan for all of `evaluations`. */
export function emitPlan(session: Session, evaluations: Evaluation[]): RunPlan {
  const plan = sumRunPlans(evaluations.map((evaluation) => evaluation.plan));
  session.emitEvent({ type: 'plan', ...plan });
  return plan;
}

/** Prepares the evaluations of one host, and emits their plan. Consumes no tokens. */
export async function prepareEvaluations(
  ...args: Parameters<typeof prepareModelEvaluations>
): Promise<{ plan: RunPlan; evaluations: Evaluation[] }> {
  const evaluations = await prepareModelEvaluations(...args);
  return { plan: emitPlan(args[0], evaluations), evaluations };
}
