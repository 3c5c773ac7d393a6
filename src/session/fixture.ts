import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { hasTriggerLabels } from '../eval-sets/find-eval-sets.ts';
import { getFileFormat } from '../eval-sets/parse-file.ts';
import { isGeneratedOutput } from '../formats/output-mark.ts';
import type { FileRestriction } from '../runner/file-restrictions.ts';
import type { Hook } from '../runner/hook.ts';
import type { HostAdapter } from '../runner/host.ts';
import type { FixtureSnapshot } from '../runner/run-spec.ts';
import { SKILL_FILE } from '../skills/directories.ts';
import type { Skill } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { prepareFilePath } from '../util/file-tree.ts';
import { listUnignoredFiles } from '../util/git.ts';
import { isInside, listAncestors, toDisplayPath, toRelativePath } from '../util/paths.ts';
import { formatCount } from '../util/text/format.ts';
import { buildFixtureGit } from './fixture-git/index.ts';
import type { FileAccess } from './fixture-git/select-contents.ts';

const MAX_FILE_COUNT = 100_000;
const MAX_MEGABYTES = 1024;
/** A fixture up to this size stays in memory until its repository is built. */
const MAX_CACHED_BYTES = 128 * 2 ** 20;
/** Secrets, git data and this tool's own files. `FixturePolicy` adds the host's configuration. */
export const EXCLUDED_PATH =
  /(^|\/)(\.env([.-][^/]*|rc)?|[^/]+\.env|\.git|skill-trigger\.config\.ya?ml)(\/|$)|\.baseline\.json$/i;

export interface FixtureOptions {
  adapter: Pick<HostAdapter, 'getFixturePolicy'>;
  temporaryDirectory: string;
  targetSkills: Skill[];
  /** Further files and directories that the model must not see. */
  excludedPaths: string[];
  /** The directory that the host starts in. Defaults to the fixture directory. */
  workingDirectory?: string;
  /** Unset if a config file that was only found names the directory. */
  isTrusted?: boolean;
  /** Set by `--hooks`. A file that only these hooks restrict keeps its contents. */
  hooks?: Hook[];
  managedSettings?: Record<string, unknown>;
  /** Gives a repository a fixed branch and one commit with all files, instead of the project's state. */
  usesCleanTree?: boolean;
  addNote?(message: string): void;
}

const isEventLog = (path: string) =>
  basename(path) === 'events.jsonl' && /^\d{4}-\d\d-\d\d/.test(basename(dirname(path)));

/** Compares every ancestor of `path`, because a skill directory can be a link that leaves its project. */
const containsPath = (directory: string, path: string) =>
  listAncestors(path).some((ancestor) => existsSync(ancestor) && isInside(directory, realpathSync(ancestor)));

/** Lists the paths that would reveal the labels: the skills under test, other copies of them, and results directories. */
function listHiddenPaths(directory: string, files: string[], options: FixtureOptions): string[] {
  const { temporaryDirectory, targetSkills, excludedPaths } = options;
  const directoryNames = new Set(targetSkills.map(({ directoryName }) => directoryName));
  const isSkillCopy = (path: string) => basename(path) === SKILL_FILE && directoryNames.has(basename(dirname(path)));
  return [
    ...[temporaryDirectory, ...excludedPaths, ...targetSkills.flatMap((skill) => [skill.file, skill.directory])]
      .filter(existsSync)
      .map((path) => realpathSync(path)),
    ...files.filter((path) => isSkillCopy(path) || isEventLog(path)).map((path) => join(directory, dirname(path))),
  ].filter((path) => !isInside(path, directory));
}

function describeRestriction({ cause, source, isRunnable }: FileRestriction, fileCount: number): string {
  const files = formatCount(fileCount, 'file');
  const location = isAbsolute(source) ? toDisplayPath(source) : source;
  if (cause === 'rule') return `The fixture omits ${files}, because of the permission rules in ${location}.`;
  if (cause === 'invalid-settings')
    return `The fixture omits ${files}, because a settings file in ${location} is invalid and may restrict them.`;
  const flagText = isRunnable ? '--hooks, or ' : '';
  return `The fixture has ${files} without contents, because a hook in ${location} checks file reads and is not run. To provide contents, pass ${flagText}a separate directory with --fixture.`;
}

/** Returns false if an earlier file took the path, as `README.md` takes `readme.md` on a case-insensitive disk. */
function writeNewFile(directory: string, path: string, content: Buffer, isExecutable: boolean): boolean {
  try {
    writeFileSync(prepareFilePath(directory, path), content, { flag: 'wx', mode: isExecutable ? 0o755 : 0o644 });
    return true;
  } catch (error) {
    if (['EEXIST', 'ENOTDIR'].includes(Object(error).code)) return false;
    throw error;
  }
}

/** Applies the tests for eval sets and results to a version of `path` that is not on disk. */
function revealsLabels(scratchDirectory: string, path: string, content: Buffer): boolean {
  if (isGeneratedOutput(content)) return true;
  if (!getFileFormat(path)) return false;
  const file = prepareFilePath(mkdtempSync(join(scratchDirectory, 'version')), path);
  writeFileSync(file, content);
  return hasTriggerLabels(file);
}

/**
 * Copies `sourceDirectory` without ignored files, secrets, host settings, links that leave it, the files that the host
 * would withhold, and the files that would reveal the labels: the skills under test, eval sets, baselines and results.
 * If it is in a repository, the snapshot has a new repository that contains only the same paths.
 */
export async function copyFixture(sourceDirectory: string, options: FixtureOptions): Promise<FixtureSnapshot> {
  if (!statSync(sourceDirectory, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`${toDisplayPath(sourceDirectory)}: the fixture is not a directory.`);
  const directory = realpathSync(sourceDirectory);
  const createLimitError = (limit: string) =>
    new UserError(
      `${toDisplayPath(sourceDirectory)}: the fixture has more than ${limit}. Pass a smaller directory with --fixture, or pass --alone.`,
    );
  const unignoredFiles = await listUnignoredFiles(directory, options.temporaryDirectory);
  if (unignoredFiles.length > MAX_FILE_COUNT) throw createLimitError(`${MAX_FILE_COUNT.toLocaleString('en')} files`);

  const { isExcluded, denyRules, createRestrictionFinder } = options.adapter.getFixturePolicy(directory);
  const findHostRestriction = createRestrictionFinder({
    files: unignoredFiles,
    workingDirectory: realpathSync(options.workingDirectory ?? directory),
    isSeparate: !!options.isTrusted && !options.targetSkills.some((skill) => containsPath(directory, skill.file)),
    managedSettings: options.managedSettings,
  });
  let needsToolHooks = false;
  function findRestriction(path: string): FileRestriction | undefined {
    const restriction = findHostRestriction(path);
    if (!options.hooks || !restriction?.isRunnable) return restriction;
    needsToolHooks = true;
    return undefined;
  }
  const unignoredSet = new Set(unignoredFiles);
  const hiddenPaths = new Set(listHiddenPaths(directory, unignoredFiles, options));
  const isHidden = (file: string) => [file, ...listAncestors(file)].some((path) => hiddenPaths.has(path));
  const isAllowed = (path: string) =>
    !EXCLUDED_PATH.test(path) && !isExcluded(path) && !isHidden(join(directory, path));
  const isVisible = (path: string) => unignoredSet.has(path) && isAllowed(path);

  let byteCount = 0;
  const restrictionByPath = new Map<string, FileRestriction>();
  const selectedFiles = unignoredFiles.flatMap((path) => {
    const file = join(directory, path);
    if (!isVisible(path) || !existsSync(file)) return [];
    // A link is copied as its target, and only if the target is visible too.
    const stats = statSync(file);
    const targetPath = toRelativePath(directory, realpathSync(file));
    if (!stats.isFile() || (targetPath !== path && !isVisible(targetPath))) return [];
    const pathRestrictions = [...new Set([path, targetPath])].flatMap((name) => findRestriction(name) ?? []);
    const restriction = pathRestrictions.find(({ cause }) => cause !== 'hook') ?? pathRestrictions[0];
    if (restriction && restriction.cause !== 'hook') {
      restrictionByPath.set(path, restriction);
      return [];
    }
    byteCount += stats.size;
    if (byteCount > MAX_MEGABYTES * 2 ** 20) throw createLimitError(`${MAX_MEGABYTES} MB`);
    return hasTriggerLabels(file) ? [] : { path, restriction, isExecutable: (stats.mode & 0o100) !== 0 };
  });

  const copyDirectory = mkdtempSync(join(options.temporaryDirectory, 'fixture'));
  const digest = createHash('sha256');
  const files: string[] = [];
  const cachedContents = new Map<string, Buffer>();
  for (const { path, restriction, isExecutable } of selectedFiles) {
    const sourceContent = readFileSync(join(directory, path));
    if (isGeneratedOutput(sourceContent)) continue;
    if (restriction) restrictionByPath.set(path, restriction);
    const content = restriction ? Buffer.alloc(0) : sourceContent;
    if (!writeNewFile(copyDirectory, path, content, isExecutable)) continue;
    files.push(path);
    if (byteCount <= MAX_CACHED_BYTES) cachedContents.set(join(copyDirectory, path), content);
    digest.update(`${path}\0${content.length}\0`).update(content);
  }
  for (const group of Map.groupBy(restrictionByPath.values(), ({ cause, source }) => cause + source).values())
    if (group[0]) options.addNote?.(describeRestriction(group[0], group.length));

  function classifyPaths(paths: string[]) {
    for (const path of listHiddenPaths(directory, paths, options)) hiddenPaths.add(path);
    const accessByPath = new Map<string, FileAccess>();
    for (const path of paths.filter(isAllowed)) {
      const cause = findRestriction(path)?.cause;
      if (!cause || cause === 'hook') accessByPath.set(path, cause ? 'emptied' : 'allowed');
    }
    return accessByPath;
  }
  const repository = await buildFixtureGit(
    {
      directory,
      copyDirectory,
      copiedFiles: new Map(files.map((path) => [path, restrictionByPath.has(path) ? 'emptied' : 'allowed'])),
      cachedContents,
      classifyPaths,
      revealsLabels: (path, content) => revealsLabels(options.temporaryDirectory, path, content),
    },
    options.temporaryDirectory,
    options.usesCleanTree ?? false,
  );
  if (repository) digest.update(repository.hash);
  const restrictedFiles = [...restrictionByPath.keys()];
  return {
    sourceDirectory,
    copyDirectory,
    files,
    restrictedFiles,
    toolHooks: needsToolHooks ? options.hooks : undefined,
    hash: digest.update(denyRules.join()).digest('hex'),
    denyRules,
    ...(repository && { git: repository.git }),
    allowsVersion: (path, content) =>
      classifyPaths([path]).get(path) === 'allowed' && !revealsLabels(options.temporaryDirectory, path, content),
  };
}
