import type { ForgeAttempt, ForgeResult } from '../../formats/release.ts';

function summarizeAttempt({ attempt, repaired, verification, failures }: ForgeAttempt) {
  const failuresByKind = Map.groupBy(failures, ({ kind }) => kind);
  return {
    attempt,
    repaired,
    status: verification.status,
    metrics: verification.metrics,
    failures: Object.fromEntries(failuresByKind.entries().map(([kind, { length }]) => [kind, length])),
  };
}

/** Builds the content of `summary.json`. `before` is from the first attempt that passed the static checks. */
export function buildSummary(result: ForgeResult) {
  const { skill_name, skill_version, status, simulated, attempts, stopped, spend } = result;
  const firstVerification = attempts.find(({ verification }) => verification.triggers)?.verification;
  const lastVerification = attempts.at(-1)?.verification;
  return {
    ...{ format: 'skill-trigger/forge-summary', version: 1, skill_name, skill_version, status, simulated, stopped },
    package: result.package,
    thresholds: lastVerification?.thresholds ?? null,
    before: firstVerification?.metrics ?? null,
    after: lastVerification?.metrics ?? null,
    not_verified: lastVerification?.checks.filter((check) => ['not_tested', 'error'].includes(check.status)) ?? [],
    attempts: attempts.map(summarizeAttempt),
    spend,
  };
}
