import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isInside } from '../../../util/paths.ts';

/** Where a tool call runs, and what it may read. */
export interface ReadScope {
  readableDirectories: string[];
  /** Every directory that can be current. After a conditional `cd` there are several. */
  workingDirectories: string[];
}

const WILDCARD = /[*?[]/;
/** Bash before 5.2 expands such a segment to `..`. */
const PARENT_WILDCARD = /^\.(?=.*[*?[])[.*?[]/;

/** Git Bash writes `C:\Users` as `/c/Users`. */
export function toNativePath(path: string, platform: NodeJS.Platform = process.platform): string {
  return platform === 'win32' ? path.replace(/^\/([a-z])(?:\/|$)/i, '$1:/') : path;
}

/** Resolves the links in the part of an absolute path that exists. */
export function resolveLinks(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(resolveLinks(dirname(path)), basename(path));
}

/** Returns the absolute path that `path` has in each working directory. */
export function resolveInScope(path: string, { workingDirectories }: ReadScope): string[] {
  return workingDirectories.map((directory) => resolve(directory, toNativePath(path)));
}

/** On Windows, even a test for the existence of such a path opens a network connection. */
export function isNetworkPath(path: string): boolean {
  return process.platform === 'win32' && /^[\\/]{2}/.test(path);
}

export function isReadablePath(path: string, scope: ReadScope): boolean {
  if (path.startsWith('~') || isNetworkPath(path)) return false;
  const roots = scope.readableDirectories.map(resolveLinks);
  return resolveInScope(path, scope).every((file) => roots.some((root) => isInside(root, resolveLinks(file))));
}

/** Whether every path that the glob `pattern` can match is readable. */
export function isReadablePattern(pattern: string, scope: ReadScope): boolean {
  const segments = pattern.split(/[\\/]/);
  const wildcardIndex = segments.findIndex((segment) => WILDCARD.test(segment));
  if (wildcardIndex < 0) return isReadablePath(pattern, scope);
  const variableSegments = segments.slice(wildcardIndex);
  return (
    !variableSegments.includes('..') &&
    !variableSegments.slice(0, -1).some((segment) => PARENT_WILDCARD.test(segment)) &&
    isReadablePath([...segments.slice(0, wildcardIndex), '.'].join('/'), scope)
  );
}

/** Checks a path in the unvalidated input of a tool. A host can trim it before it opens it. */
export function isReadableInput(path: unknown, scope: ReadScope): boolean {
  return typeof path === 'string' && isReadablePath(path.trim(), scope);
}

/** Checks the unvalidated input of a tool that matches `pattern` below `path`. */
export function isReadableGlob({ path = '.', pattern }: Record<string, unknown>, scope: ReadScope): boolean {
  return (
    isReadableInput(path, scope) &&
    typeof pattern === 'string' &&
    // Brace alternatives could assemble a path that leaves the workspace.
    !/^\{[^}]*(?<=[{,])[/~]|\{.*\.\.|\.\{,|\{\.[,}]|,\.[,}]/.test(pattern) &&
    isReadablePattern(pattern.trim(), { ...scope, workingDirectories: resolveInScope(String(path).trim(), scope) })
  );
}
