import type { Diagnosis } from '../../formats/diagnosis.ts';
import type { EvalCase } from '../../formats/eval-case.ts';
import type { RunPlan } from '../../formats/evaluation.ts';
import type { RunLabel } from '../../formats/label.ts';
import { requireService } from '../../runner/host.ts';
import type { QueryRunner } from '../../runner/query-runner.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { addCaseFiles } from '../../session/case-files.ts';
import { createEnvironmentSpec, prepareRunner, validateCase } from '../../session/environment.ts';
import { createRunMetadata, createRunPlan } from '../../session/run-metadata.ts';
import type { Session } from '../../session/session.ts';
import { openSession } from '../../session/session.ts';
import { UserError } from '../../util/errors.ts';
import { awaitAll } from '../../util/promises.ts';
import { formatDiagnoseCommand } from './commands.ts';
import { readDiagnoseInput } from './diagnose-input.ts';
import type { RunnerProvider } from './diagnose-query.ts';
import { diagnoseQuery } from './diagnose-query.ts';
import { findBudgetOverflow } from './listing-budget.ts';
import { checkInstallation, findListingCauses } from './listing-causes.ts';
import type { CauseContext } from './measured-causes.ts';
import { describeCauses } from './measured-causes.ts';
import { listNextSteps } from './next-steps.ts';
import type { DiagnoseOptions } from './options.ts';
import type { Part } from './parts.ts';
import { listParts, selectParts } from './parts.ts';
import { BASELINE_RUN_COUNT, computeMaxRunCount, computeTypicalRunCount } from './search.ts';

type PositiveQuery = EvalCase & RunLabel & { location: string };

const SAMPLING = { runsPerQuery: BASELINE_RUN_COUNT, triggerThreshold: 0.5, purpose: RUN_PURPOSE.diagnosis };
/** The status of the diagnosis is the first of these that a query has. */
const STATUS_PRECEDENCE = ['stopped', 'inconclusive', 'explained', 'triggers'] as const;

/** Prepares each configuration once, for all queries. `runner` has the whole configuration. */
function createRunnerProvider(session: Session, runner: QueryRunner, parts: Part[]): RunnerProvider {
  const getKey = (removedParts: Part[]) => parts.map((part) => Number(removedParts.includes(part))).join('');
  const runners = new Map([[getKey([]), Promise.resolve(runner)]]);
  return (removedParts) =>
    runners.getOrInsertComputed(getKey(removedParts), () =>
      prepareRunner(
        session,
        removedParts.reduce((spec, part) => part.remove(spec), runner.environment.spec),
      ),
    );
}

/** Runs the checks of the listing, and emits the plan. Consumes no tokens. */
async function prepareDiagnosis(session: Session, input: ReturnType<typeof readDiagnoseInput>) {
  const { options, selection, skill } = input;
  const configuration = requireService(session.adapter, session.adapter.configuration, 'diagnosing skills');
  const spec = await addCaseFiles(session, await createEnvironmentSpec(session, selection, input.files), input.rows);
  const runner = await prepareRunner(session, spec);
  const listingContext = { session, configuration, skill, environment: runner.environment };
  const budgetOverflow = await findBudgetOverflow(listingContext);
  const context: CauseContext = { ...listingContext, options, budgetOverflow };
  const parts = [...listParts(spec, session.adapter, options), ...(budgetOverflow?.part ? [budgetOverflow.part] : [])];

  const { isInstalled, cause: installationCause } = checkInstallation(context);
  // If no setting restores the description, no runs can test the budget.
  const isBudgetCause = budgetOverflow?.isNameOnly || !budgetOverflow?.part;
  const listingCauses = [
    installationCause,
    ...findListingCauses(context),
    isBudgetCause ? budgetOverflow?.cause : undefined,
  ].filter((cause) => cause !== undefined);
  const queries: PositiveQuery[] = listingCauses.length > 0 ? [] : input.queries;
  if (listingCauses.length === 0 && queries.length === 0)
    throw new UserError(
      `The model sees the description of ${skill.listedName}, and no eval set has a positive query for it. Pass a prompt that should trigger it:\n  ${formatDiagnoseCommand({ ...options, query: '…' })}`,
    );
  for (const query of queries) validateCase(runner.environment, query, query.location);
  input.notes.forEach(session.addNote);

  const laterRunCount = queries.length * (computeMaxRunCount(parts.length) - BASELINE_RUN_COUNT);
  const plan = createRunPlan(session, runner, queries, SAMPLING, laterRunCount);
  session.emitEvent({ type: 'plan', ...plan });
  if (queries.length > 0)
    session.emitEvent({
      type: 'step',
      name: 'Expected',
      message: `${BASELINE_RUN_COUNT} runs for a query that triggers the skill, and about ${computeTypicalRunCount(parts.length)} to find one cause`,
    });
  const getRunner = createRunnerProvider(session, runner, parts);
  return { context, parts, getRunner, plan, queries, listingCauses, isInstalled };
}

/** Finds the parts of the user's own configuration that keep a skill from triggering. */
export async function diagnose(userOptions: DiagnoseOptions = {}): Promise<Diagnosis> {
  const input = readDiagnoseInput(userOptions);
  await using session = await openSession(input.options);
  const preparation = await prepareDiagnosis(session, input);
  const { context, parts, getRunner, queries, listingCauses, isInstalled } = preparation;
  const diagnoses = await awaitAll(
    queries.map((query) =>
      diagnoseQuery(session, query, selectParts(parts, context.environment.spec, query), getRunner),
    ),
  );
  const causes = [...listingCauses, ...describeCauses(context, diagnoses)];
  const status =
    STATUS_PRECEDENCE.find((name) => diagnoses.some(({ result }) => result.status === name)) ?? 'explained';
  const runs = diagnoses.flatMap(({ runsByMeasurement }) => [...runsByMeasurement.values()].flat());
  return {
    format: 'skill-trigger/diagnosis',
    version: 1,
    skill_name: input.skill.listedName,
    installed: isInstalled,
    status,
    causes,
    queries: diagnoses.map(({ result }) => result),
    next_steps: queries.length > 0 ? listNextSteps(preparation, status, causes, runs) : [],
    stamp: createRunMetadata(session, context.environment, [{ run_details: runs }], SAMPLING),
    spend: session.budget.usage,
    notes: session.notes,
    stopped: diagnoses.find(({ stopReason }) => stopReason)?.stopReason,
  };
}

/** Returns the upper bound on the runs and cost of `diagnose`. Consumes no tokens, and runs no hook. */
export async function planDiagnosis(userOptions: DiagnoseOptions = {}): Promise<RunPlan> {
  const input = readDiagnoseInput(userOptions);
  await using session = await openSession(input.options);
  return (await prepareDiagnosis(session, input)).plan;
}
