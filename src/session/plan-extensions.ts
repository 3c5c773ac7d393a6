import type { RunPlan } from '../formats/evaluation.ts';
import { ESTIMATED_CASE_RUN_COST_USD } from '../runner/quality-cases.ts';
import { ESTIMATED_REQUEST_COST_USD } from '../runner/structured-output.ts';
import type { Session } from './session.ts';

/** Returns the plan of a command that measures no query, or does not know its queries yet. */
export function createEmptyPlan({ host, hostMetadata, options, isSimulated }: Session, skillNames: string[]): RunPlan {
  return {
    skills: skillNames,
    competitors: [],
    fixture: null,
    ...(hostMetadata.host && { hosts: [hostMetadata.host] }),
    model: options.model ?? 'default',
    login: host.login?.description,
    simulated: isSimulated,
    queries: 0,
    most_runs: 0,
    stored_runs: 0,
    estimated_cost_usd: 0,
    max_cost_usd: options.maxCostUsd,
  };
}

function addCost(plan: RunPlan, costUsd: number): RunPlan {
  const estimated_cost_usd = plan.estimated_cost_usd + (plan.simulated ? 0 : costUsd);
  return { ...plan, estimated_cost_usd, typical_cost_usd: undefined };
}

/** Adds an upper bound on structured-output requests to `plan`. */
export function addRequests(plan: RunPlan, requestCount: number): RunPlan {
  return { ...addCost(plan, requestCount * ESTIMATED_REQUEST_COST_USD), most_asks: requestCount };
}

export function addQualityRuns(plan: RunPlan, newCount: number, cachedCount = 0): RunPlan {
  if (newCount + cachedCount === 0) return plan;
  return {
    ...addCost(plan, newCount * ESTIMATED_CASE_RUN_COST_USD),
    most_runs: plan.most_runs + newCount,
    stored_runs: plan.stored_runs + cachedCount,
    quality_runs: newCount,
  };
}
