import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prepareFilePath } from '../../util/file-tree.ts';
import { createIsolatedGitRunner } from '../../util/git.ts';
import { hashJson } from '../../util/hash.ts';
import { awaitAll } from '../../util/promises.ts';
import type { History, IndexEntry, SourceRepository, TreeEntry } from './source-repository.ts';

/** Commit ids depend on the author and the time, so both are constant. */
const COMMITTER = 'Developer <developer@example.com>';
export const FIXED_TIME_SECONDS = 1_700_000_000;
const IMPORT_REF = 'refs/import';
const CHUNK_BYTES = 2 ** 20;

const FIXED_SETTINGS = Object.entries({
  'core.repositoryFormatVersion': '0',
  'core.bare': 'false',
  'core.fsmonitor': 'false',
  'core.hooksPath': '/dev/null',
  'core.excludesFile': '/dev/null',
  'core.attributesFile': '/dev/null',
  // A link to a file, or a copy that keeps its modification time, then matches the index without being read.
  'core.checkStat': 'minimal',
  'core.trustctime': 'false',
  'gc.auto': '0',
});

/** The content of a blob, or the path of a file that has it. */
export type BlobSource = Buffer | string;

export interface RepositoryContents {
  history: History;
  settings: SourceRepository['settings'];
  /** The attributes that override those of every path. */
  attributes: string;
  headEntries: TreeEntry[];
  indexEntries: IndexEntry[];
  /** Keyed by object id. Only those that an entry refers to are written. */
  blobs: Map<string, BlobSource>;
}

export interface WrittenRepository {
  headId?: string;
  /** Covers everything but the settings, which can be personal. */
  hash: string;
}

export function hashBlob(content: Buffer, algorithm = 'sha1'): string {
  return createHash(algorithm).update(`blob ${content.length}\0`).update(content).digest('hex');
}

/** Config values and the paths of `git fast-import` use the same escapes. */
const quoteText = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

const formatSetting = ([key, value]: [string, string]) => `[${key.replace('.', ']\n\t')} = ${quoteText(value)}\n`;

function* generateCommits({ history, headEntries }: RepositoryContents): Generator<string> {
  const { subjects, branchRef, baseRefs } = history;
  for (const [index, subject] of subjects.entries()) {
    yield `commit ${IMPORT_REF}\nmark :${index + 1}\ncommitter ${COMMITTER} ${FIXED_TIME_SECONDS + index} +0000\n`;
    yield `data ${Buffer.byteLength(subject) + 1}\n${subject}\n\n`;
    // All commits have the tree of the last one, so no earlier content exists.
    if (index === 0)
      for (const { mode, objectId, path } of headEntries) yield `M ${mode} ${objectId} ${quoteText(path)}\n`;
  }
  if (subjects.length === 0) return;
  for (const [ref, index] of baseRefs) yield `reset ${ref}\nfrom :${index + 1}\n\n`;
  if (branchRef) yield `reset ${branchRef}\nfrom :${subjects.length}\n\n`;
  yield `reset ${IMPORT_REF}\n\nget-mark :${subjects.length}\n`;
}

/** Yields large chunks, because one write for each file would take longer than the import. */
function* generateImportStream(contents: RepositoryContents): Generator<Buffer> {
  const { headEntries, indexEntries, blobs } = contents;
  let parts: Buffer[] = [];
  let byteCount = 0;
  for (const objectId of new Set([...headEntries, ...indexEntries].map((entry) => entry.objectId))) {
    const source = blobs.get(objectId);
    if (source === undefined) continue;
    const content = typeof source === 'string' ? readFileSync(source) : source;
    parts.push(Buffer.from(`blob\ndata ${content.length}\n`), content, Buffer.from('\n'));
    byteCount += content.length;
    if (byteCount < CHUNK_BYTES) continue;
    yield Buffer.concat(parts);
    parts = [];
    byteCount = 0;
  }
  yield Buffer.concat([...parts, Buffer.from([...generateCommits(contents)].join(''))]);
}

/** Creates `gitDirectory` for the files in `workTree`, which it does not modify. */
export async function writeRepository(
  gitDirectory: string,
  workTree: string,
  contents: RepositoryContents,
): Promise<WrittenRepository> {
  const { history, settings, attributes, indexEntries } = contents;
  const writeGitFile = (path: string, text: string) => writeFileSync(prepareFilePath(gitDirectory, path), `${text}\n`);
  writeGitFile('HEAD', `ref: ${history.branchRef ?? IMPORT_REF}`);
  writeGitFile('config', [...settings, ...FIXED_SETTINGS].map(formatSetting).join(''));
  writeGitFile('info/attributes', `* ${attributes}`);
  for (const name of ['objects', 'refs']) mkdirSync(join(gitDirectory, name));

  const runGit = createIsolatedGitRunner(workTree, gitDirectory);
  const importArguments = ['-c', 'pack.compression=0', '-c', 'fastimport.unpackLimit=0', 'fast-import', '--depth=0'];
  const indexInput = indexEntries
    .filter(({ isIntentToAdd }) => !isIntentToAdd)
    .map(({ mode, objectId, stage, path }) => `${mode} ${objectId} ${stage}\t${path}\0`)
    .join('');
  const [output] = await awaitAll([
    runGit.pipe([...importArguments, '--quiet'], generateImportStream(contents)),
    runGit
      .pipe(['update-index', '-z', '--index-info'], indexInput)
      // Records sizes and times, so that the `git status` of each run reads only the changed files.
      .then(() => runGit(['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'])),
  ]);
  const headId = output.toString().trim() || undefined;
  if (history.remoteHeadRef) writeGitFile('refs/remotes/origin/HEAD', `ref: ${history.remoteHeadRef}`);
  if (headId && history.isMerging) writeGitFile('MERGE_HEAD', headId);
  if (headId && !history.branchRef) {
    writeGitFile('HEAD', headId);
    // `git status` takes "HEAD detached at" from the reflog.
    const identity = `${COMMITTER} ${FIXED_TIME_SECONDS} +0000`;
    writeGitFile('logs/HEAD', `${headId} ${headId} ${identity}\tcheckout: moving from main to ${headId}`);
  }

  const intendedPaths = indexEntries.filter(({ isIntentToAdd }) => isIntentToAdd).map(({ path }) => path);
  if (intendedPaths.length > 0)
    await runGit.pipe(
      ['--literal-pathspecs', 'add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'],
      intendedPaths.join('\0'),
    );
  return {
    headId,
    hash: hashJson([headId, { ...history, baseRefs: [...history.baseRefs] }, indexInput, intendedPaths]),
  };
}
