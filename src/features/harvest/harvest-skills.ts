import type { Draft, SkillHarvest } from '../../formats/harvest.ts';
import { skillsStateSchema } from '../../formats/harvest.ts';
import { openSession } from '../../session/session.ts';
import { openState } from '../../session/state.ts';
import { lockState } from '../../session/state-lock.ts';
import { EvaluationStoppedError } from '../../util/errors.ts';
import type { HarvestContext } from './context.ts';
import { writeDraft } from './draft-files.ts';
import type { HarvestSkillsOptions } from './options.ts';
import { findPendingWork, readHarvestInput } from './pending-work.ts';
import { planDraft } from './plan-draft.ts';
import { reviewDraft } from './review-draft.ts';
import type { TaskCluster } from './task-clusters.ts';

/** Drafts a skill and an eval set for each task that recurs in the host's transcripts. */
export async function harvestSkills(userOptions: HarvestSkillsOptions = {}): Promise<SkillHarvest> {
  const { options, configuration, draftsDirectory, stateName } = await readHarvestInput(userOptions);
  const { offline: isSimulated = false, minCount } = options;
  using _lock = await lockState(options, stateName);
  const { state, saveState } = openState(options, stateName, skillsStateSchema);
  const { summary, recurringClusters, pendingDrafts } = await findPendingWork(options, state, saveState);
  const result: SkillHarvest = {
    format: 'skill-trigger/harvest-skills',
    version: 1,
    ...summary,
    drafts: [],
    skipped: [],
    waiting: state.episodes.length,
    simulated: isSimulated,
  };
  if (recurringClusters.length + pendingDrafts.length === 0) return result;

  await using session = await openSession(options);
  const context: HarvestContext = { session, configuration, options, draftsDirectory };
  /** A task from a project with another endpoint stays in the state, for a harvest in that project. */
  function isSendable({ cwd }: { cwd?: string }): boolean {
    const conflict = cwd ? session.host.findProjectConflict?.(cwd) : undefined;
    if (conflict) session.addNote(`Some tasks were not sent to the model: ${conflict}.`);
    return !conflict;
  }
  // The state is saved after each step, so that a killed harvest neither loses nor repeats a draft.
  async function writeAndReviewDraft(draft: Draft): Promise<void> {
    writeDraft(draft);
    draft.files = undefined;
    saveState();
    result.drafts.push(await reviewDraft(context, draft));
    saveState();
  }
  async function processCluster({ records, signatures }: TaskCluster): Promise<void> {
    const plan = await planDraft(context, records, state.drafts);
    session.signal.throwIfAborted();
    state.settled.push(...signatures);
    state.episodes = state.episodes.filter((record) => !records.includes(record));
    const isSkipped = 'skipReason' in plan;
    if (isSkipped)
      result.skipped.push({ prompt: records.at(-1)?.prompt ?? '', count: records.length, reason: plan.skipReason });
    else state.drafts.push(plan);
    saveState();
    if (!isSkipped) await writeAndReviewDraft(plan);
  }
  try {
    for (const draft of pendingDrafts) if (isSendable(draft)) await writeAndReviewDraft(draft);
    for (const cluster of recurringClusters) {
      const records = cluster.records.filter(isSendable);
      if (records.length >= minCount) await processCluster({ ...cluster, records });
    }
  } catch (error) {
    if (!(error instanceof EvaluationStoppedError)) throw error;
    result.stopped = error.message;
  }
  const notes = [...summary.notes, ...session.notes];
  return { ...result, notes, waiting: state.episodes.length, spend: session.budget.usage };
}
