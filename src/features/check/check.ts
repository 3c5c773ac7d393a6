import type { CheckResult, ModelCheck } from '../../formats/check.ts';
import type { RunPlan } from '../../formats/evaluation.ts';
import { DEFAULT_HOST_ID } from '../../formats/hosts.ts';
import type { QueryRunner } from '../../runner/query-runner.ts';
import type { EnvironmentSpec } from '../../runner/run-spec.ts';
import type { SpecContext } from '../../session/environment.ts';
import { createEnvironmentSpec, UnlistedSkillError } from '../../session/environment.ts';
import type { EvalInput } from '../../session/evaluation.ts';
import { emitPlan, prepareModelEvaluations } from '../../session/evaluation.ts';
import type { Session } from '../../session/session.ts';
import { openSessions } from '../../session/session.ts';
import { getKeyLine } from '../../skills/edit-front-matter.ts';
import type { Skill } from '../../skills/skill.ts';
import { selectIgnoredFiles } from '../../util/git.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { createTemporaryDirectory } from '../../util/temporary-directory.ts';
import { formatList } from '../../util/text/format.ts';
import { createBaselineRecord, writeBaseline } from './baseline.ts';
import type { CheckContext } from './check-context.ts';
import {
  listInputFlags,
  listUpdateArguments,
  loadCheckContexts,
  resolveCheckOptions,
  validateConversation,
} from './check-context.ts';
import { checkModel } from './check-model.ts';
import { diffState } from './comparison.ts';
import { checkFrozen } from './frozen.ts';
import { findMissingSkills, listLostQueries } from './missing-skills.ts';
import { selectModels } from './model-choices.ts';
import { selectModelScope } from './model-scope.ts';
import type { CheckOptions, ResolvedCheckOptions } from './options.ts';
import type { ProjectState } from './project-state.ts';
import { createBaselineProject, explainUnstoredInstructions, readProjectState } from './project-state.ts';
import type { Scope } from './scope.ts';
import { getCheckStatus, listChangedNames } from './status.ts';

function createHeader(
  options: ResolvedCheckOptions,
  baselineFile: string,
  skills: Skill[] = [],
  updateOptions = options,
) {
  const skillLocations = skills.map(
    (skill) => [skill.listedName, { file: toDisplayPath(skill.file), line: getKeyLine(skill, 'description') }] as const,
  );
  return {
    format: 'skill-trigger/check',
    version: 1,
    mode: options.frozen ? 'frozen' : options.update ? 'update' : 'check',
    baseline: baselineFile,
    simulated: options.offline ?? false,
    arguments: {
      skill_path: options.skillPath,
      input: listInputFlags(options),
      update: listUpdateArguments(updateOptions),
    },
    places: Object.fromEntries(skillLocations),
    limits: { min_precision: options.minPrecision, min_recall: options.minRecall, fail_on_drift: options.failOnDrift },
  } as const;
}

async function readCurrentState(specContext: SpecContext, context: CheckContext) {
  const { input, baselineFile } = context;
  const selection = { ...input.selection, usesCleanTree: true };
  const spec = await createEnvironmentSpec(specContext, selection, [...input.files, baselineFile]);
  validateConversation(context, spec.priorMessages);
  return { spec, state: await readProjectState(specContext, input.selection, spec) };
}

async function readFrozenState(context: CheckContext): Promise<ProjectState> {
  await using directory = createTemporaryDirectory();
  const { options } = context;
  const specContext = { options, adapter: context.selectedHost.adapter, temporaryDirectory: directory.path };
  const isSimulated = options.offline ?? false;
  return (await readCurrentState({ ...specContext, isSimulated, addNote: () => {} }, context)).state;
}

async function prepareCheck(session: Session, context: CheckContext, spec: EnvironmentSpec, state: ProjectState) {
  const { choices, replacement } = await selectModels(session, context, spec, state);
  const comparison = { ...context, state, replacement };
  const scopes = new Map<QueryRunner, Scope>();
  function selectQueries(runner: QueryRunner) {
    const scope = selectModelScope(session, comparison, runner.environment);
    scopes.set(runner, scope);
    if (scope.fullReason) session.addNote(`--changed measures every query, because ${scope.fullReason}.`);
    return [...scope.affected, ...scope.sample];
  }
  const options = { ...context.options, ...(context.options.changed && { selectQueries }) };
  return {
    session,
    comparison,
    scopes,
    evaluations: await prepareModelEvaluations(session, context.input, options, choices, spec),
  };
}

/** Lists the skills that the model can invoke, and that no query should trigger. */
function listUntestedSkills({ selection, queries }: EvalInput): string[] {
  const testedNames = new Set(queries.filter(({ should_trigger }) => should_trigger).map(({ skill }) => skill));
  return selection.skills
    .filter(({ listedName, routing }) => !testedNames.has(listedName) && !routing['disable-model-invocation'])
    .map(({ listedName }) => listedName);
}

/** Returns the failure of each model for which a change in the repository can have removed `skill` from the listing. */
function checkUnlistedSkill(context: CheckContext, state: ProjectState, skill: string): ModelCheck[] {
  return context.records.flatMap((record) => {
    const { changes, project_changes } = diffState({ ...context, state }, record);
    // Another host reads none of the user's settings, and can reject front matter whose routing keys are unchanged.
    const hasCause =
      context.options.host !== DEFAULT_HOST_ID ||
      changes.length > 0 ||
      project_changes.some(({ type }) => type === 'settings');
    const findings = listLostQueries(record, [skill]);
    return hasCause
      ? { host: context.hostLabel, model: record.stamp.requested_model, changes, project_changes, findings }
      : [];
  });
}

/** Like `prepareCheck`, but returns a failure if a skill that passed in the baseline is now unlisted. It needs no run. */
async function prepareListedCheck(
  session: Session,
  context: CheckContext,
): Promise<Awaited<ReturnType<typeof prepareCheck>> | Pick<CheckResult, 'problems' | 'models'>> {
  const { options, records } = context;
  const { spec, state } = await readCurrentState(session, context);
  try {
    const preparation = await prepareCheck(session, context, spec, state);
    const unlistedError = preparation.evaluations
      .flatMap(({ unlistedErrors }) => unlistedErrors)
      .find(({ skillName }) => records.some((record) => listLostQueries(record, [skillName]).length > 0));
    if (unlistedError && !options.update) throw unlistedError;
    return preparation;
  } catch (error) {
    if (!(error instanceof UnlistedSkillError) || options.update) throw error;
    const models = checkUnlistedSkill(context, state, error.skillName);
    if (!models[0]) throw error;
    const changedNames = formatList(listChangedNames(models[0]));
    const problem = `${error.message}${changedNames && ` Changed since the baseline: ${changedNames}.`}`;
    return { problems: [problem], models };
  }
}

/** Compares triggering with a committed baseline, or writes that baseline. */
export async function check(userOptions: CheckOptions = {}): Promise<CheckResult> {
  const initialOptions = resolveCheckOptions(userOptions);
  const failure = initialOptions.update ? undefined : findMissingSkills(initialOptions);
  if (failure) {
    const { baselineFile, ...details } = failure;
    return { ...createHeader(initialOptions, baselineFile), status: 'failed', ...details, notes: [] };
  }
  const contexts = await loadCheckContexts(userOptions);
  const [{ options, updateOptions, baselineFile }] = contexts;
  const inputs = contexts.map(({ input }) => input);
  const skills = inputs.flatMap(({ selection }) => [...selection.skills, ...selection.competitors]);
  const header = createHeader(options, baselineFile, skills, updateOptions);
  const notes = [...new Set(inputs.flatMap((input) => input.notes))];
  const untestedSkills = options.requireEvalSet ? [...new Set(inputs.flatMap(listUntestedSkills))] : [];
  if (untestedSkills.length > 0) {
    const problems = [`--require-eval-set: no query should trigger ${formatList(untestedSkills, 20)}.`];
    return { ...header, status: 'failed', problems, untested_skills: untestedSkills, models: [], notes };
  }
  if (options.frozen) {
    const results = [];
    for (const context of contexts)
      results.push(checkFrozen(context, userOptions, await readFrozenState(context), header.limits));
    const problems = [...new Set(results.flatMap((result) => result.problems))];
    const models = results.flatMap((result) => result.models);
    return { ...header, status: problems.length > 0 ? 'failed' : 'passed', problems, models, notes };
  }

  await using group = await openSessions(contexts.map((context) => context.options));
  const [session] = group.sessions;
  const preparations = [];
  for (const [index, context] of contexts.entries()) {
    const preparation = await prepareListedCheck(group.sessions[index] as Session, context);
    if ('problems' in preparation) return { ...header, status: 'failed', ...preparation, notes: session.notes };
    preparations.push(preparation);
  }
  emitPlan(
    session,
    preparations.flatMap(({ evaluations }) => evaluations),
  );

  const checks = [];
  for (const { session: hostSession, evaluations, comparison, scopes } of preparations)
    for (const evaluation of evaluations)
      checks.push({
        comparison,
        ...(await checkModel(hostSession, comparison, evaluation, scopes.get(evaluation.runner))),
      });
  const models = checks.map(({ modelCheck }) => modelCheck);
  const { status, problems } = getCheckStatus(models, header.limits);
  if (options.update && status === 'passed') {
    for (const [comparison, hostChecks] of Map.groupBy(checks, (check) => check.comparison)) {
      const project = createBaselineProject(comparison.state);
      const records = hostChecks.flatMap(({ measurement }) =>
        measurement ? createBaselineRecord(comparison, measurement, project) : [],
      );
      writeBaseline(baselineFile, records, comparison.replacement?.record);
      const note = explainUnstoredInstructions(comparison.state);
      if (note) session.addNote(note);
    }
    const ignoredFiles = await selectIgnoredFiles([...new Set(inputs.flatMap(({ files }) => files)), baselineFile]);
    if (ignoredFiles.length > 0)
      session.addNote(`git ignores ${formatList(ignoredFiles, 3)}, which CI needs. Commit with git add --force.`);
  }
  return { ...header, status, problems, models, spend: session.budget.usage, notes: session.notes };
}

/** Returns the upper bound on the runs and cost of `check`, without retests and confirmations. Consumes no tokens. */
export async function planCheck(userOptions: CheckOptions = {}): Promise<RunPlan> {
  const contexts = await loadCheckContexts(userOptions);
  await using group = await openSessions(contexts.map(({ options }) => options));
  const evaluations = [];
  for (const [index, context] of contexts.entries()) {
    const session = group.sessions[index] as Session;
    const { spec, state } = await readCurrentState(session, context);
    evaluations.push(...(await prepareCheck(session, context, spec, state)).evaluations);
  }
  return emitPlan(group.sessions[0], evaluations);
}
