import { basename, resolve } from 'node:path';
import which from 'which';
import { listPathDirectories } from '../../util/platform.ts';

/** Returns an absolute path. A relative path, and on Windows a bare name, would be resolved in the workspace. */
export function resolveExecutable(
  executable: string,
  env: NodeJS.ProcessEnv,
  platform = process.platform,
): string | undefined {
  // Given a bare name, `which` would search the working directory first on Windows, and run a program of the project.
  const directories = basename(executable) === executable ? listPathDirectories(env, platform) : ['.'];
  for (const directory of directories) {
    const found = which.sync(resolve(directory, executable), { nothrow: true });
    if (found) return found;
  }
  return undefined;
}
