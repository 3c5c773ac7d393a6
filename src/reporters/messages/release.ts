import type {
  CaseResult,
  FailureKind,
  Metric,
  ReleaseCheck,
  ReleaseResult,
  Verification,
} from '../../formats/release.ts';
import { listVerifications } from '../../formats/select.ts';
import { formatCount, formatPercent } from '../../util/text/format.ts';

const METRIC_NAMES: Record<Metric, string> = {
  precision: 'Precision',
  recall: 'Recall',
  pass_rate: 'Pass rate',
  schema_valid_rate: 'Schema validity',
  unsupported_claim_rate: 'Unsupported claims',
  tool_error_rate: 'Tool errors',
};

export const CHECK_NAMES: Record<ReleaseCheck['name'], string> = {
  ...METRIC_NAMES,
  static: 'Files',
  triggers: 'Triggers',
  quality: 'Quality',
  promptfoo: 'promptfoo',
  skill_used: 'Skill used',
  confirmation: 'Confirmation',
  real_model: 'Real model',
};

export const CHECK_HEADERS = ['Check', 'Result', 'Evidence'];

export interface VerificationFailure {
  /** The query, the name of the quality case, or the file and line. */
  subject: string;
  reason: string;
}

export function formatSnakeCase(name: FailureKind | ReleaseCheck['status']): string {
  return name.replaceAll('_', ' ');
}

export function formatAttemptName(attemptIndex: number): string {
  return attemptIndex === 0 ? 'First draft' : `Repair ${attemptIndex}`;
}

/** Returns one row for each release check, with the columns of `CHECK_HEADERS`. */
export function buildCheckRows({ checks }: Verification): string[][] {
  return checks.map(({ name, status, evidence }) => [CHECK_NAMES[name], formatSnakeCase(status), evidence]);
}

export function formatReleaseHeadline(result: ReleaseResult): string {
  const verifications = listVerifications(result);
  const repairCount = verifications.length - 1;
  const repairSuffix = repairCount > 0 ? ` after ${formatCount(repairCount, 'repair')}` : '';
  if (result.status === 'passed') return `Passed the release checks${repairSuffix}`;
  if (result.status === 'error') return 'Not released: it could not be verified';
  const failedChecks = verifications.at(-1)?.checks.filter(({ status }) => status === 'failed');
  return failedChecks?.every(({ name }) => name === 'real_model')
    ? `Not released: it passed${repairSuffix}, but only in simulation`
    : `Not released: it failed the release checks${repairSuffix}`;
}

/** Returns the stop reason, if any, and a message for each check that failed or was not tested. */
export function listReleaseProblems(result: ReleaseResult): string[] {
  const checks = listVerifications(result).at(-1)?.checks ?? [];
  return [
    ...(result.format === 'skill-trigger/forge' && result.stopped ? [result.stopped] : []),
    ...checks
      .filter(({ status }) => status !== 'passed')
      .map(({ name, evidence }) => `${CHECK_NAMES[name]}: ${evidence}`),
  ];
}

/** Builds a table with a row for each measured metric and a column for each attempt. */
export function buildMetricTable(verifications: Verification[]): { headers: string[]; rows: string[][] } {
  const attemptNames = verifications.map((_, index) => formatAttemptName(index));
  return {
    headers: ['Metric', ...(attemptNames.length > 1 ? attemptNames : ['Value'])],
    rows: (Object.keys(METRIC_NAMES) as Metric[])
      .filter((metric) => verifications.some(({ metrics }) => metrics[metric] !== null))
      .map((metric) => [METRIC_NAMES[metric], ...verifications.map(({ metrics }) => formatPercent(metrics[metric]))]),
  };
}

export function hasFailedRun({ runs }: CaseResult): boolean {
  return runs.some(({ passed }) => passed === false);
}

export function formatCaseScore({ runs }: Pick<CaseResult, 'runs'>): string {
  return `${runs.filter(({ passed }) => passed).length} of ${formatCount(runs.length, 'run')} passed`;
}

export function getCaseFailureReason({ runs }: CaseResult): string {
  return runs.find(({ reason }) => reason)?.reason ?? '';
}

/** Returns the static problems, failed queries and failed quality cases of a verification. */
export function listVerificationFailures({ problems, triggers, cases }: Verification): VerificationFailure[] {
  return [
    ...problems.map(({ file, line, message }) => ({ subject: `${file}, line ${line}`, reason: message })),
    ...(triggers?.results ?? [])
      .filter(({ pass }) => pass === false)
      .map(({ query, should_trigger }) => ({
        subject: query,
        reason: should_trigger ? 'did not trigger' : 'triggered',
      })),
    ...cases.filter(hasFailedRun).map((result) => ({ subject: result.name, reason: getCaseFailureReason(result) })),
  ];
}
