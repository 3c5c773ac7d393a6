import type { PriorMessage } from '../formats/eval-case.ts';
import { UserError } from '../util/errors.ts';
import type { ParsedDocument } from './document.ts';
import { parseJson } from './parse-json.ts';

/** Takes the place of a file name in messages about inline rows. */
export const INLINE_SOURCE_NAME = 'rows';

/** One row of an eval set, with the keys that it has in a file. */
export interface EvalSetRow {
  query: string;
  should_trigger?: boolean;
  /** The skill that `should_trigger` applies to, if several are under test. */
  skill?: string;
  /** The skill that should trigger. Any one of a list is right, and null means that none should. */
  expected_skill?: string | readonly string[] | null;
  required_skills?: readonly string[];
  acceptable_skills?: readonly string[];
  forbidden_skills?: readonly string[];
  prior_messages?: readonly PriorMessage[];
  /** The content of each file that is added to the workspace, by relative path. */
  files?: Readonly<Record<string, string>>;
  split?: 'train' | 'test';
  note?: string;
}

export interface InlineRowOptions {
  /** Labeled queries. They replace the eval set next to the skill, and are added to those of `evalSet`. */
  rows?: readonly EvalSetRow[];
}

/** Inline rows pass through the JSON parser, so that they get the validation and the limits of a file. */
export function parseInlineRows(rows: unknown): ParsedDocument {
  if (!Array.isArray(rows) || rows.length === 0)
    throw new UserError('rows must be an array of at least one row, such as [{ query: "…", should_trigger: true }].');
  let text: string;
  try {
    text = JSON.stringify(rows);
  } catch (error) {
    throw new UserError('rows must contain only JSON values.', { cause: error });
  }
  return parseJson(text, INLINE_SOURCE_NAME);
}
