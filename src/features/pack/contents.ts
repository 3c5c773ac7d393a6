import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { hasTriggerLabels } from '../../eval-sets/find-eval-sets.ts';
import { isGeneratedOutput } from '../../formats/output-mark.ts';
import type { StaticProblem, Verification } from '../../formats/release.ts';
import type { SkillFiles } from '../../runner/quality-cases.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { UserError } from '../../util/errors.ts';
import { EVALS_DIRECTORY } from '../../util/file-tree.ts';
import { listUnignoredFiles } from '../../util/git.ts';
import { isInside, toDisplayPath } from '../../util/paths.ts';

/** A snapshot of a directory. The same bytes are verified and archived, so a later edit affects neither. */
export interface PackageContents extends SkillFiles {
  omittedPaths: Verification['left_out'];
  problems: StaticProblem[];
}

export interface ContentsOptions {
  temporaryDirectory: string;
  /** The run cache and the eval sets, which can be inside the directory. */
  excludedPaths: string[];
  evalsDirectory?: string;
}

const MAX_FILE_COUNT = 10_000;
const MAX_MEGABYTES = 200;

/** The values of `left_out[].why` in a result. */
const OMISSION_REASON = {
  secrets: 'it may hold secrets',
  toolOutput: 'a tool made it',
  tests: 'it belongs to the tests',
  results: 'it holds results',
  dotfile: 'it is a dotfile',
  gitIgnored: 'git ignores it',
  ownOutput: 'skill-trigger wrote it',
  specialFile: 'it is not a file',
};

export const PROMPTFOO_CONFIG_FILE = /^(evals\/)?promptfooconfig\.(ya?ml|json|[cm]?[jt]s)$/;
const PLUGIN_FILE = /^(\.claude-plugin(\/|$)|\.mcp\.json$)/;
const DOTFILE = /(^|\/)\./;
const SKIP_RULES: [pattern: RegExp, reason: string][] = [
  [/(^|\/)(\.env([.-][^/]*|rc)?|[^/]+\.(env|p12|pfx|jks|keystore))$/i, OMISSION_REASON.secrets],
  [/(^|\/)(\.git|node_modules|__pycache__|Thumbs\.db)$/, OMISSION_REASON.toolOutput],
  [/(^|\/)skill-trigger\.config\.ya?ml$|\.baseline\.json$/, OMISSION_REASON.tests],
];

/** Returns `a`, `a/b` and `a/b/c` for `a/b/c`. */
function listPathPrefixes(path: string): string[] {
  return path.split('/').map((_, index, segments) => segments.slice(0, index + 1).join('/'));
}

function isResultsDirectory(path: string, realPath: string): boolean {
  return /^\d{4}-\d\d-\d\d_/.test(posix.basename(path)) && existsSync(join(realPath, 'events.jsonl'));
}

export async function readContents(
  directory: string,
  { temporaryDirectory, excludedPaths, evalsDirectory = EVALS_DIRECTORY }: ContentsOptions,
): Promise<PackageContents> {
  const root = realpathSync(directory);
  const contents: PackageContents = { packageFiles: new Map(), allFiles: new Map(), omittedPaths: [], problems: [] };
  const excludedRealPaths = new Set(excludedPaths.filter(existsSync).map((path) => realpathSync(path)));
  const unignoredFiles = await listUnignoredFiles(root, temporaryDirectory).catch(() => {
    throw new UserError(`${toDisplayPath(directory)}: git could not list the ignored files. Install git.`);
  });
  const unignoredPaths = new Set(unignoredFiles.flatMap(listPathPrefixes));
  const isTestPath = (path: string) => isInside(evalsDirectory, path) || PROMPTFOO_CONFIG_FILE.test(path);
  const toRelativePath = (absolutePath: string) => relative(root, absolutePath).replaceAll(sep, '/');
  let totalBytes = 0;

  /** Returns why a path is not read at all. */
  function getSkipReason(path: string): string | undefined {
    const rule = SKIP_RULES.find(([pattern]) => pattern.test(path));
    if (rule) return rule[1];
    if (path === `${evalsDirectory}/results`) return OMISSION_REASON.results;
    if (isTestPath(path) || isInside(path, evalsDirectory) || PLUGIN_FILE.test(path) || path === SKILL_FILE)
      return undefined;
    if (DOTFILE.test(path)) return OMISSION_REASON.dotfile;
    return unignoredPaths.has(path) ? undefined : OMISSION_REASON.gitIgnored;
  }

  /** Returns why a file that has been read is not packaged. */
  function getOmissionReason(path: string, bytes: Buffer): string | undefined {
    if (path === SKILL_FILE) return undefined;
    if (isTestPath(path) || hasTriggerLabels(join(root, path))) return OMISSION_REASON.tests;
    if (DOTFILE.test(path)) return OMISSION_REASON.dotfile;
    const isPackage = path.endsWith('.zip') && bytes.includes('/verification/metrics.json');
    return isPackage || isGeneratedOutput(bytes) ? OMISSION_REASON.ownOutput : undefined;
  }

  /** The evals directory is recorded once, as a whole. */
  function recordOmission(path: string, reason: string): void {
    if (!isInside(evalsDirectory, path)) contents.omittedPaths.push({ path, why: reason });
  }

  function findUnsafeReason(path: string, entryPath: string, ancestors: string[]): string | undefined {
    if (!existsSync(entryPath)) return 'This link is broken. Replace it with the file.';
    const realPath = realpathSync(entryPath);
    if (!isInside(root, realPath)) return 'This link points outside the directory. Replace it with the file.';
    if (ancestors.includes(realPath)) return 'This link points to a directory that contains it. Remove it.';
    if (/[\\\p{Cc}]/u.test(path)) return 'This name is not safe to unzip. Rename the file.';
    const target = toRelativePath(realPath);
    if (realPath !== entryPath && listPathPrefixes(target).some(getSkipReason))
      return `This link points to ${target}, which is excluded from the package. Replace it with the file.`;
    return undefined;
  }

  /** Links are followed. `ancestors` contains the real paths of the enclosing directories, nearest first. */
  function visitEntry(path: string, ancestors: string[]): void {
    const entryPath = join(ancestors[0] ?? root, posix.basename(path));
    const skipReason = excludedRealPaths.has(entryPath)
      ? OMISSION_REASON.tests
      : getSkipReason(toRelativePath(entryPath));
    if (skipReason) {
      recordOmission(path, skipReason);
      return;
    }
    const message = findUnsafeReason(path, entryPath, ancestors);
    if (message) {
      contents.problems.push({ kind: 'unsafe-file', file: path, line: 1, message });
      return;
    }
    const realPath = realpathSync(entryPath);
    const stats = statSync(realPath);
    if (stats.isFile()) addFile(path, realPath, stats);
    else if (!stats.isDirectory()) recordOmission(path, OMISSION_REASON.specialFile);
    else if (isResultsDirectory(path, realPath)) recordOmission(path, OMISSION_REASON.results);
    else for (const name of readdirSync(realPath).sort()) visitEntry(`${path}/${name}`, [realPath, ...ancestors]);
  }

  function addFile(path: string, realPath: string, { size, mode }: { size: number; mode: number }): void {
    totalBytes += size;
    if (contents.allFiles.size >= MAX_FILE_COUNT || totalBytes > MAX_MEGABYTES * 2 ** 20)
      throw new UserError(
        `${toDisplayPath(directory)}: the directory exceeds the limit of ${MAX_FILE_COUNT.toLocaleString('en')} files or ${MAX_MEGABYTES} MB. Add the files that are not part of the skill to .gitignore.`,
      );
    const file = { bytes: readFileSync(realPath), executable: (mode & 0o100) !== 0 };
    contents.allFiles.set(path, file);
    const omissionReason = getOmissionReason(path, file.bytes);
    if (omissionReason) recordOmission(path, omissionReason);
    else contents.packageFiles.set(path, file);
  }

  try {
    for (const name of readdirSync(root).sort()) visitEntry(name, [root]);
  } catch (error) {
    const { code, path = directory } = error as NodeJS.ErrnoException;
    throw code ? new UserError(`${toDisplayPath(path)}: cannot be read (${code}). Check its permissions.`) : error;
  }
  if (existsSync(join(root, evalsDirectory)))
    contents.omittedPaths.push({ path: evalsDirectory, why: OMISSION_REASON.tests });
  return contents;
}
