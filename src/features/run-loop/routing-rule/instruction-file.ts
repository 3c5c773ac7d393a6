import { existsSync, readFileSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import type { RuleLine } from '../../../formats/routing-rule.ts';
import type { FileEdit } from '../../../skills/edit-front-matter.ts';
import { UserError } from '../../../util/errors.ts';
import { readText } from '../../../util/files.ts';
import { resolveRealPath, toDisplayPath } from '../../../util/paths.ts';
import { findRuleBlock, setRuleBlocks } from './rule-blocks.ts';

/** The file that receives a project's routing rules. */
export interface InstructionFile {
  file: string;
  /** With its byte order mark and line endings. Empty if the file does not exist. */
  source: string;
}

const MAX_FILE_MEGABYTES = 4;

/** Throws a `UserError` if the rules of `skills` cannot be written to `file`. */
export function readInstructionFile(file: string, skills: string[]): InstructionFile {
  const displayPath = toDisplayPath(file);
  const target = resolveRealPath(file);
  // In a script or a configuration file, model-written text could take effect as code.
  if (extname(target).toLowerCase() !== '.md')
    throw new UserError(
      `${displayPath}: this is a link to ${toDisplayPath(target)}, but --routing-rule writes only to a Markdown file.`,
    );
  if (!existsSync(file)) return { file, source: '' };
  readText(displayPath, MAX_FILE_MEGABYTES);
  const source = readFileSync(file, 'utf8');
  try {
    for (const skill of skills) findRuleBlock(source, skill);
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${displayPath}, ${error.message}`) : error;
  }
  return { file, source };
}

/** Applies `lines` to the current contents of `file`, so that an edit that the user made during the loop is kept. */
export function createRuleEdit(file: string, lines: RuleLine[]): FileEdit {
  const skills = lines.map(({ skill }) => skill);
  const { source } = readInstructionFile(resolve(file), skills);
  return { file: resolveRealPath(resolve(file)), editedSource: setRuleBlocks(source, lines) };
}
