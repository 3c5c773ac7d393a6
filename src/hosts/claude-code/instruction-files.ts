import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { InstructionFiles } from '../../runner/host.ts';
import { addImports } from '../shared/instruction-imports.ts';

const SHARED_PATH = /(^|\/)((CLAUDE|AGENTS)\.md$|\.claude\/(rules|agents|output-styles)\/)/i;
const LOCAL_PATH = /(^|\/)CLAUDE\.local\.md$/i;

export function findInstructionFiles(paths: string[], readFile: (path: string) => string): InstructionFiles {
  const pathSet = new Set(paths);
  const findFiles = (pattern: RegExp) =>
    addImports(
      paths.filter((path) => pattern.test(path)),
      pathSet,
      readFile,
    );
  const localPaths = findFiles(LOCAL_PATH);
  return { sharedPaths: findFiles(SHARED_PATH).difference(localPaths), localPaths };
}

/** Returns the file for further instructions. The CLI reads AGENTS.md only while there is no CLAUDE.md. */
export function findProjectInstructionFile(workingDirectory: string): string {
  const files = ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md'].map((path) => join(workingDirectory, path));
  return files.find(existsSync) ?? join(workingDirectory, 'CLAUDE.md');
}
