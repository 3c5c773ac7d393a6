import { isDeepStrictEqual } from 'node:util';
import type { BaselineProject, BaselineRecord } from '../../formats/baseline.ts';
import type { ProjectChange } from '../../formats/check.ts';
import { getExplicitMaxTurns } from '../../runner/stopping-rules.ts';
import { compareText } from '../../util/collections.ts';
import type { CheckOptions } from './options.ts';
import type { ProjectState } from './project-state.ts';
import { formatProjectPath, hashContent } from './project-state.ts';

export interface FileChange {
  /** Relative to the project's root. */
  path: string;
  kind: ProjectChange['kind'];
  isInstruction: boolean;
  isTracked: boolean;
  /** Whether the baseline's version can be run again: its text is stored, or the file did not exist. */
  isRestorable: boolean;
}

export const getChangeKind = (before: unknown, after: unknown): ProjectChange['kind'] =>
  before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';

export function findFileChanges(project: BaselineProject | undefined, { files }: ProjectState): FileChange[] {
  if (!project) return [];
  const { instructions, instruction_hashes, untracked } = project;
  const baselineHashes = new Map([
    ...Object.entries({ ...project.files, ...instruction_hashes }),
    ...Object.entries(instructions).map(([path, text]) => [path, hashContent(text)] as const),
  ]);
  return [...new Set([...baselineHashes.keys(), ...files.keys()])].sort(compareText).flatMap((path) => {
    const file = files.get(path);
    const baselineHash = baselineHashes.get(path) ?? untracked[hashContent(path)];
    if (baselineHash === file?.hash) return [];
    const hasText = Object.hasOwn(instructions, path);
    return {
      path,
      kind: getChangeKind(baselineHash, file),
      isInstruction: hasText || Object.hasOwn(instruction_hashes, path) || file?.isInstruction === true,
      isTracked: file?.isTracked ?? true,
      isRestorable: hasText || baselineHash === undefined,
    };
  });
}

export function findSettingsChanges(project: BaselineProject | undefined, state: ProjectState): ProjectChange[] {
  if (!project) return [];
  const indexByFile = ({ settings }: Pick<ProjectState, 'settings'>) =>
    new Map(settings.map(({ file, values }) => [file, values]));
  const [before, after] = [indexByFile(project), indexByFile(state)];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((file) => {
    const keys = Object.keys({ ...before.get(file), ...after.get(file) }).filter(
      (key) => !isDeepStrictEqual(before.get(file)?.[key], after.get(file)?.[key]),
    );
    return keys.length > 0 ? { type: 'settings', name: formatProjectPath(state, file), kind: 'changed', keys } : [];
  });
}

/** Returns the options with which `record` was measured. */
export function getBaselineOptions({ stamp }: BaselineRecord) {
  return {
    runsPerQuery: stamp.runs_per_query,
    triggerThreshold: stamp.trigger_threshold,
    maxTurns: getExplicitMaxTurns(stamp),
    fullRun: stamp.full_run,
    installed: stamp.installed ?? false,
    hooks: stamp.hooks ?? false,
    effort: stamp.effort ?? undefined,
  };
}

function findOptionChanges(record: BaselineRecord, options: CheckOptions): ProjectChange[] {
  const baselineOptions = getBaselineOptions(record);
  const flagsByKey = {
    runsPerQuery: '--runs-per-query',
    triggerThreshold: '--trigger-threshold',
    maxTurns: '--max-turns',
    fullRun: '--full-run',
    installed: '--installed',
    hooks: '--hooks',
    effort: '--effort',
  };
  const changedFlags = (Object.keys(flagsByKey) as (keyof typeof flagsByKey)[])
    .filter((key) => options[key] !== undefined && options[key] !== baselineOptions[key])
    .map((key) => flagsByKey[key]);
  if (options.instructions !== undefined && !record.stamp.instructions) changedFlags.push('--instructions');
  if (options.hookText !== undefined && !record.stamp.hook_text) changedFlags.push('--hook-text');
  return changedFlags.map((name) => ({ type: 'option', name, kind: 'changed', keys: [] }));
}

/** The changes that affect every request precede the other files. */
export function listProjectChanges(
  record: BaselineRecord,
  state: ProjectState,
  fileChanges: FileChange[],
  options: CheckOptions,
): ProjectChange[] {
  const convertChanges = (type: 'instructions' | 'file') =>
    fileChanges
      .filter(({ isInstruction }) => isInstruction === (type === 'instructions'))
      .map(({ path, kind }) => ({ type, name: formatProjectPath(state, path), kind, keys: [] }));
  return [
    ...convertChanges('instructions'),
    ...findSettingsChanges(record.project, state),
    ...findOptionChanges(record, options),
    ...convertChanges('file'),
  ];
}
