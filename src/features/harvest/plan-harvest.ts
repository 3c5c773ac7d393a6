import type { RunPlan } from '../../formats/evaluation.ts';
import { skillsStateSchema } from '../../formats/harvest.ts';
import { createEnvironmentSpec, prepareRunner } from '../../session/environment.ts';
import { addRequests, createEmptyPlan } from '../../session/plan-extensions.ts';
import { openSession } from '../../session/session.ts';
import { openState } from '../../session/state.ts';
import { MAX_SUGGESTION_REQUESTS } from '../suggest/index.ts';
import { listCompetitors } from './context.ts';
import { SUGGESTION_COUNTS } from './draft-skill.ts';
import type { HarvestSkillsOptions } from './options.ts';
import { findPendingWork, readHarvestInput } from './pending-work.ts';
import { emitTaskStep, MAX_MEASURED_PROMPTS } from './plan-draft.ts';

const MAX_DRAFT_QUERIES = MAX_MEASURED_PROMPTS + SUGGESTION_COUNTS.positives + SUGGESTION_COUNTS.negatives;

/**
 * Emits the recurring tasks, and returns the upper bound on the runs and cost of `harvestSkills`, if no eval set of
 * a draft was extended. Consumes no tokens, and does not save the state.
 */
export async function planSkillHarvest(userOptions: HarvestSkillsOptions = {}): Promise<RunPlan> {
  const { stateName, ...input } = await readHarvestInput(userOptions);
  const { options } = input;
  const { state } = openState(options, stateName, skillsStateSchema);
  const { recurringClusters, pendingDrafts } = await findPendingWork(options, state);
  await using session = await openSession(options);
  for (const { records } of recurringClusters) emitTaskStep(session, records);

  const skills = listCompetitors({ session, ...input }, process.cwd());
  const spec = await createEnvironmentSpec(session, { skills, competitors: [], notes: [] });
  const runner = await prepareRunner(session, spec);
  const taskCount = recurringClusters.length;
  const queryCount = taskCount * MAX_MEASURED_PROMPTS + (taskCount + pendingDrafts.length) * MAX_DRAFT_QUERIES;
  const runCount = queryCount * options.runsPerQuery;
  const runPlan = {
    ...createEmptyPlan(session, []),
    model: runner.environment.preflight.model,
    most_runs: runCount,
    estimated_cost_usd: runCount * runner.estimateRunCostUsd({ query: '' }),
  };
  const plan = addRequests(runPlan, taskCount * (1 + MAX_SUGGESTION_REQUESTS));
  session.emitEvent({ type: 'plan', ...plan });
  return plan;
}
