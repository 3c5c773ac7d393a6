import { join } from 'node:path';
import type { RunPlan } from '../../formats/evaluation.ts';
import { DEFAULT_CASE_RUN_COUNT } from '../../runner/quality-cases.ts';
import { addQualityRuns, addRequests } from '../../session/plan-extensions.ts';
import { openSession, type Session } from '../../session/session.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { createFileTree, writeFileTree } from '../../util/file-tree.ts';
import { getQualityCaseEngine } from '../pack/index.ts';
import { prepareLoop, readLoopInput, resolveLoopOptions } from '../run-loop/index.ts';
import { MAX_SUGGESTION_REQUESTS } from '../suggest/index.ts';
import { readForgeInput } from './forge-input.ts';
import { createOutlineSkill } from './generate-skill.ts';
import type { ForgeOptions, ResolvedForgeOptions } from './options.ts';
import { getMaxCaseCount } from './requests.ts';
import type { Requirement } from './requirement.ts';

/** The spec and the draft. */
const DRAFT_REQUEST_COUNT = 2;
/** The queries and the cases. */
const MAX_TEST_REQUESTS = MAX_SUGGESTION_REQUESTS + 1;

/** Plans one repair of the description. The skill and its queries do not exist yet, so it uses placeholders. */
async function planDescriptionRepair(session: Session, requirement: Requirement, options: ResolvedForgeOptions) {
  const files = createFileTree({ [SKILL_FILE]: createOutlineSkill(requirement).source });
  const skillPath = writeFileTree(join(session.temporaryDirectory, 'outline', requirement.name), files);
  const rows = Array.from({ length: options.positives + options.negatives }, (_, index) => ({
    query: `placeholder query ${index}`,
    should_trigger: index < options.positives,
  }));
  const loopOptions = resolveLoopOptions({ ...options, skillPath, rows, onProgress: undefined });
  return (await prepareLoop(session, loopOptions, readLoopInput(loopOptions))).plan;
}

/** Returns the upper bound on the runs and cost of `forge`, with every repair and an empty cache. Consumes no tokens. */
export async function planForge(userOptions: ForgeOptions): Promise<RunPlan> {
  const { options, requirement } = readForgeInput(userOptions);
  const { maxRepairAttempts, runsPerQuery, runsPerCase = DEFAULT_CASE_RUN_COUNT, onProgress } = options;
  await using session = await openSession({
    ...options,
    onProgress: (event) => (event.type === 'plan' ? undefined : onProgress?.(event)),
  });
  getQualityCaseEngine(session);
  const repairPlan = await planDescriptionRepair(session, requirement, options);

  // A repaired skill is verified once more, on held-out tests.
  const testSetCount = maxRepairAttempts > 0 ? 2 : 1;
  const verificationCount = maxRepairAttempts + testSetCount;
  const runCount = verificationCount * repairPlan.queries * runsPerQuery + maxRepairAttempts * repairPlan.most_runs;
  const runCostUsd = repairPlan.estimated_cost_usd / repairPlan.most_runs;
  const triggerPlan = { ...repairPlan, most_runs: runCount, estimated_cost_usd: runCount * runCostUsd };
  const qualityRunCount = session.isSimulated ? 0 : verificationCount * getMaxCaseCount(requirement) * runsPerCase;
  const requestCount = DRAFT_REQUEST_COUNT + testSetCount * MAX_TEST_REQUESTS + maxRepairAttempts;
  const plan = addRequests(addQualityRuns(triggerPlan, qualityRunCount), requestCount);
  onProgress?.({ type: 'plan', ...plan });
  return plan;
}
