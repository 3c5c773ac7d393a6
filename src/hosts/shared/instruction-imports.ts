import { posix } from 'node:path';

/** A backslash escapes a space. The pattern also matches in code, where the CLI imports nothing. */
const IMPORT = /(?<![\w@])@((?:\\ |[^\s#])+)/g;

/** Adds the files that `rootPaths` import, at any depth. */
export function addImports(rootPaths: string[], paths: Set<string>, readFile: (path: string) => string): Set<string> {
  const foundPaths = new Set(rootPaths);
  for (const path of foundPaths)
    for (const [, target = ''] of readFile(path).matchAll(IMPORT)) {
      const name = target.replaceAll('\\ ', ' ');
      for (const candidate of [name, name.replace(/(?<=\w)\W+$/, '')]) {
        const importedPath = posix.join(posix.dirname(path), candidate);
        if (paths.has(importedPath)) foundPaths.add(importedPath);
      }
    }
  return foundPaths;
}
