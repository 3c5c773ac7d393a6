import { join, relative, resolve } from 'node:path';
import { isInside, toDisplayPath } from './paths.ts';
import { getHomeDirectory } from './platform.ts';

/** Abbreviates the home directory in a path outside the working directory. For messages, not for commands. */
export function toHomePath(path: string): string {
  const [absolutePath, homeDirectory] = [resolve(path), getHomeDirectory()];
  const isAbbreviated = !isInside(process.cwd(), absolutePath) && isInside(homeDirectory, absolutePath);
  return isAbbreviated ? join('~', relative(homeDirectory, absolutePath)) : toDisplayPath(absolutePath);
}
