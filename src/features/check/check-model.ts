import type { EvalQuery } from '../../eval-sets/query.ts';
import type { BaselineRecord, BaselineRow } from '../../formats/baseline.ts';
import type { Finding, ModelCheck } from '../../formats/check.ts';
import { getCaseId, groupByCase } from '../../formats/eval-case.ts';
import { prepareRunner } from '../../session/environment.ts';
import type { Evaluation, Execution } from '../../session/evaluation.ts';
import type { Session } from '../../session/session.ts';
import { scoreSkills } from '../../statistics/scores.ts';
import { compareText } from '../../util/collections.ts';
import { formatCount } from '../../util/text/format.ts';
import type { Measurement } from './baseline.ts';
import { createBaselineSpec } from './baseline-environment.ts';
import { createBaselineRows } from './baseline-rows.ts';
import { getBaselineOptions } from './changes.ts';
import type { Comparison } from './comparison.ts';
import { diffState, selectRecord } from './comparison.ts';
import type { BaselineDiff } from './diff.ts';
import {
  countBaselineHits,
  createFinding,
  diffAgainstBaseline,
  findRemovedQueries,
  NOT_IN_BASELINE,
  selectLabeledRows,
} from './diff.ts';
import { listTruncatedSkills } from './model-scope.ts';
import { formatProjectPath, listUnstoredInstructions } from './project-state.ts';
import { confirmPasses, retestFailures, withPredictedSkill } from './retest.ts';
import type { Scope } from './scope.ts';
import { createFullScope, measureScope } from './scope.ts';
import { compareRows, markHalvedRecall, sortFindings } from './status.ts';

/** With `--update` the new results replace the baseline, so its failures are reported without a retest. */
function reportFailures({ newFailures, failingNewQueries }: BaselineDiff): Finding[] {
  return [
    ...newFailures.map((labels) =>
      withPredictedSkill(createFinding('worse', labels, `It passed before. Now: ${labels[0]?.reason}.`), labels),
    ),
    ...failingNewQueries.map((labels) =>
      createFinding('new', labels, `${NOT_IN_BASELINE} It fails: ${labels[0]?.reason}.`),
    ),
  ];
}

async function retestModel(
  session: Session,
  comparison: Comparison,
  { runner, queries }: Evaluation,
  record: BaselineRecord,
  diff: BaselineDiff,
): Promise<Finding[]> {
  const { options, input, state, replacement } = comparison;
  const failureCount = diff.newFailures.length + diff.failingNewQueries.length;
  if (failureCount === 0) return [];
  const message = formatCount(failureCount, 'new failure');
  session.emitEvent({ type: 'step', name: 'Retesting', message });

  const { spec, preflight } = runner.environment;
  const { changes, project_changes, fileChanges } = diffState(comparison, record);
  const hasChanges =
    changes.length > 0 ||
    fileChanges.some(({ isRestorable }) => isRestorable) ||
    project_changes.some(({ type }) => type === 'settings' || type === 'option');
  const baselineOptions = getBaselineOptions(record);
  // Another `--model` is not a change in the repository, so both states run on it.
  const isOtherModel = record !== replacement?.record && record.stamp.requested_model !== preflight.model;
  const choice = isOtherModel
    ? { model: preflight.model, effort: preflight.effort ?? undefined }
    : { model: record.stamp.requested_model, effort: baselineOptions.effort };
  let baselineRunner = hasChanges ? undefined : Promise.resolve(runner);
  return retestFailures(diff, {
    currentRunner: runner,
    getBaselineRunner() {
      baselineRunner ??= createBaselineSpec(session, spec, record, fileChanges).then((baselineSpec) =>
        prepareRunner(session, { ...baselineSpec, ...choice }),
      );
      return baselineRunner;
    },
    hasChanges,
    changedFiles: fileChanges.map((change) => ({ ...change, name: formatProjectPath(state, change.path) })),
    confirmedCaseIds: new Set(record.queries.filter(({ confirmed }) => confirmed).map(getCaseId)),
    otherShardCaseCount: input.shard ? groupByCase(input.queries).length - groupByCase(queries).length : 0,
    sampling: options,
    baselineSampling: baselineOptions,
  });
}

/** Measures the queries of `scope`, and classifies their differences from `record`. */
async function measureModel(
  session: Session,
  comparison: Comparison,
  evaluation: Evaluation,
  record: BaselineRecord | undefined,
  scope: Scope,
) {
  const findings: Finding[] = [];
  const executions: Execution[] = [];
  const sampleIds = new Set(scope.remaining.length > 0 ? scope.sample.map(getCaseId) : []);

  async function measureQueries(queries: EvalQuery[], isWidened: boolean): Promise<Finding[]> {
    if (isWidened) {
      const message = `${formatCount(groupByCase(queries).length, 'more query')}, because a query of the sample regressed`;
      session.emitEvent({ type: 'step', name: 'Measuring', message });
    }
    const execution = await evaluation.execute(queries);
    executions.push(execution);
    const diff = diffAgainstBaseline(record?.queries ?? [], execution.generateLabelResults(queries));
    findings.push(...diff.findings.filter(({ kind }) => record || kind === 'unmeasured'));
    if (!record) return [];
    if (!comparison.options.update) {
      const retestFindings = await retestModel(session, comparison, evaluation, record, diff);
      findings.push(...retestFindings);
      return retestFindings;
    }
    // An update retests only the sample, to decide whether the remaining verdicts can be kept.
    const newFailures = diff.newFailures.filter(([label]) => label && sampleIds.has(getCaseId(label)));
    const sampleDiff = { newFailures, failingNewQueries: [], findings: [] };
    const sampleFindings = await retestModel(session, comparison, evaluation, record, sampleDiff);
    findings.push(...reportFailures(diff), ...sampleFindings.filter(({ kind }) => kind === 'unmeasured'));
    return sampleFindings;
  }

  const measuredScope = await measureScope(scope, {
    runner: evaluation.runner,
    rows: record?.queries ?? [],
    measureQueries,
  });
  return { ...(executions.at(-1) as Execution), findings, measuredScope };
}

/** Confirms the passing queries that can depend on files, and returns the rows of the new baseline. */
async function createRows(
  { input: { selection }, state }: Comparison,
  { runner }: Evaluation,
  { result, generateLabelResults }: Execution,
  oldRows: BaselineRow[],
) {
  const { confirmedCaseIds, findings } = state.files.values().some(({ text }) => text === undefined)
    ? await confirmPasses(runner, generateLabelResults(), listUnstoredInstructions(state).length > 0)
    : { confirmedCaseIds: new Set<string>(), findings: [] };
  const sharedSkills = [...selection.skills, ...selection.competitors].filter(({ isPrivate }) => !isPrivate);
  const rows = createBaselineRows(result.results, {
    oldRows,
    confirmedCaseIds,
    skillNames: new Set(sharedSkills.map(({ listedName }) => listedName)),
    trackedPaths: [...state.files].flatMap(([path, { isTracked }]) => (isTracked ? path : [])).sort(compareText),
  });
  return { rows, findings };
}

/** `changedScope` is set by `--changed`. `measurement` is set by `--update`. */
export async function checkModel(
  session: Session,
  comparison: Comparison,
  evaluation: Evaluation,
  changedScope?: Scope,
): Promise<{ modelCheck: ModelCheck; measurement?: Measurement }> {
  const { options, input } = comparison;
  const { environment } = evaluation.runner;
  const { model } = environment.preflight;
  const record = selectRecord(comparison, model);
  if (record && record.stamp.requested_model !== model)
    session.addNote(`The baseline has no results for ${model}, so those of ${record.stamp.requested_model} are used.`);

  const scope = changedScope ?? createFullScope(evaluation.queries);
  const { findings, measuredScope, ...execution } = await measureModel(session, comparison, evaluation, record, scope);
  const { result } = execution;
  const oldRows = record?.queries ?? [];
  const keptRows = selectLabeledRows(oldRows, measuredScope.keptQueries);
  const truncatedSkills = listTruncatedSkills(comparison, environment);
  const scoreRows = (rows: Parameters<typeof scoreSkills>[1]) =>
    scoreSkills(result.skills, rows).map(({ name, summary }) => ({ name, summary }));

  const modelCheck: ModelCheck = { host: comparison.hostLabel, model, changes: [], findings };
  if (record) {
    const { changes, project_changes } = diffState(comparison, record);
    Object.assign(modelCheck, {
      changes,
      project_changes,
      baseline_hits: countBaselineHits(oldRows, input.queries),
      baseline_scores: scoreRows(oldRows),
      truncated_skills: truncatedSkills.filter((skill) => result.skills.some(({ name }) => name === skill)),
    } satisfies Partial<ModelCheck>);
    if ((result.shard?.index ?? 1) === 1) findings.push(...findRemovedQueries(oldRows, input));
  }
  if (changedScope)
    modelCheck.scope = {
      measured_queries: groupByCase(input.queries).length - groupByCase(measuredScope.skippedQueries).length,
      total_queries: groupByCase(input.queries).length,
      full_reason: measuredScope.fullReason,
      scores: scoreRows([...result.results, ...keptRows]),
    };

  let measurement: Measurement | undefined;
  if (options.update) {
    const update = await createRows(comparison, evaluation, execution, oldRows);
    findings.push(...update.findings);
    // Without a run, no model responded.
    const stamp = { ...result.stamp, model: result.stamp.model ?? record?.stamp.model ?? null };
    measurement = { stamp, rows: [...update.rows, ...keptRows].sort(compareRows), truncatedSkills };
  }
  const stopped = findings.some(({ kind }) => kind === 'unmeasured') ? session.budget.stopReason : undefined;
  modelCheck.findings = sortFindings(markHalvedRecall(findings, modelCheck.baseline_hits));
  modelCheck.evaluation = { ...result, stopped };
  return { modelCheck, measurement };
}
