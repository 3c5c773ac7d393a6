import { existsSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { hashLabels } from '../../eval-sets/labels.ts';
import type { BaselineEntry, BaselineProject, BaselineRecord, BaselineRow } from '../../formats/baseline.ts';
import { baselineRecordSchema, baselineSchema, migrateBaseline } from '../../formats/baseline.ts';
import type { EvalResult } from '../../formats/evaluation.ts';
import { DEFAULT_HOST_ID, getHostId, HOST_IDS, type HostId } from '../../formats/hosts.ts';
import { readJson, validateFormat } from '../../formats/read-format.ts';
import type { EvalInput } from '../../session/evaluation.ts';
import type { SelectedHost } from '../../session/host-selection.ts';
import { MANIFEST_DIRECTORY } from '../../skills/manifests.ts';
import type { Skill } from '../../skills/skill.ts';
import { compareText } from '../../util/collections.ts';
import { UserError } from '../../util/errors.ts';
import { toJson, writeFileAtomically } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import { isInside, toRelativePath } from '../../util/paths.ts';
import { createBaselineEntries } from './entries.ts';
import { hashPredictedDrops } from './host-front-matter.ts';
import type { ResolvedCheckOptions } from './options.ts';

const MAX_MEGABYTES = 64;

export const getBaselinePathOfSet = (file: string) =>
  join(dirname(file), `${basename(file, extname(file))}.baseline.json`);

/** Returns the directory of the plugin or marketplace for the path of a manifest, and otherwise `skillPath`. */
export function getRootDirectory(skillPath: string): string {
  const isManifestPath = skillPath.split(/[/\\]/).includes(MANIFEST_DIRECTORY);
  return isManifestPath ? skillPath.slice(0, skillPath.indexOf(MANIFEST_DIRECTORY)) || '.' : skillPath;
}

/** The baseline is next to the eval set. A collection whose skills have their own eval sets has one at its root. */
export function getBaselinePath(
  { selection: { skills }, files }: EvalInput,
  { skillPath, only, skip }: ResolvedCheckOptions,
): string {
  const [file = '', ...otherFiles] = files.toSorted();
  const isSharedEvalSet =
    otherFiles.length === 0 && !skills.some(({ directory }) => isInside(directory, resolve(file)));
  const rootFile = join(getRootDirectory(skillPath), 'skill-trigger.baseline.json');
  // A filter can leave one eval set of several, which is then not a shared one.
  if ((only?.length || skip?.length) && existsSync(rootFile)) return rootFile;
  // A collection keeps its baseline when only one skill remains.
  return isSharedEvalSet || (skills.length === 1 && !existsSync(rootFile)) ? getBaselinePathOfSet(file) : rootFile;
}

export function readBaseline(file: string): BaselineRecord[] {
  if (!existsSync(file)) return [];
  return validateFormat(file, migrateBaseline(readJson(file, MAX_MEGABYTES)), baselineSchema).models;
}

/** What `--update` stores for one model. */
export interface Measurement {
  stamp: EvalResult['stamp'];
  rows: BaselineRow[];
  truncatedSkills: string[];
}

/** A record stores verdicts, not hit counts, which would differ at each update. */
export function createBaselineRecord(
  {
    input: { selection, queries, files },
    baselineFile,
    selectedHost,
  }: { input: EvalInput; baselineFile: string; selectedHost: SelectedHost },
  { stamp, rows, truncatedSkills }: Measurement,
  project: BaselineProject,
): BaselineRecord {
  const getStoredPath = (file: string) => toRelativePath(dirname(baselineFile), file);
  return baselineRecordSchema.parse({
    stamp: { ...stamp, host: stamp.host === DEFAULT_HOST_ID ? undefined : stamp.host, date: stamp.date.slice(0, 10) },
    skills: createBaselineEntries(selection.skills, getStoredPath),
    competitors: createBaselineEntries(selection.competitors),
    truncated_skills: truncatedSkills.length > 0 ? truncatedSkills : undefined,
    predicted_drops: hashPredictedDrops(selectedHost.adapter, selection.skills),
    eval_sets: files.map(getStoredPath).sort(),
    labels_hash: hashLabels(queries),
    queries: rows,
    project,
  });
}

const getModelKey = (record: BaselineRecord) =>
  `${record.stamp.simulated ? 'simulated' : 'real'} ${record.stamp.requested_model} ${getHostId(record.stamp)}`;
const getSkillNames = ({ skills }: BaselineRecord) => new Set(skills.map(({ listed_as }) => listed_as));
const getRecordKey = (record: BaselineRecord) => [getModelKey(record), ...getSkillNames(record)].join(' ');

/** Omits the date, and what single runs happened to do, because those can differ between equal measurements. */
function hashStateAndVerdicts({ stamp, queries, ...state }: BaselineRecord): string {
  const verdicts = queries.map(({ triggered_skills: _skills, accessed_files: _files, ...row }) => row);
  return hashJson([{ ...stamp, date: '' }, state, verdicts]);
}

/** Whether `record` has the same model as `oldRecord`, and every skill of it that still exists. */
function supersedesRecord(record: BaselineRecord, oldRecord: BaselineRecord, baselineFile: string): boolean {
  const skillNames = getSkillNames(record);
  const isDeleted = ({ file }: BaselineEntry) => file && !existsSync(resolve(dirname(baselineFile), file));
  const isRenamed = ({ file }: BaselineEntry) => file && record.skills.some((entry) => entry.file === file);
  return (
    getModelKey(record) === getModelKey(oldRecord) &&
    oldRecord.skills.every((entry) => skillNames.has(entry.listed_as) || isRenamed(entry) || isDeleted(entry))
  );
}

/** Keeps the records of other models and skills, except `obsoleteRecord`. A record with an equal state and equal verdicts is not rewritten. */
export function writeBaseline(file: string, records: BaselineRecord[], obsoleteRecord?: BaselineRecord): void {
  const oldRecords = readBaseline(file);
  const keptRecords = oldRecords.filter(
    (oldRecord) =>
      !(obsoleteRecord && getRecordKey(oldRecord) === getRecordKey(obsoleteRecord)) &&
      !records.some((record) => supersedesRecord(record, oldRecord, file)),
  );
  const newRecords = records.map(
    (record) =>
      oldRecords.find((oldRecord) => hashStateAndVerdicts(oldRecord) === hashStateAndVerdicts(record)) ?? record,
  );
  const models = [...keptRecords, ...newRecords].sort((a, b) => compareText(getRecordKey(a), getRecordKey(b)));
  const text = toJson({ format: 'skill-trigger/baseline', version: 2, models });
  if (Buffer.byteLength(text) > MAX_MEGABYTES * 2 ** 20)
    throw new UserError(`${file}: the baseline would exceed ${MAX_MEGABYTES} MB. Pass a smaller --fixture.`);
  writeFileAtomically(file, text);
}

/** Returns, for each model, the record with the most of `skills`, and among those the one with the fewest others. */
export function selectRecords(records: BaselineRecord[], skills: Skill[]): BaselineRecord[] {
  const skillNames = new Set(skills.map(({ listedName }) => listedName));
  const countShared = (record: BaselineRecord) => getSkillNames(record).intersection(skillNames).size;
  return [...Map.groupBy(records.filter(countShared), getModelKey).values()].flatMap((group) =>
    group.sort((a, b) => countShared(b) - countShared(a) || a.skills.length - b.skills.length).slice(0, 1),
  );
}

/** Results are comparable only within one host, and simulated results are never comparable with real ones. */
export function filterRecords(records: BaselineRecord[], hostId: string, isSimulated: boolean): BaselineRecord[] {
  return records.filter((record) => getHostId(record.stamp) === hostId && record.stamp.simulated === isSimulated);
}

/** Returns the hosts of the simulated or of the real records, in the order of `HOST_IDS`. Unknown ones come first. */
export function listRecordHosts(records: BaselineRecord[], isSimulated: boolean): string[] {
  const ids = new Set(records.flatMap(({ stamp }) => (stamp.simulated === isSimulated ? getHostId(stamp) : [])));
  return [...ids].sort((a, b) => HOST_IDS.indexOf(a as HostId) - HOST_IDS.indexOf(b as HostId));
}
