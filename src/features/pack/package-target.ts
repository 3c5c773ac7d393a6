import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../util/errors.ts';
import type { FileTree } from '../../util/file-tree.ts';
import { hashTreeFile } from '../../util/file-tree.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { formatList } from '../../util/text/format.ts';
import type { ReleaseCandidate } from './candidate.ts';
import type { PackOptions } from './options.ts';
import { hashZipEntries } from './zip.ts';

/** The paths of the verification record, which differs on every run. */
export const RESERVED_PATH = /^(package-info\.json|verification(\/(report\.md|metrics\.json))?)$/i;

export function formatPackageName({ skill, version }: ReleaseCandidate, hasPassed: boolean): string {
  return `${skill.directoryName}-${version}${hasPassed ? '' : '-FAILED'}.zip`;
}

/** Returns the hash of each file by its path below the root directory, or undefined if `file` is not a readable archive. */
function hashPackageFiles(file: string): Map<string, string> | undefined {
  try {
    return new Map(hashZipEntries(file).map(({ path, sha256 }) => [path.slice(path.indexOf('/') + 1), sha256]));
  } catch {
    return undefined;
  }
}

/** Throws if the package would replace one with other files, unless `force` is set. `skippedPaths` are not compared. */
export function validatePackageTarget(
  candidate: ReleaseCandidate,
  packageFiles: FileTree,
  { outDir, force }: Pick<PackOptions, 'outDir' | 'force'>,
  skippedPaths: string[] = [],
): void {
  if (force || outDir === undefined) return;
  const file = join(outDir, formatPackageName(candidate, true));
  if (!existsSync(file)) return;
  const remedy = 'Increase the version, or pass --force to replace it.';
  const existingHashes = hashPackageFiles(file);
  if (!existingHashes)
    throw new UserError(`${toDisplayPath(file)}: this exists, and is not a readable package. ${remedy}`);
  const changedPaths = [...new Set([...packageFiles.keys(), ...existingHashes.keys()])].filter((path) => {
    if (RESERVED_PATH.test(path) || skippedPaths.includes(path)) return false;
    const packageFile = packageFiles.get(path);
    return !packageFile || hashTreeFile(packageFile) !== existingHashes.get(path);
  });
  if (changedPaths.length > 0)
    throw new UserError(
      `${toDisplayPath(file)}: version ${candidate.version} already exists with other content (${formatList(changedPaths)}). ${remedy}`,
    );
}
