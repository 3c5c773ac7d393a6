import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { GitRunner } from '../../util/git.ts';
import { splitPaths } from '../../util/git.ts';
import { redactText } from '../../util/secrets.ts';

const COMMIT_COUNT = 5;
/** Git reports a missing ref, key or match only by its exit code. */
const EMPTY_ERROR = /^$/;
/** The host derives the main branch from these refs. */
const BASE_REFS = ['heads/main', 'heads/master', 'remotes/origin/main', 'remotes/origin/master'];
const REMOTE_HEAD = 'refs/remotes/origin/HEAD';
/** They change what `git status` reports, and none of them can name a program. */
const COPIED_SETTINGS =
  '^(user\\.name|core\\.(autocrlf|eol|filemode|quotepath)|status\\.(showuntrackedfiles|renames)|diff\\.renames)$';
const INDEX_RECORD =
  /(\d+) (\w+) (\d)\t([^\0]+)\0 {2}ctime: .*\n {2}mtime: (\d+):.*\n.*\n.*\n {2}size: (\d+)\tflags: (\w+)/g;
const INTENT_TO_ADD_FLAG = 1 << 29;
/** The flags skip-worktree and assume-unchanged. */
const UNCHANGED_FLAGS = (1 << 30) | (1 << 15);

export const LINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

export interface TreeEntry {
  path: string;
  mode: string;
  objectId: string;
}

export interface IndexEntry extends TreeEntry {
  /** 0, or 1 to 3 for the sides of a conflict. */
  stage: number;
  isIntentToAdd?: boolean;
}

export interface SourceIndexEntry extends IndexEntry {
  isAssumedUnchanged: boolean;
  /** The size and modification time that the file had when git last read it. */
  size: number;
  modifiedSeconds: number;
}

export interface History {
  /** The full name of the current branch. Unset for a detached head. */
  branchRef?: string;
  /** Oldest first. Empty on an unborn branch. */
  subjects: string[];
  /** The index in `subjects` of each base branch. A branch outside them gets the oldest commit. */
  baseRefs: Map<string, number>;
  /** The target of `origin/HEAD`. */
  remoteHeadRef?: string;
  isMerging?: boolean;
}

/** All paths are relative to the directory that was read, and inside it. */
export interface SourceRepository {
  history: History;
  headId?: string;
  headEntries: TreeEntry[];
  indexEntries: SourceIndexEntry[];
  settings: [key: string, value: string][];
}

async function readHistory(runGit: GitRunner, headId: string | undefined): Promise<History> {
  const refPatterns = [REMOTE_HEAD, ...BASE_REFS.map((name) => `refs/${name}`)];
  const logOptions = [`--max-count=${COMMIT_COUNT}`, '--no-commit-header', '--encoding=UTF-8', '--format=%H %s%x00'];
  const [branchRef, log, refList = '', mergeId] = await Promise.all([
    runGit(['symbolic-ref', '--quiet', 'HEAD'], EMPTY_ERROR),
    headId && runGit(['rev-list', ...logOptions, headId, '--']),
    runGit(['for-each-ref', '--format=%(refname) %(objectname) %(symref)', ...refPatterns]),
    runGit(['rev-parse', '--quiet', '--verify', 'MERGE_HEAD'], EMPTY_ERROR),
  ]);
  const commits = splitPaths(log)
    .map((record) => /(\w+) (.*)/s.exec(record) ?? [])
    .reverse();
  const refs = refList
    .split('\n')
    .map((line) => line.split(' '))
    .filter(([name = '']) => headId && refPatterns.includes(name));
  const commitIds = commits.map(([, id]) => id);
  return {
    branchRef,
    subjects: commits.map(([, , subject = '']) => redactText(subject)),
    baseRefs: new Map(refs.map(([name = '', id, target]) => [target || name, Math.max(0, commitIds.indexOf(id))])),
    remoteHeadRef: refs.find(([name]) => name === REMOTE_HEAD)?.[2] || undefined,
    isMerging: mergeId !== undefined,
  };
}

export function parseTreeRecord(record: string): TreeEntry {
  const [, mode = '', objectId = '', path = ''] = /^(\d+) \w+ (\w+)\t(.*)/s.exec(record) ?? [];
  return { path, mode, objectId };
}

function parseIndexRecord(match: RegExpExecArray): SourceIndexEntry {
  const [, mode = '', objectId = '', stage, path = '', modifiedSeconds, size, hexFlags = ''] = match;
  const flags = Number.parseInt(hexFlags, 16);
  return {
    ...{ path, mode, objectId, stage: Number(stage), size: Number(size), modifiedSeconds: Number(modifiedSeconds) },
    isIntentToAdd: (flags & INTENT_TO_ADD_FLAG) !== 0,
    isAssumedUnchanged: (flags & UNCHANGED_FLAGS) !== 0,
  };
}

/** Uses only commands that read no file of the working tree, so git runs no filter, hook or other program. */
export async function readSourceRepository(runGit: GitRunner): Promise<SourceRepository> {
  const headId = await runGit(['rev-parse', '--quiet', '--verify', 'HEAD'], EMPTY_ERROR);
  const [history, tree, index = '', settings] = await Promise.all([
    readHistory(runGit, headId),
    headId && runGit(['ls-tree', '-r', '-z', headId]),
    runGit(['ls-files', '-z', '--stage', '--debug']),
    runGit(['config', '-z', '--get-regexp', COPIED_SETTINGS], EMPTY_ERROR),
  ]);
  return {
    history,
    headId,
    headEntries: splitPaths(tree).map(parseTreeRecord),
    indexEntries: index.matchAll(INDEX_RECORD).map(parseIndexRecord).toArray(),
    settings: splitPaths(settings).map((record) => {
      const [key = '', value = 'true'] = record.split('\n');
      return [key, value];
    }),
  };
}

/** Whether the repository was created by `git worktree add`. */
export async function isLinkedWorktree(runGit: GitRunner): Promise<boolean> {
  return existsSync(resolve((await runGit(['rev-parse', '--absolute-git-dir'])) ?? '', 'commondir'));
}

/** Omits the blobs that a partial clone has not downloaded. */
export async function readBlobs(runGit: GitRunner, objectIds: Set<string>): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (objectIds.size === 0) return blobs;
  const presentIds = await runGit.pipe(
    ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', '--ignore-missing', '--stdin'],
    `${[...objectIds].join('\n')}\n`,
  );
  const output = await runGit.pipe(['cat-file', '--batch', '--buffer'], [presentIds]);
  for (let offset = 0; offset < output.length;) {
    const start = output.indexOf('\n', offset) + 1;
    const [objectId = '', , size] = output.toString('latin1', offset, start - 1).split(' ');
    blobs.set(objectId, output.subarray(start, start + Number(size)));
    offset = start + Number(size) + 1;
  }
  return blobs;
}

/** Returns those of `paths` that the ignore rules match. */
export async function findIgnoredPaths(runGit: GitRunner, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // Without the prefix, a leading colon would start a pathspec option.
  const input = paths.map((path) => `./${path}\0`).join('');
  const output = await runGit.pipe(['check-ignore', '--no-index', '-z', '--stdin'], input, EMPTY_ERROR);
  return new Set(splitPaths(output.toString()).map((path) => path.slice(2)));
}

/** Returns those of `paths` that have a filter, such as Git LFS. */
export async function findFilteredPaths(runGit: GitRunner, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const output = await runGit.pipe(['check-attr', '-z', '--stdin', 'filter'], `${paths.join('\0')}\0`);
  const records = output.toString().matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g);
  return new Set(records.flatMap(([, path = '', value = '']) => (/^un(specified|set)$/.test(value) ? [] : [path])));
}
