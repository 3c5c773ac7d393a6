import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { getStats } from '../../../skills/directories.ts';
import { isInside } from '../../../util/paths.ts';

const INSTRUCTION_PATH =
  /^(.*\/)??(CLAUDE(\.local)?\.md|AGENTS\.md|\.claude\/(CLAUDE\.md|(rules|agents|output-styles)\/.+\.md))$/;
/** The CLI ignores an `@` in code and in comments. */
const CODE_OR_COMMENT = /(`+|~~~).*?\1|<!--.*?-->/gs;
const IMPORT = /(?<!\S)@((?:\\ |[^\s#])+)/g;

/** Returns the paths that the text of an instruction file imports, as they are written. */
export function listImports(text: string): string[] {
  return [...text.replace(CODE_OR_COMMENT, '').matchAll(IMPORT)].map(([, path = '']) => path.replaceAll('\\ ', ' '));
}

/**
 * Returns the absolute paths of the instruction files that the CLI loads when it starts in `workingDirectory`, with
 * their link targets and `@` imports. It loads them without a tool call, so hooks and `ask` rules do not apply.
 */
export function listLoadedInstructionFiles(
  directory: string,
  files: string[],
  workingDirectory: string,
  isDenied: (file: string) => boolean,
): Set<string> {
  const loadedFiles = new Set(
    files
      .filter((path) => {
        const match = INSTRUCTION_PATH.exec(path);
        return match && isInside(join(directory, match[1] ?? ''), workingDirectory);
      })
      .map((path) => join(directory, path)),
  );
  // The iteration also visits the files that it adds.
  for (const file of loadedFiles) {
    const target = getStats(file)?.isFile() && realpathSync(file);
    if (!target || !isInside(directory, target) || isDenied(file) || isDenied(target)) continue;
    loadedFiles.add(target);
    for (const path of listImports(readFileSync(target, 'utf8'))) loadedFiles.add(resolve(dirname(file), path));
  }
  return loadedFiles;
}
