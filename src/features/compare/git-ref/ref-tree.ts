import { realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { parseTreeRecord, readBlobs } from '../../../session/fixture-git/source-repository.ts';
import { UserError } from '../../../util/errors.ts';
import { createGitRunner, splitPaths } from '../../../util/git.ts';
import { toDisplayPath } from '../../../util/paths.ts';

const LINK_MODE = '120000';
/** With `--quiet`, an unknown name has no message, and the name of another object type has this one. */
const UNKNOWN_REF_ERROR = /^$|expected commit type/;

/** The files of one commit. Paths are relative to `rootDirectory`, with forward slashes. */
export interface RefTree {
  rootDirectory: string;
  /** The regular files and the links. */
  paths: Set<string>;
  /** The target of each link, relative to `rootDirectory`. A link that leaves the repository is omitted. */
  linkTargets: Map<string, string>;
  /** The paths in the working tree that git tracks or could track. A ref says nothing about any other file. */
  versionedPaths: Set<string>;
  /** Reads those of `paths` that are regular files. */
  readFiles(paths: string[]): Promise<Map<string, Buffer>>;
}

const isInsideTree = (path: string) => !posix.isAbsolute(path) && !/(^|[/\\])(\.\.|\.git)([/\\]|$)/i.test(path);

/** Reads only git's objects and index, so that no filter or hook runs and the working tree is unchanged. */
export async function readRefTree(repository: string, ref: string, temporaryDirectory: string): Promise<RefTree> {
  const rootDirectory = realpathSync(repository);
  const runGit = createGitRunner(rootDirectory, temporaryDirectory, `git cannot read "${ref}"`);
  const verifyArguments = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`];
  const commitId = await runGit(verifyArguments, UNKNOWN_REF_ERROR);
  if (!commitId || !/^[\da-f]+$/.test(commitId))
    throw new UserError(
      `"${ref}" is not a branch, tag or commit of the repository at ${toDisplayPath(rootDirectory)}. Correct it, or fetch it first.`,
    );
  const entries = splitPaths(await runGit(['ls-tree', '-r', '-z', commitId]))
    .map(parseTreeRecord)
    .filter(({ path }) => isInsideTree(path));
  const links = entries.filter(({ mode }) => mode === LINK_MODE);
  const fileByPath = new Map(entries.filter(({ mode }) => mode.startsWith('100')).map((entry) => [entry.path, entry]));

  async function readEntries(selectedEntries: typeof entries): Promise<Map<string, Buffer>> {
    const blobs = await readBlobs(runGit, new Set(selectedEntries.map(({ objectId }) => objectId)));
    return new Map(
      selectedEntries.map(({ path, objectId }) => {
        const content = blobs.get(objectId);
        if (!content) throw new UserError(`${path}: this partial clone lacks the version at "${ref}". Fetch it first.`);
        return [path, content];
      }),
    );
  }

  const linkTargets = [...(await readEntries(links))].flatMap(([path, content]): [string, string][] => {
    const target = posix.join(posix.dirname(path), content.toString());
    return isInsideTree(target) && !posix.isAbsolute(content.toString()) ? [[path, target]] : [];
  });
  return {
    rootDirectory,
    paths: new Set([...fileByPath.keys(), ...links.map(({ path }) => path)]),
    linkTargets: new Map(linkTargets),
    versionedPaths: new Set(splitPaths(await runGit(['ls-files', '-z', '--cached', '--others', '--exclude-standard']))),
    readFiles: (paths) => readEntries(paths.flatMap((path) => fileByPath.get(path) ?? [])),
  };
}
