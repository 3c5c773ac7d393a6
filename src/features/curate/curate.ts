import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { CuratedSkill, Curation, SnapshotChange } from '../../formats/curate.ts';
import { archiveStateSchema } from '../../formats/curate.ts';
import { MERGES_HEADING, renderMergeProposals } from '../../reporters/markdown/merge-proposals.ts';
import { type OutputFile, validateOutputFiles, writeOutputFile } from '../../results/output-files.ts';
import { listSavedEvaluations } from '../../results/saved-evaluations.ts';
import { requireService } from '../../runner/host.ts';
import { loadHostAdapter } from '../../session/host-registry.ts';
import { ensureStateDirectory, openState } from '../../session/state.ts';
import { lockState } from '../../session/state-lock.ts';
import { addScanNote } from '../../session/transcript-scan.ts';
import { readSkill } from '../../skills/read-skill.ts';
import { UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { inspect } from '../inspect/index.ts';
import { assessSkill } from './assess-skill.ts';
import { applyChange, planChange } from './changes.ts';
import type { MergeCandidate } from './merges.ts';
import { proposeMerges } from './merges.ts';
import { CURATE_OPTIONS, type CurateOptions, type ResolvedCurateOptions } from './options.ts';
import { updateUsage } from './skill-usage.ts';
import { createSnapshot } from './snapshot-file.ts';

function resolveMergesFile(options: ResolvedCurateOptions): OutputFile {
  const output: OutputFile = {
    path: options.merges ?? join(ensureStateDirectory(options), 'merges.md'),
    flag: '--merges',
    contentName: 'a file of merge proposals',
    isReplaceable: (header) => header.replaceAll('\r', '').startsWith(MERGES_HEADING),
  };
  validateOutputFiles(
    [output],
    [options.skillPath, options.transcripts, options.stateDir].flatMap((path) => path ?? []),
  );
  return output;
}

/** Reports the usage of each skill, and plans the changes to those with `author: auto`. With `apply`, also makes them. */
export async function curate(userOptions: CurateOptions = {}): Promise<Curation> {
  const options = resolveOptions(CURATE_OPTIONS, userOptions);
  const { skillPath, model, claudePath, signal } = options;
  const mergesFile = resolveMergesFile(options);
  using _lock = await lockState(options, 'curate');
  const adapter = await loadHostAdapter();
  const configuration = requireService(adapter, adapter.configuration, 'curating skills');
  const inspection = await inspect({ skillPath, model, claudePath, signal, installed: skillPath === undefined });
  const { usage, summary } = await updateUsage(options);
  const { state, saveState } = openState(options, 'archive', archiveStateSchema);
  const hostUsageCounts = configuration.readUsageCounts();

  const skills: CuratedSkill[] = [];
  const changes: SnapshotChange[] = [];
  const mergeCandidates: MergeCandidate[] = [];
  for (const inspectedSkill of inspection.skills) {
    const { name, file, scope, characters } = inspectedSkill;
    const skill = readSkill(resolve(file));
    const history = { usage, hostUsage: hostUsageCounts.get(name), archiveTime: state.archived[skill.directory] };
    const row = assessSkill(inspectedSkill, skill, history);
    try {
      if (row.action) changes.push(planChange(skill, row.action));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      addScanNote(summary, options, `${file} is skipped: ${error.message}`);
      row.action = null;
    }
    skills.push(row);
    if (row.action === 'archive' || characters === 0) continue;
    const { description } = skill.routing;
    mergeCandidates.push({
      name,
      description,
      isAutoAuthored: row.auto,
      useCount: row.uses,
      isEditable: scope !== 'plugin',
    });
  }

  const evaluations = listSavedEvaluations(options.resultsDir).filter(({ stamp }) => !stamp.simulated);
  const merges = proposeMerges(mergeCandidates, evaluations);
  if (merges.length > 0 || existsSync(mergesFile.path))
    writeOutputFile(mergesFile, renderMergeProposals(merges, skills));

  signal?.throwIfAborted();
  const snapshot = options.apply && changes.length > 0 ? await createSnapshot(options, changes) : null;
  for (const change of snapshot ? changes : []) {
    applyChange(change);
    if (!('movedTo' in change)) continue;
    state.archived[change.dir] = Date.now();
    saveState();
  }
  const merges_file = merges.length > 0 ? toDisplayPath(mergesFile.path) : null;
  return { format: 'skill-trigger/curate', version: 1, ...summary, skills, merges, merges_file, snapshot };
}
