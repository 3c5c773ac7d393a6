import { lstatSync, mkdirSync, mkdtempDisposableSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Unlike `existsSync`, returns true for a dangling symbolic link. */
export function isExistingPath(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** `populate` must create the directory at `stagingPath`, which is then renamed to `directory`. */
export function createDirectoryAtomically(directory: string, populate: (stagingPath: string) => void): void {
  mkdirSync(dirname(directory), { recursive: true });
  using temporaryDirectory = mkdtempDisposableSync(join(dirname(directory), '.unfinished-'));
  // The extra level keeps a host from listing a skill that is only partially written.
  const stagingPath = join(temporaryDirectory.path, 'contents');
  populate(stagingPath);
  renameSync(stagingPath, directory);
}
