import { existsSync, linkSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { FixtureSnapshot } from '../../../runner/run-spec.ts';
import { findIgnoredPaths } from '../../../session/fixture-git/source-repository.ts';
import type { Session } from '../../../session/session.ts';
import { prepareFilePath } from '../../../util/file-tree.ts';
import { createGitRunner } from '../../../util/git.ts';
import { hashJson } from '../../../util/hash.ts';
import { resolveRealPath, toRelativePath } from '../../../util/paths.ts';
import type { RefTree } from './ref-tree.ts';

const normalizeText = (content: Buffer) => content.toString().replaceAll('\r\n', '\n');

/** Reads the instruction files of `tree` that the fixture allows, and the files that they import, by fixture path. */
async function readRefInstructions(session: Session, fixture: FixtureSnapshot, tree: RefTree, prefix: string) {
  const { sourceDirectory, files, restrictedFiles } = fixture;
  const runGit = createGitRunner(sourceDirectory, session.temporaryDirectory);
  const visiblePaths = new Set(files).difference(new Set(restrictedFiles));
  const toFixturePath = (path: string) => posix.relative(`/${prefix}`, `/${path}`);
  const paths = [...tree.paths].map(toFixturePath).filter((path) => !path.startsWith('../'));
  const contents = new Map<string, Buffer>();
  const visitedPaths = new Set<string>();
  for (;;) {
    const { sharedPaths } = session.adapter.findInstructionFiles(paths, (path) => contents.get(path)?.toString() ?? '');
    const newPaths = [...sharedPaths.difference(visitedPaths)];
    if (newPaths.length === 0) return contents;
    // As in the fixture, a link is copied as its target, and only if the target is allowed too.
    const treePaths = newPaths.map(
      (path) => tree.linkTargets.get(posix.join(prefix, path)) ?? posix.join(prefix, path),
    );
    const blobs = await tree.readFiles(treePaths);
    const deletedPaths = [...newPaths, ...treePaths.map(toFixturePath)].filter(
      (path) => !path.startsWith('../') && !existsSync(join(sourceDirectory, path)),
    );
    const allowedPaths = visiblePaths.union(
      new Set(deletedPaths).difference(await findIgnoredPaths(runGit, deletedPaths)),
    );
    for (const [index, path] of newPaths.entries()) {
      visitedPaths.add(path);
      const treePath = treePaths[index] ?? '';
      const content = blobs.get(treePath);
      const isAllowed = (name: string) => content && allowedPaths.has(name) && fixture.allowsVersion?.(name, content);
      if (content && [path, toFixturePath(treePath)].every(isAllowed)) contents.set(path, content);
    }
  }
}

/** Returns a copy of `fixture` with the instruction files of `tree`, or `fixture` itself if they are equal. */
export async function createRefFixture(
  session: Session,
  fixture: FixtureSnapshot,
  tree: RefTree,
): Promise<FixtureSnapshot> {
  const prefix = toRelativePath(tree.rootDirectory, resolveRealPath(fixture.sourceDirectory));
  const currentPaths = new Set(fixture.files);
  const readCopy = (path: string) => readFileSync(join(fixture.copyDirectory, path));
  const changedFiles = [...(await readRefInstructions(session, fixture, tree, prefix))].filter(
    ([path, content]) => !currentPaths.has(path) || normalizeText(content) !== normalizeText(readCopy(path)),
  );
  const { sharedPaths } = session.adapter.findInstructionFiles(fixture.files, (path) => readCopy(path).toString());
  const addedPaths = [...sharedPaths].filter((path) => {
    const treePath = posix.join(prefix, path);
    return tree.versionedPaths.has(treePath) && !tree.paths.has(treePath);
  });
  const changedPaths = changedFiles.map(([path]) => path);
  const revertedPaths = [...addedPaths, ...changedPaths];
  if (revertedPaths.length === 0) return fixture;

  const copyDirectory = mkdtempSync(join(session.temporaryDirectory, 'fixture'));
  const keptPaths = [...currentPaths.difference(new Set(revertedPaths))];
  for (const path of keptPaths) linkSync(join(fixture.copyDirectory, path), prepareFilePath(copyDirectory, path));
  for (const [path, content] of changedFiles)
    writeFileSync(prepareFilePath(copyDirectory, path), content, { flag: 'wx' });
  return {
    ...fixture,
    copyDirectory,
    files: [...keptPaths, ...changedPaths].sort(),
    git: fixture.git && { ...fixture.git, maskedPaths: [...(fixture.git.maskedPaths ?? []), ...revertedPaths] },
    hash: hashJson([fixture.hash, revertedPaths, changedFiles.map(([, content]) => content.toString('base64'))]),
  };
}
