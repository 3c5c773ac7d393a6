import { existsSync, globSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { expandFilePattern, isFilePattern } from '../../eval-sets/file-patterns.ts';
import { findEvalSets } from '../../eval-sets/find-eval-sets.ts';
import { createLabelLookup } from '../../eval-sets/labels.ts';
import { readEvalSets } from '../../eval-sets/read-eval-sets.ts';
import type { BaselineEntry, BaselineRecord } from '../../formats/baseline.ts';
import type { ModelCheck } from '../../formats/check.ts';
import { groupByCase } from '../../formats/eval-case.ts';
import { type HostId, isHostId } from '../../formats/hosts.ts';
import { parseHostIds } from '../../session/host-selection.ts';
import { createSkillPredicate } from '../../session/skill-filter.ts';
import { findCollection, findSkills } from '../../skills/find-skills.ts';
import { PROJECT_SKILL_DIRECTORIES } from '../../skills/host-directories.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { isDirectory } from '../../util/files.ts';
import { isInside, toDisplayPath } from '../../util/paths.ts';
import { formatCount } from '../../util/text/format.ts';
import { filterRecords, getBaselinePathOfSet, getRootDirectory, listRecordHosts, readBaseline } from './baseline.ts';
import { createFinding } from './diff.ts';
import { restoreSkill } from './entries.ts';
import type { ResolvedCheckOptions } from './options.ts';
import { sortFindings } from './status.ts';

/** A failure that needs no runs: a skill of the baseline cannot trigger any more. */
export interface StaticFailure {
  baselineFile: string;
  problems: string[];
  models: ModelCheck[];
}

/** Creates a regression for each query that triggered one of `skillNames` in `record`. */
export function listLostQueries(record: BaselineRecord, skillNames: string[]) {
  const rows = record.queries.filter((row) => row.should_trigger && row.pass && skillNames.includes(row.skill));
  return sortFindings(
    groupByCase(rows).map((labels) => createFinding('regression', labels, 'Its skill is no longer in the listing.')),
  );
}

function catchUserError<Value>(action: () => Value): Value | UserError {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** The default path of a baseline depends on the skills and their eval sets, which may no longer load. */
function listBaselineFiles({ baseline, evalSet = [], skillPath }: ResolvedCheckOptions): string[] {
  if (baseline) return [baseline];
  const directory = getRootDirectory(isDirectory(skillPath) || !existsSync(skillPath) ? skillPath : dirname(skillPath));
  const setFiles = evalSet
    .map(getBaselinePathOfSet)
    .flatMap((file) => (isFilePattern(file) ? globSync(expandFilePattern(file, '*')) : file));
  if (evalSet.length === 1 && !evalSet.some(isFilePattern)) return setFiles;
  const patterns = [
    '{,evals/,agents/}*.baseline.json',
    `{,skills/,${PROJECT_SKILL_DIRECTORIES.map((path) => `${path}/`)}}*/{,evals/,agents/}*.baseline.json`,
  ];
  const foundFiles = isDirectory(directory) ? globSync(patterns, { cwd: directory }).sort() : [];
  return [...setFiles, ...foundFiles.map((file) => join(directory, file))];
}

/** Lists the queries that should still trigger the skill of `entry`. */
function listRemainingQueries(
  entry: BaselineEntry,
  directories: string[],
  evalSetFiles: string[],
  { evalSet = [] }: ResolvedCheckOptions,
  skills: Skill[],
) {
  const name = entry.listed_as;
  const ownFiles =
    evalSet.length > 0
      ? evalSet
          .filter(isFilePattern)
          .map((pattern) => expandFilePattern(pattern, basename(directories[0] ?? '')))
          .filter((file) => existsSync(file))
      : directories.filter(isDirectory).flatMap((path) => findEvalSets(path));
  const sharedFiles = (evalSet.length > 0 ? evalSet : evalSetFiles).filter(
    (file) => existsSync(file) && !ownFiles.includes(file),
  );
  const readPositives = (file: string, owner?: string) => {
    const evalSet = catchUserError(() => readEvalSets([{ file, owner }], [...skills, restoreSkill(entry)]));
    const queries = evalSet instanceof UserError ? [] : evalSet.queries;
    return queries.filter(({ skill, should_trigger }) => skill === name && should_trigger);
  };
  return [
    ...ownFiles.flatMap((file) => readPositives(file, name)),
    ...sharedFiles.flatMap((file) => readPositives(file)),
  ];
}

/** Lists the skills that `--only` or `--skip` excludes, including those that cannot be loaded. */
function listExcludedNames(options: ResolvedCheckOptions, host: HostId): string[] {
  if (!options.only?.length && !options.skip?.length) return [];
  const { skills, unloadedSkills = [] } = findCollection(options.skillPath, [host]);
  const allSkills = [...skills, ...unloadedSkills];
  const isSelected = createSkillPredicate(allSkills, options);
  return allSkills.filter((skill) => !isSelected(skill)).map(({ listedName }) => listedName);
}

function findMissingHostSkills(
  options: ResolvedCheckOptions,
  host: HostId,
  baselines: [file: string, records: BaselineRecord[]][],
): StaticFailure | undefined {
  const skillPath = resolve(getRootDirectory(options.skillPath));
  const found = catchUserError(() => findSkills(options.skillPath, [host]));
  const { skills, siblings, skipMessages } =
    found instanceof UserError ? { skills: [], siblings: [], skipMessages: [found.message] } : found;
  const hasName = (candidates: Skill[], name: string) =>
    candidates.some(({ listedName, aliases }) => listedName === name || aliases.includes(name));
  const targetNames = new Set(skills.map(({ listedName }) => listedName));
  const excludedNames = new Set(listExcludedNames(options, host));
  const isCollection = !skills.some(({ file, directory }) => [file, directory].includes(skillPath));

  for (const [baselineFile, allRecords] of baselines) {
    const resolvePath = (path: string) => resolve(dirname(baselineFile), path);
    const problems = new Set<string>();
    const models = filterRecords(allRecords, host, options.offline ?? false).flatMap((record) => {
      const evalSetFiles = record.eval_sets?.map(resolvePath) ?? findEvalSets(dirname(baselineFile));
      const entryFiles = record.skills.map(({ file }) => file && resolvePath(file));
      // Version 1 has no paths, and those of a baseline in another checkout do not lead into `skillPath`.
      const hasUsablePaths = entryFiles.some((file) => file && isInside(skillPath, file));
      const isSameCollection = isCollection && record.skills.some(({ listed_as }) => targetNames.has(listed_as));
      const changes = record.skills.flatMap((entry, index) => {
        const file = hasUsablePaths ? entryFiles[index] : undefined;
        const directoryName = entry.listed_as.split(':').at(-1) ?? '';
        const directories = file
          ? [dirname(file)]
          : ['', 'skills', '.claude/skills'].map((parent) => join(skillPath, parent, directoryName));
        const isSelected = !excludedNames.has(entry.listed_as) && (file ? isInside(skillPath, file) : isSameCollection);
        if (!isSelected || hasName(file ? skills : [...skills, ...siblings], entry.listed_as)) return [];
        const remainingQueries = listRemainingQueries(entry, directories, evalSetFiles, options, skills);
        const queryCount = remainingQueries.filter(createLabelLookup(record.queries)).length;
        if (queryCount === 0) return [];
        const displayPath = file && toDisplayPath(file);
        const loadError = skipMessages?.find((message) => directories.some((path) => message.startsWith(path)));
        if (found instanceof UserError && !loadError && file && existsSync(file)) return [];
        problems.add(
          `${displayPath ?? entry.listed_as}: the skill was deleted or renamed, or cannot be loaded, but ${formatCount(queryCount, 'query')} should still trigger ${entry.listed_as}. Restore the skill, or update its queries.${loadError ? ` ${loadError}` : ''}`,
        );
        return {
          skill: entry.listed_as,
          file: displayPath,
          kind: 'removed' as const,
          keys: [],
          before: entry.description,
        };
      });
      const findings = listLostQueries(
        record,
        changes.map(({ skill }) => skill),
      );
      return changes.length > 0
        ? { host: record.stamp.host, model: record.stamp.requested_model, changes, findings }
        : [];
    });
    if (models.length > 0) return { baselineFile, problems: [...problems], models };
  }
  return undefined;
}

/** Finds the skills of the baseline that were deleted, renamed or made unloadable, although queries still expect them. */
export function findMissingSkills(options: ResolvedCheckOptions): StaticFailure | undefined {
  const baselines = listBaselineFiles(options).map((file): [string, BaselineRecord[]] => {
    // `loadCheckContexts` reports a damaged file if it is the baseline of this check.
    const records = catchUserError(() => readBaseline(file));
    return [file, records instanceof UserError ? [] : records];
  });
  const hosts = options.hosts?.length
    ? parseHostIds(options.hosts)
    : listRecordHosts(
        baselines.flatMap(([, records]) => records),
        options.offline ?? false,
      ).filter(isHostId);
  return hosts
    .values()
    .map((host) => findMissingHostSkills(options, host, baselines))
    .find(Boolean);
}
