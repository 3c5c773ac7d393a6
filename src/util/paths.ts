import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { getErrorCode } from './errors.ts';

/** Whether `path` is `directory` or a descendant of it. */
export function isInside(directory: string, path: string): boolean {
  const relativePath = relative(directory, path);
  return relativePath !== '..' && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath);
}

/** Returns the path from `directory` to `path`, with forward slashes on every platform. */
export function toRelativePath(directory: string, path: string): string {
  return relative(directory, path).replaceAll(sep, '/');
}

/** Returns the ancestor directories of `path`, nearest first. */
export function listAncestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...listAncestors(parent)];
}

/** Makes `path` relative to the working directory if it is inside it. */
export function toDisplayPath(path: string): string {
  return isInside(process.cwd(), path) ? relative(process.cwd(), path) || '.' : path;
}

/** Like `realpath`, but `path`, or the target of a symbolic link in it, need not exist. */
export function resolveRealPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (getErrorCode(error) !== 'ENOENT' || dirname(path) === path) throw error;
  }
  const parent = resolveRealPath(dirname(path));
  const child = join(parent, basename(path));
  if (!lstatSync(child, { throwIfNoEntry: false })?.isSymbolicLink()) return child;
  const target = readlinkSync(child);
  // `join` would remove a `..` that follows another link.
  return resolveRealPath(isAbsolute(target) ? target : `${parent}${sep}${target}`);
}
