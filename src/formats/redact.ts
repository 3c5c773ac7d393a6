import { createHmac, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { redactText } from '../util/secrets.ts';
import type { EvalCase } from './eval-case.ts';
import { getCaseId, pickCase } from './eval-case.ts';

/** The key is never stored, so a case id cannot be used to verify a guessed password. */
const CASE_ID_KEY = randomBytes(32);
/** Scores and later commands look skills up by these values. */
const SKILL_NAME_KEY = /(?:^|_)skills?$|^(?:skill_name|taken_by)$/;
/** Users copy these values into SKILL.md or open them, so a false positive would corrupt them. */
const VERBATIM_KEY = /description$|^(?:args|set_args|body|file|path|dir|skill_dir)$/;

const MAX_CACHED_TEXT_COUNT = 10_000;
const MAX_CACHED_TEXT_LENGTH = 2000;

/** A query recurs in the event of each of its runs and in the result, and each scan applies about 50 patterns. */
const redactedTexts = new Map<string, string>();

function redactCachedText(text: string): string {
  if (text.length > MAX_CACHED_TEXT_LENGTH) return redactText(text);
  if (redactedTexts.size >= MAX_CACHED_TEXT_COUNT) redactedTexts.clear();
  return redactedTexts.getOrInsertComputed(text, () => redactText(text));
}

const isEvalCase = (value: object): value is EvalCase => 'query' in value && typeof value.query === 'string';

/**
 * Returns a copy of a result or an event without the secrets in its strings. A case whose input is redacted gets a new
 * `case_id`, so that cases that differ only in a secret remain separate cases.
 */
export function redactResult<Result>(result: Result): Result {
  const resultTexts = new Map<string, string>();

  function redactValue(value: unknown, key: string): unknown {
    if (typeof value === 'string' && !SKILL_NAME_KEY.test(key))
      return VERBATIM_KEY.test(key)
        ? redactText(value, { minConfidence: 'high' })
        : resultTexts.getOrInsertComputed(value, redactCachedText);
    if (Array.isArray(value)) return value.map((item) => redactValue(item, key));
    if (typeof value !== 'object' || value === null) return value;
    const copy = Object.fromEntries(Object.entries(value).map(([name, item]) => [name, redactValue(item, name)]));
    if (isEvalCase(value) && !isDeepStrictEqual(pickCase(copy as EvalCase), pickCase(value)))
      copy.case_id = createHmac('sha256', CASE_ID_KEY).update(getCaseId(value)).digest('hex').slice(0, 16);
    return copy;
  }

  return redactValue(result, '') as Result;
}
