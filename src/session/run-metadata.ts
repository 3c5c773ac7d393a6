import { createConversationDigest, getCaseId } from '../formats/eval-case.ts';
import type { QueryResult, RunMetadata, RunPlan } from '../formats/evaluation.ts';
import { getHostName } from '../formats/hosts.ts';
import type { EvaluateOptions, LabeledQuery } from '../runner/evaluate-queries.ts';
import { countRuns } from '../runner/evaluate-queries.ts';
import type { HostEnvironment, Preflight } from '../runner/host.ts';
import type { QueryRunner } from '../runner/query-runner.ts';
import type { EnvironmentSpec } from '../runner/run-spec.ts';
import { MAX_MESSAGE_LENGTH } from '../runner/stopping-rules.ts';
import type { Skill } from '../skills/skill.ts';
import type { Sampling } from '../statistics/sampling.ts';
import { hashJson } from '../util/hash.ts';
import { toDisplayPath } from '../util/paths.ts';
import { VERSION } from '../util/version.ts';
import type { Session } from './session.ts';

const listNames = (skills: Skill[]) => skills.map((skill) => skill.listedName).sort();
const getFixturePath = ({ fixture }: EnvironmentSpec) => (fixture ? toDisplayPath(fixture.sourceDirectory) : null);

export function countCases(queries: LabeledQuery[]): Pick<RunPlan, 'queries' | 'positives' | 'negatives'> {
  const caseCount = new Set(queries.map(getCaseId)).size;
  const positiveCount = new Set(queries.filter((query) => query.should_trigger).map(getCaseId)).size;
  return { queries: caseCount, positives: positiveCount, negatives: caseCount - positiveCount };
}

/** Returns the cost in runs without the prompt cache. The first run writes the cache, and each case adds to it once. */
function weighCachedRuns({ cachedCostRatios }: Preflight, runCount: number, caseCount: number): number {
  const { newCase = 1, repeat = 1 } = cachedCostRatios ?? {};
  return caseCount === 0 ? 0 : 1 + (caseCount - 1) * newCase + (runCount - caseCount) * repeat;
}

/** `maxLaterRunCount` is the upper bound on the runs that follow those of `queries`. */
export function createRunPlan(
  session: Session,
  runner: QueryRunner,
  queries: LabeledQuery[],
  options: EvaluateOptions,
  maxLaterRunCount = 0,
): RunPlan {
  const { spec, preflight } = runner.environment;
  const { maxNewCount, minNewCount, openCaseCount, cachedCount } = countRuns(runner, queries, options);
  const maxRunCount = maxNewCount + maxLaterRunCount;
  const totalCostUsd = queries.reduce((sum, query) => sum + runner.estimateRunCostUsd(query), 0);
  const meanRunCostUsd = queries.length > 0 ? totalCostUsd / queries.length : runner.estimateRunCostUsd({ query: '' });
  return {
    skills: listNames(spec.targetSkills),
    competitors: listNames(spec.competitorSkills),
    fixture: getFixturePath(spec),
    after_messages: spec.priorMessages?.length,
    not_included: session.adapter.configuration?.listOmissions({
      ...spec,
      skills: [...spec.targetSkills, ...spec.competitorSkills],
    }),
    ...(session.hostMetadata.host && { hosts: [session.hostMetadata.host] }),
    model: preflight.model,
    login: session.host.login?.description,
    managed_hooks: session.host.managedHookEvents,
    hook_files: spec.hooks && [...new Set(spec.hooks.map(({ file }) => toDisplayPath(file)))],
    instruction_characters: spec.instructions?.length,
    hook_text_characters: spec.hookText?.length,
    simulated: session.isSimulated,
    ...countCases(queries),
    most_runs: maxRunCount,
    stored_runs: cachedCount,
    estimated_cost_usd: maxRunCount * meanRunCostUsd,
    typical_cost_usd:
      maxLaterRunCount > 0 ? undefined : meanRunCostUsd * weighCachedRuns(preflight, minNewCount, openCaseCount),
    max_cost_usd: session.options.maxCostUsd,
  };
}

/** Returns the first of `plans`, with the runs and the cost of all. */
export function sumRunPlans(plans: RunPlan[]): RunPlan {
  const sumField = (key: 'most_runs' | 'stored_runs' | 'estimated_cost_usd' | 'typical_cost_usd') =>
    plans.reduce((sum, plan) => sum + (plan[key] ?? 0), 0);
  const hosts = [...new Set(plans.flatMap((plan) => plan.hosts ?? []))];
  const logins = new Set(
    plans.flatMap(({ login, hosts = [] }) => (login ? `${getHostName({ host: hosts[0] })}: ${login}` : [])),
  );
  return {
    ...(plans[0] as RunPlan),
    ...(hosts.length > 1 && { hosts, login: [...logins].join('\n') || undefined }),
    model: [...new Set(plans.map(({ model }) => model))].join(', '),
    most_runs: sumField('most_runs'),
    stored_runs: sumField('stored_runs'),
    estimated_cost_usd: sumField('estimated_cost_usd'),
    typical_cost_usd: plans.every((plan) => plan.typical_cost_usd !== undefined)
      ? sumField('typical_cost_usd')
      : undefined,
  };
}

export function createRunMetadata(
  { adapter, hostMetadata, isSimulated, commit, host: { login } }: Session,
  { spec, preflight }: HostEnvironment,
  results: Pick<QueryResult, 'run_details'>[],
  sampling: Sampling,
): RunMetadata {
  // The results of one case share one array of runs.
  const runs = [...new Set(results.map((result) => result.run_details))].flat();
  const respondingModels = new Set(runs.flatMap((run) => (run.outcome !== 'error' && run.model) || []));
  return {
    tool_version: VERSION,
    ...hostMetadata,
    ...(preflight.omittedDescriptions && { descriptions_option: preflight.omittedDescriptions.hostOption }),
    ...(!adapter.capabilities.workspaceReads && { workspace_reads: false }),
    cli_version: preflight.hostVersion,
    model: isSimulated ? 'simulated' : [...respondingModels].sort().join(', ') || null,
    requested_model: preflight.model,
    effort: preflight.effort,
    login: login?.type,
    provider: login?.provider,
    date: new Date().toISOString(),
    commit,
    competitors: listNames(spec.competitorSkills),
    fixture: getFixturePath(spec),
    simulated: isSimulated,
    runs_per_query: sampling.runsPerQuery,
    trigger_threshold: sampling.triggerThreshold,
    max_turns: spec.maxTurns,
    negative_max_turns: spec.negativeMaxTurns,
    max_message_characters: spec.fullRun ? null : MAX_MESSAGE_LENGTH,
    full_run: spec.fullRun,
    after: createConversationDigest(spec.priorMessages),
    ...(spec.installed && { installed: true }),
    ...(spec.hooks && { hooks: true }),
    ...(spec.instructions && { instructions: hashJson(spec.instructions) }),
    ...(spec.hookText && { hook_text: hashJson(spec.hookText) }),
  };
}
