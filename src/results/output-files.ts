import { accessSync, closeSync, constants, existsSync, openSync, readSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { OUTPUT_MARK } from '../formats/output-mark.ts';
import { createFileError, UserError } from '../util/errors.ts';
import { writeFileAtomically } from '../util/files.ts';
import { isInside, listAncestors, resolveRealPath, toDisplayPath } from '../util/paths.ts';

const HEADER_BYTES = 1024;
const REPORT_HEADER = new RegExp(String.raw`^(<[!?][^>]*>\s*)?<!-- ${OUTPUT_MARK} -->`);

/** A file that a command will write at a path that the user can choose. */
export interface OutputFile {
  path: string;
  /** The flag that selects the path, such as `--junit`. */
  flag: string;
  /** What the file must be in order to be replaced, for the error message. Default: `a report of skill-trigger`. */
  contentName?: string;
  /** Receives the first kilobyte of an existing file that is not blank. The default accepts HTML, Markdown and JUnit reports. */
  isReplaceable?(header: string): boolean;
}

function readHeader(file: string): string {
  const descriptor = openSync(file, 'r');
  try {
    const buffer = Buffer.alloc(HEADER_BYTES);
    return new TextDecoder().decode(buffer.subarray(0, readSync(descriptor, buffer)));
  } finally {
    closeSync(descriptor);
  }
}

/** Whether writing `file` would replace `path` or one of its ancestors, also through a symbolic or hard link. */
function isOverlapping(file: string, path: string): boolean {
  const [fileStats, pathStats] = [file, path].map((item) => existsSync(item) && statSync(item, { bigint: true }));
  if (fileStats && pathStats) return fileStats.dev === pathStats.dev && fileStats.ino === pathStats.ino;
  // Two new paths that differ only in case are one file on Windows and macOS.
  return isInside(resolveRealPath(file).toLowerCase(), resolveRealPath(path).toLowerCase());
}

function findProblem(output: OutputFile, otherOutputs: OutputFile[], inputPaths: string[]): string | undefined {
  const { path, contentName = 'a report of skill-trigger' } = output;
  const { isReplaceable = (header: string) => REPORT_HEADER.test(header) } = output;
  const realPath = resolveRealPath(path);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory() || /[/\\]$/.test(path)) return 'this is a directory';
  if (stats && !stats.isFile()) return 'this is not a regular file';
  if (inputPaths.some((inputPath) => isOverlapping(path, inputPath)))
    return 'this command reads or uses this path, so it was not modified';
  const otherOutput = otherOutputs.find((other) => isOverlapping(path, other.path));
  if (otherOutput) return `${otherOutput.flag} also writes to this path`;
  if (stats) {
    const header = readHeader(path);
    const isBlank = stats.size <= HEADER_BYTES && header.trim() === '';
    if (!isBlank && !isReplaceable(header)) return `the file exists and is not ${contentName}, so it was not modified`;
    accessSync(path, constants.W_OK);
  }
  // An atomic write creates a temporary file next to its target.
  accessSync(listAncestors(realPath).find(existsSync) ?? dirname(realPath), constants.W_OK);
  return undefined;
}

/**
 * Throws a `UserError` if an output is one of `inputPaths`, is another of `outputs`, has content that it may not
 * replace, or cannot be written. Call it before the first paid request. It creates nothing.
 */
export function validateOutputFiles(outputs: OutputFile[], inputPaths: string[] = []): void {
  for (const output of outputs) {
    const displayPath = toDisplayPath(resolve(output.path));
    const remedy = `Pass another path with ${output.flag}.`;
    const otherOutputs = outputs.filter((other) => other !== output);
    let problem: string | undefined;
    try {
      problem = findProblem(output, otherOutputs, inputPaths);
    } catch (error) {
      throw error instanceof UserError ? error : createFileError(error, displayPath, 'cannot be written', remedy);
    }
    if (problem) throw new UserError(`${displayPath}: ${problem}. ${remedy}`);
  }
}

/** Validates `output` again, because the file may have changed while the command ran, and writes it atomically. */
export function writeOutputFile(output: OutputFile, content: string | Uint8Array): void {
  validateOutputFiles([output]);
  writeFileAtomically(output.path, content);
}
