import { join, resolve } from 'node:path';
import type { SkillsState, TaskRecord } from '../../formats/harvest.ts';
import type { ScanSummary } from '../../formats/transcript-scan.ts';
import type { HostAdapter } from '../../runner/host.ts';
import { requireService } from '../../runner/host.ts';
import type { HostConfiguration } from '../../runner/host-configuration.ts';
import { loadHostAdapter } from '../../session/host-registry.ts';
import type { TranscriptOptions } from '../../session/options.ts';
import { ensureStateDirectory } from '../../session/state.ts';
import { readNewTasks } from '../../session/transcript-scan.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { isExistingPath } from '../../util/create-directory.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { HARVEST_SKILLS_OPTIONS, type HarvestSkillsOptions, type ResolvedHarvestSkillsOptions } from './options.ts';
import { needsReview } from './review-draft.ts';
import type { TaskCluster } from './task-clusters.ts';
import { clusterTasks } from './task-clusters.ts';
import { createTaskRecord, keepLatestRecords, removeRecordSecrets } from './task-records.ts';

/** The record limits are applied at this interval during a scan, to bound its memory use. */
const RECORDS_PER_PRUNE = 500;

/** Throws if the host would load the drafts from the directory before they have passed their evaluation. */
function resolveDraftsDirectory(adapter: HostAdapter, configuration: HostConfiguration, options: HarvestSkillsOptions) {
  const directory = resolve(
    options.draftsDir ?? join(ensureStateDirectory(options), options.offline ? 'simulated-drafts' : 'drafts'),
  );
  if (!configuration.isSkillSearchDirectory(directory)) return directory;
  throw new UserError(
    `${options.draftsDir ?? directory}: ${adapter.displayName} would load untested drafts from this directory. Pass another with --drafts-dir.`,
  );
}

/** Adds the tasks after the watermark to `state`. Of two records with the same id, the one with more steps is kept. */
async function collectTaskRecords(options: TranscriptOptions, state: SkillsState): Promise<ScanSummary> {
  const redactedRecords = new WeakSet(state.episodes);
  const indexById = (records: TaskRecord[]) => new Map(records.map((record) => [record.id, record]));
  let recordsById = indexById(state.episodes);
  let addedCount = 0;
  const summary = await readNewTasks(options, state, (task) => {
    const record = createTaskRecord(task);
    if (!record || record.steps.length < (recordsById.get(record.id)?.steps.length ?? 0)) return;
    recordsById.set(record.id, record);
    if (++addedCount % RECORDS_PER_PRUNE === 0) recordsById = indexById(keepLatestRecords(recordsById.values()));
  });
  if (summary.changed === 0) return summary;
  state.episodes = keepLatestRecords(recordsById.values());
  removeRecordSecrets(state.episodes.filter((record) => !redactedRecords.has(record)));
  state.most = undefined;
  return summary;
}

/** Clusters the records of `state`, removes those of already processed tasks, and stores the largest cluster size. */
function updateClusters(state: SkillsState): TaskCluster[] {
  const clusters = clusterTasks(state.episodes, state.settled);
  const clusteredRecords = new Set(clusters.flatMap(({ records }) => records));
  state.episodes = state.episodes.filter((record) => clusteredRecords.has(record));
  state.most = clusters[0]?.records.length ?? 0;
  return clusters;
}

/** Validates the options of `harvest skills`, and returns them with the locations that they select. */
export async function readHarvestInput(userOptions: HarvestSkillsOptions) {
  const options = resolveOptions(HARVEST_SKILLS_OPTIONS, userOptions);
  const { offline: isSimulated = false } = options;
  const adapter = await loadHostAdapter();
  const configuration = requireService(adapter, adapter.configuration, 'harvesting skills');
  const draftsDirectory = resolveDraftsDirectory(adapter, configuration, options);
  if (isSimulated && options.install)
    throw new UserError(
      '--install cannot be used with --offline, because a simulated evaluation does not validate a draft.',
    );
  // A simulated harvest has its own state, so that it does not mark tasks as processed for a real one.
  const stateName = isSimulated ? 'simulated-skills' : 'skills';
  return { options, configuration, draftsDirectory, stateName };
}

/** Updates `state` in memory from the transcripts, and returns the tasks and drafts that need a model. */
export async function findPendingWork(
  options: ResolvedHarvestSkillsOptions,
  state: SkillsState,
  onClustersUpdated?: () => void,
) {
  const { minCount } = options;
  const summary = await collectTaskRecords(options, state);
  let recurringClusters: TaskCluster[] = [];
  if (state.most === undefined || state.most >= minCount) {
    recurringClusters = updateClusters(state).filter(({ records }) => records.length >= minCount);
    onClustersUpdated?.();
  }
  state.drafts = state.drafts.filter((draft) => draft.files || isExistingPath(join(draft.dir, SKILL_FILE)));
  return { summary, recurringClusters, pendingDrafts: state.drafts.filter((draft) => needsReview(draft, options)) };
}
