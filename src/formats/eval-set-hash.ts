import { hashJson } from '../util/hash.ts';
import type { EvalCase } from './eval-case.ts';
import type { RunLabel } from './label.ts';
import { redactResult } from './redact.ts';

type LabeledCase = EvalCase & RunLabel;

/** Ignores the order of `rows`, and `case_id`, which is random in a redacted result. */
export function hashRedactedRows(rows: LabeledCase[]): string {
  const keys = rows.map(({ query, prior_messages, files, skill, should_trigger, alternative_skills }) =>
    JSON.stringify([query, prior_messages, files, skill, should_trigger, alternative_skills]),
  );
  return hashJson(keys.sort());
}

/** Secrets are removed first, so that the hash cannot be used to verify a guessed password. */
export function hashEvalSet(labels: LabeledCase[]): string {
  return hashRedactedRows(redactResult(labels.filter((label) => !label.expected_other_skills)));
}
