import { isDeepStrictEqual } from 'node:util';
import type { BaselineRecord } from '../../formats/baseline.ts';
import type { PriorMessage } from '../../formats/eval-case.ts';
import { createConversationDigest } from '../../formats/eval-case.ts';
import { DEFAULT_HOST_ID, HOST_NAMES, type HostId, isHostId } from '../../formats/hosts.ts';
import { validateOutputFiles } from '../../results/output-files.ts';
import { readContextText } from '../../session/context-text.ts';
import type { EvalInput } from '../../session/evaluation.ts';
import { readEvalInput } from '../../session/evaluation.ts';
import {
  formatHostOptions,
  parseHostIds,
  type SelectedHost,
  selectHosts,
  selectHostValues,
} from '../../session/host-selection.ts';
import { resolveSkillPath } from '../../session/installed-selection.ts';
import { formatFilterArguments } from '../../session/skill-filter.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { formatList } from '../../util/text/format.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { filterRecords, getBaselinePath, listRecordHosts, readBaseline, selectRecords } from './baseline.ts';
import { getBaselineOptions } from './changes.ts';
import type { CheckOptions, ResolvedCheckOptions } from './options.ts';
import { CHECK_OPTIONS } from './options.ts';

/** The validated inputs of `check`. */
export interface CheckContext {
  /** The sampling options default to those of the baseline. */
  options: ResolvedCheckOptions & { host: HostId };
  selectedHost: SelectedHost;
  /** The value of `host` in results: unset if the default host is the only one. */
  hostLabel?: HostId;
  input: EvalInput;
  baselineFile: string;
  /** The records that are comparable with this check. */
  records: BaselineRecord[];
  /** The options of the command that updates `records`. */
  updateOptions: ResolvedCheckOptions;
}

/** Returns the flags with which `check` and `run-loop` select the same skills, queries and project. */
export function listInputFlags(options: ResolvedCheckOptions): string[] {
  const { evalSet = [], fixture, alone, installed, hooks, instructions, hookText, after, offline } = options;
  return [
    ...evalSet.flatMap((file) => ['--eval-set', file]),
    ...formatFilterArguments(options),
    ...(options.with ?? []).flatMap((path) => ['--with', path]),
    ...(fixture ? ['--fixture', fixture] : []),
    ...(alone ? ['--alone'] : []),
    ...(installed ? ['--installed'] : []),
    ...(hooks ? ['--hooks'] : []),
    ...(instructions ? ['--instructions', instructions] : []),
    ...(hookText ? ['--hook-text', hookText] : []),
    ...(after ? ['--after', after] : []),
    ...(offline ? ['--offline'] : []),
  ];
}

export function listUpdateArguments(options: ResolvedCheckOptions): string[] {
  const { skillPath, baseline, changed, hosts = [], hostOption = [] } = options;
  return [
    skillPath,
    ...(baseline ? ['--baseline', baseline] : []),
    '--update',
    ...(changed ? ['--changed'] : []),
    ...hosts.flatMap((host) => ['--host', host]),
    ...hostOption.flatMap((option) => ['--host-option', option]),
    ...listInputFlags(options),
  ];
}

const formatUpdateCommand = (options: ResolvedCheckOptions) =>
  formatCommand('skill-trigger', 'check', ...listUpdateArguments(options));

function explainMissingRecords(allRecords: BaselineRecord[], host: HostId, isSimulated: boolean): string {
  if (allRecords.length === 0) return 'there is no baseline yet';
  if (filterRecords(allRecords, host, !isSimulated).length === 0)
    return `there is no baseline for ${HOST_NAMES[host]} yet`;
  return isSimulated
    ? 'the baseline contains only results of a real model, but this check uses --offline'
    : 'the baseline contains only --offline results, but this check uses a real model';
}

/** After other messages, every query is another case, so no verdict of the baseline applies. */
export function validateConversation(
  { options, updateOptions, records, baselineFile }: CheckContext,
  messages?: PriorMessage[],
): void {
  const hash = createConversationDigest(messages)?.hash;
  const record = records.find(({ stamp }) => stamp.after?.hash !== hash);
  if (!record || options.update) return;
  const cause = !record.stamp.after
    ? 'without --after. Omit that flag'
    : `with ${hash ? 'other messages in ' : ''}--after. Pass the same messages`;
  throw new UserError(
    `${baselineFile}: this baseline was measured ${cause}, or measure it again:\n  ${formatUpdateCommand(updateOptions)}`,
  );
}

function findTextMismatch(flag: string, file?: string, baselineHash?: string): string | undefined {
  if (!baselineHash) return undefined;
  if (file === undefined) return flag;
  return hashJson(readContextText(file, flag)) === baselineHash ? undefined : `${flag} and a different text`;
}

/** A baseline is untrusted input, so it cannot enable a flag that sends personal files or runs code. */
function findMissingFlag({ stamp }: BaselineRecord, options: ResolvedCheckOptions): string | undefined {
  if (stamp.installed && !options.installed) return '--installed';
  if (stamp.hooks && !options.hooks) return '--hooks';
  return (
    findTextMismatch('--instructions', options.instructions, stamp.instructions) ??
    findTextMismatch('--hook-text', options.hookText, stamp.hook_text)
  );
}

/** Another option gives another listing, whose differences would be reported as drift. */
function validateHostOptions({ records, selectedHost, baselineFile }: CheckContext, updateCommand: string): void {
  const currentOptions = formatHostOptions(selectedHost.hostOptions);
  const record = records.find(({ stamp }) => !isDeepStrictEqual(stamp.host_options, currentOptions));
  if (!record) return;
  const flags = record.stamp.host_options?.map((option) => `--host-option ${option}`).join(' ');
  const cause = flags ? `with ${flags}. Pass the same` : 'without --host-option. Omit that flag';
  throw new UserError(
    `${baselineFile}: ${selectedHost.adapter.displayName} was measured ${cause}, or measure it again:\n  ${updateCommand}`,
  );
}

export function resolveCheckOptions(userOptions: CheckOptions): ResolvedCheckOptions {
  const options = resolveOptions(CHECK_OPTIONS, userOptions);
  const { update, frozen, shard, changed } = options;
  if (update && (frozen || shard))
    throw new UserError(
      `--update measures every query, so it cannot be combined with --${frozen ? 'frozen' : 'shard'}.`,
    );
  if (changed && frozen)
    throw new UserError('--frozen makes no runs, so it cannot be combined with --changed. Omit one of them.');
  if (changed && shard)
    throw new UserError(
      '--changed measures all queries after a regression in its sample, which the other shards cannot see. Omit --shard or --changed.',
    );
  return options.installed ? { ...options, skillPath: resolveSkillPath(options.skillPath, options.fixture) } : options;
}

/** Whether `record` also has skills that `--only` excludes. An edit can change their verdicts, so it has no partial update. */
function hasExcludedSkills(
  { skills }: BaselineRecord,
  { selection }: EvalInput,
  { only }: ResolvedCheckOptions,
): boolean {
  const competitorNames = new Set(selection.competitors.map(({ listedName }) => listedName));
  return Boolean(only?.length) && skills.some(({ listed_as }) => competitorNames.has(listed_as));
}

function createHostContext(
  userOptions: CheckOptions,
  { selectedHost, input, baselineFile }: Pick<CheckContext, 'selectedHost' | 'input' | 'baselineFile'>,
  allRecords: BaselineRecord[],
  hostIds: HostId[],
): CheckContext {
  const initialOptions = resolveCheckOptions(userOptions);
  const { offline = false, update } = initialOptions;
  const host = selectedHost.adapter.id;
  const comparableRecords = filterRecords(allRecords, host, offline);
  const records = selectRecords(comparableRecords, input.selection.skills);
  const [firstRecord] = records;
  const isPartial = records.some((record) => hasExcludedSkills(record, input, initialOptions));
  const updateOptions = isPartial ? { ...initialOptions, only: undefined, changed: true } : initialOptions;
  const updateCommand = formatUpdateCommand(updateOptions);
  if (update && isPartial)
    throw new UserError(
      `${baselineFile}: this baseline also has skills that --only excludes, and an edit can change their verdicts too. To measure only the queries that it can affect, run:\n  ${updateCommand}`,
    );

  if (!update && !firstRecord) {
    const otherNames = new Set(comparableRecords.flatMap(({ skills }) => skills.map(({ listed_as }) => listed_as)));
    const message =
      otherNames.size > 0
        ? `this baseline is for ${formatList([...otherNames])}. If the skill is new or was renamed, measure it`
        : `${explainMissingRecords(allRecords, host, offline)}. Create one, and commit it`;
    throw new UserError(`${baselineFile}: ${message}:\n  ${updateCommand}`);
  }
  const [missingFlag] = update ? [] : records.flatMap((record) => findMissingFlag(record, initialOptions) ?? []);
  if (missingFlag)
    throw new UserError(
      `${baselineFile}: this baseline was measured with ${missingFlag}. Pass that flag, or measure without it:\n  ${updateCommand}`,
    );
  if (!update && records.some(({ project }) => !project))
    input.notes.push(
      `${baselineFile} was measured for version 1, which has no instruction files, settings or file hashes, so their changes are not compared. Run: ${updateCommand}`,
    );
  const defaults = firstRecord && getBaselineOptions(firstRecord);
  const options = resolveOptions(CHECK_OPTIONS, {
    ...userOptions,
    runsPerQuery: userOptions.runsPerQuery ?? defaults?.runsPerQuery,
    triggerThreshold: userOptions.triggerThreshold ?? defaults?.triggerThreshold,
    maxTurns: userOptions.maxTurns ?? defaults?.maxTurns,
    fullRun: userOptions.fullRun ?? defaults?.fullRun,
  });
  const hostLabel = hostIds.length > 1 || host !== DEFAULT_HOST_ID ? host : undefined;
  const models = selectHostValues('model', options.models ?? [], host, hostIds);
  const context = {
    options: { ...options, host, models },
    selectedHost,
    hostLabel,
    input,
    baselineFile,
    records,
    updateOptions,
  };
  if (!update) validateHostOptions(context, updateCommand);
  return context;
}

/** Returns the hosts that have a record for one of the skills, or else the default host. */
function listBaselineHosts(file: string, records: BaselineRecord[], input: EvalInput, isSimulated: boolean): HostId[] {
  const ids = listRecordHosts(selectRecords(records, input.selection.skills), isSimulated);
  const unknownId = ids.find((id) => !isHostId(id));
  if (unknownId !== undefined)
    throw new UserError(
      `${file}: this version does not know the host ${JSON.stringify(unknownId)}. Update skill-trigger, or select hosts with --host.`,
    );
  return ids.length > 0 ? (ids as HostId[]) : [DEFAULT_HOST_ID];
}

/** Returns one context for each host of `--host`, or else of the baseline. All of them have the same baseline file. */
export async function loadCheckContexts(userOptions: CheckOptions): Promise<[CheckContext, ...CheckContext[]]> {
  const options = resolveCheckOptions(userOptions);
  const namedHosts = parseHostIds(options.hosts);
  const inputs = new Map<HostId, EvalInput>();
  // Each host has its own record, so its skills must not depend on the other hosts of the command.
  const getInput = (host: HostId) =>
    inputs.getOrInsertComputed(host, () => readEvalInput({ ...options, host, hosts: [] }));
  const firstInput = getInput(namedHosts[0] ?? DEFAULT_HOST_ID);
  const baselineFile = options.baseline ?? getBaselinePath(firstInput, options);
  const allRecords = readBaseline(baselineFile);
  // `readBaseline` has verified that an existing file is a baseline.
  if (options.update)
    validateOutputFiles([{ path: baselineFile, flag: '--baseline', isReplaceable: () => true }], firstInput.files);
  const hostIds =
    namedHosts.length > 0
      ? namedHosts
      : listBaselineHosts(baselineFile, allRecords, firstInput, options.offline ?? false);
  return (await selectHosts(hostIds, options)).map((selectedHost) =>
    createHostContext(
      userOptions,
      { selectedHost, input: getInput(selectedHost.adapter.id), baselineFile },
      allRecords,
      hostIds,
    ),
  ) as [CheckContext, ...CheckContext[]];
}
