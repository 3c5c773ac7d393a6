import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../util/errors.ts';
import { isDirectory } from '../util/files.ts';
import { RESULT_FILE } from './results-directory.ts';

/** For a directory that cannot be listed, returns the path of its result file, so that the reader reports the error. */
function listResultFiles(directory: string): string[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      const path = join(directory, entry.name);
      if (entry.isDirectory()) return listResultFiles(path);
      if (entry.name === RESULT_FILE) return path;
      return entry.isSymbolicLink() && existsSync(join(path, RESULT_FILE)) ? join(path, RESULT_FILE) : [];
    });
  } catch {
    return [join(directory, RESULT_FILE)];
  }
}

/** Returns the result files at `path`: a file, one results directory, or a tree of them, such as downloaded CI artifacts. */
export function findResults(path: string): string[] {
  if (!isDirectory(path)) return [path];
  if (existsSync(join(path, RESULT_FILE))) return [join(path, RESULT_FILE)];
  const files = listResultFiles(path);
  if (files.length === 0) throw new UserError(`${path}: there is no ${RESULT_FILE} in this directory or under it.`);
  return files.sort();
}
