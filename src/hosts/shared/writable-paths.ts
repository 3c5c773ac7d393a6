import { existsSync, lstatSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { isInside } from '../../util/paths.ts';

const MAX_NAME_BYTES = 255;
const MAX_PATH_LENGTH = 1000;
/** `GIT~1` is a Windows short name. */
const PROTECTED_NAME = /^(\.git|\.claude|\.mcp\.json|(git|claude)~\d+|mcp\w*~\d+\.jso)$/i;

/** Windows ignores trailing dots, spaces and stream names, and macOS ignores zero-width characters. */
export function normalizeName(name: string): string {
  return name
    .normalize('NFKC')
    .replace(/\p{Cf}|:.*/gsu, '')
    .replace(/[. ]+$/, '');
}

/**
 * Returns why the absolute path `file` must not be written in the workspace `directory`. Git and Claude Code run the
 * commands that their configuration names, so a write to it could execute code.
 */
export function findWriteProblem(file: string, directory: string): string | undefined {
  if (!isInside(directory, file) || file === directory) return 'is not inside the workspace';
  const names = relative(directory, file).split(sep);
  if (
    names.some((name) => name.includes('\0') || Buffer.byteLength(name) > MAX_NAME_BYTES) ||
    file.length > MAX_PATH_LENGTH
  )
    return 'is not a valid file name';
  const protectedName = names.find((name) => PROTECTED_NAME.test(normalizeName(name)));
  if (protectedName) return `contains ${protectedName}, whose settings could run code`;
  let path = directory;
  for (const [index, name] of names.entries()) {
    const isLast = index === names.length - 1;
    // Git treats a directory with `HEAD`, `objects` and `refs` as a bare repository, and reads its `config`.
    if ((isLast && normalizeName(name).toUpperCase() === 'HEAD') || isBareRepository(path))
      return 'could configure a git repository, and so run code';
    path = join(path, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return 'passes through a link';
    if (stats && !isLast && !stats.isDirectory()) return `is below ${name}, which is a file in the workspace`;
    if (stats && isLast && !stats.isFile()) return 'is a directory in the workspace';
  }
  return undefined;
}

function isBareRepository(directory: string): boolean {
  const headFile = join(directory, 'HEAD');
  return existsSync(headFile) && !lstatSync(headFile).isDirectory();
}
