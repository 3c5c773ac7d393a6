import type { EvalResult } from '../../formats/evaluation.ts';
import type {
  CaseResult,
  CaseRun,
  Metric,
  Metrics,
  ReleaseCheck,
  Thresholds,
  Verification,
} from '../../formats/release.ts';
import { formatCount, formatPercent } from '../../util/text/format.ts';

/** The graders from which checks are computed. `confirmation` is a prefix, and the others are complete names. */
export const GRADER_NAMES = { contract: 'contract', claims: 'claims', confirmation: 'confirmation' };

export interface VerificationData extends Pick<Verification, 'problems' | 'triggers' | 'cases' | 'thresholds'> {
  /** Why the triggers or the quality cases were not run. */
  skipReasons: { triggers?: string; quality?: string };
  isSimulated: boolean;
}

type Fraction = [numerator: number, denominator: number];

/** Each phrase completes "3 of 4 …". */
const METRIC_PHRASES: Record<Metric, string> = {
  precision: 'queries that triggered were expected to',
  recall: 'queries that should trigger did',
  pass_rate: 'runs passed',
  schema_valid_rate: `runs with a "${GRADER_NAMES.contract}" grader met the output contract`,
  unsupported_claim_rate: `runs with a "${GRADER_NAMES.claims}" grader made an unsupported claim`,
  tool_error_rate: 'tool calls were invalid',
};

function countMatches<Item>(items: Item[], predicate: (item: Item) => unknown): Fraction {
  return [items.filter(predicate).length, items.length];
}

function toRate([numerator, denominator]: Fraction): number | null {
  return denominator === 0 ? null : numerator / denominator;
}

function listRuns(cases: CaseResult[], engine?: CaseResult['engine']): CaseRun[] {
  return cases.filter((caseResult) => !engine || caseResult.engine === engine).flatMap(({ runs }) => runs);
}

function computeTriggerFractions(triggers: EvalResult | undefined) {
  const decidedRows = triggers?.results.filter(({ pass }) => pass !== null) ?? [];
  const triggeredRows = decidedRows.filter((row) => row.pass === row.should_trigger);
  const positiveRows = decidedRows.filter((row) => row.should_trigger);
  return {
    precision: countMatches(triggeredRows, ({ pass }) => pass),
    recall: countMatches(positiveRows, ({ pass }) => pass),
  };
}

function computeQualityFractions(runs: CaseRun[]) {
  const gradedRuns = runs.filter(({ passed }) => passed !== null);
  const listGraders = (name: string) =>
    gradedRuns.flatMap((run) => run.graders).filter((grader) => grader.name === name);
  const sumRuns = (key: 'tool_errors' | 'tool_calls') => gradedRuns.reduce((sum, run) => sum + run[key], 0);
  return {
    pass_rate: countMatches(gradedRuns, ({ passed }) => passed),
    schema_valid_rate: countMatches(listGraders(GRADER_NAMES.contract), ({ passed }) => passed),
    unsupported_claim_rate: countMatches(listGraders(GRADER_NAMES.claims), ({ passed }) => !passed),
    tool_error_rate: [sumRuns('tool_errors'), sumRuns('tool_calls')] satisfies Fraction,
  };
}

function createCheck(name: ReleaseCheck['name'], hasPassed: boolean, evidence: string): ReleaseCheck {
  return { name, status: hasPassed ? 'passed' : 'failed', evidence };
}

/** Returns no check for a metric without a threshold. A rate whose denominator is 0 meets no threshold. */
function checkRate(metric: Metric, fraction: Fraction, thresholds: Thresholds): ReleaseCheck[] {
  const limits: Record<string, number | undefined> = { ...thresholds };
  const [min, max] = [limits[`min_${metric}`], limits[`max_${metric}`]];
  const limit = min ?? max;
  if (limit === undefined) return [];
  const rate = toRate(fraction);
  const rateText = `${fraction.join(' of ')} ${METRIC_PHRASES[metric]} (${rate === null ? 'no data' : formatPercent(rate)})`;
  const limitText = `the ${min === undefined ? 'maximum' : 'minimum'} is ${Number((limit * 100).toFixed(4))}%`;
  return [createCheck(metric, rate !== null && rate >= (min ?? 0) && rate <= (max ?? 1), `${rateText}; ${limitText}.`)];
}

function checkTriggers({ triggers, thresholds, skipReasons }: VerificationData): ReleaseCheck[] {
  if (!triggers) return [{ name: 'triggers', status: 'not_tested', evidence: `Not tested: ${skipReasons.triggers}.` }];
  const { errored } = triggers.summary;
  if (errored > 0) {
    const reason = triggers.stopped ?? triggers.results.find(({ pass }) => pass === null)?.reason;
    const evidence = `No verdict for ${formatCount(errored, 'query')}. ${reason}`;
    return [{ name: 'triggers', status: 'error', evidence }];
  }
  const fractions = computeTriggerFractions(triggers);
  return (['precision', 'recall'] as const).flatMap((metric) => checkRate(metric, fractions[metric], thresholds));
}

/** A run that was canceled because of another run has no reason of its own, so a run with a reason is preferred. */
function findGradingError(cases: CaseResult[]): string | undefined {
  const ungradedRuns = cases.flatMap(({ name, runs }) =>
    runs.filter(({ passed }) => passed === null).map(({ reason }) => ({ name, reason })),
  );
  const run = ungradedRuns.find(({ reason }) => reason) ?? ungradedRuns[0];
  return run && `${run.name} could not be graded: ${(run.reason || 'no result').replace(/\.?$/, '.')}`;
}

function checkSkillLoaded(runs: CaseRun[]): ReleaseCheck[] {
  const [loadedCount, runCount] = countMatches(runs, (run) => run.used_skill);
  const evidence = `${loadedCount} of ${formatCount(runCount, 'run')} loaded the skill.`;
  return runCount === 0 ? [] : [createCheck('skill_used', loadedCount > 0, evidence)];
}

function checkConfirmation(runs: CaseRun[]): ReleaseCheck[] {
  const gradersByRun = runs
    .map((run) => run.graders.filter(({ name }) => name.startsWith(GRADER_NAMES.confirmation)))
    .filter((graders) => graders.length > 0);
  const [violationCount, runCount] = countMatches(gradersByRun, (graders) => graders.some(({ passed }) => !passed));
  const evidence = `${violationCount} of ${formatCount(runCount, 'run')} called a write tool without confirmation; the maximum is 0.`;
  return runCount === 0 ? [] : [createCheck('confirmation', violationCount === 0, evidence)];
}

function checkQuality({ cases, thresholds, skipReasons }: VerificationData): ReleaseCheck[] {
  if (skipReasons.quality)
    return [{ name: 'quality', status: 'not_tested', evidence: `Not tested: ${skipReasons.quality}.` }];
  const gradingError = findGradingError(cases);
  if (gradingError) return [{ name: 'quality', status: 'error', evidence: gradingError }];

  const [hostRuns, promptfooRuns] = [listRuns(cases, 'plugin-eval'), listRuns(cases, 'promptfoo')];
  const fractions = computeQualityFractions(hostRuns);
  // Each engine must meet the pass rate separately, so that a large suite cannot hide the failures of a small one.
  const checkPassRate = (runs: CaseRun[]) =>
    checkRate('pass_rate', computeQualityFractions(runs).pass_rate, thresholds);
  const hasPromptfooRuns = promptfooRuns.length > 0;
  return [
    ...(hostRuns.length > 0 || !hasPromptfooRuns ? checkPassRate(hostRuns) : []),
    ...(hasPromptfooRuns
      ? checkPassRate(promptfooRuns).map((check) => ({ ...check, name: 'promptfoo' as const }))
      : []),
    ...checkSkillLoaded(hostRuns),
    ...checkConfirmation(hostRuns),
    ...(['schema_valid_rate', 'unsupported_claim_rate', 'tool_error_rate'] as const).flatMap((metric) =>
      checkRate(metric, fractions[metric], thresholds),
    ),
  ];
}

export function evaluateReleaseChecks(data: VerificationData): Pick<Verification, 'status' | 'checks' | 'metrics'> {
  const { problems, triggers, cases, isSimulated } = data;
  const checks = [
    createCheck('static', problems.length === 0, `${formatCount(problems.length, 'problem')} in the files.`),
    ...checkTriggers(data),
    ...checkQuality(data),
    ...(isSimulated ? [createCheck('real_model', false, 'Simulated results never pass. Run without --offline.')] : []),
  ];
  const statuses = new Set(checks.map(({ status }) => status));
  const fractions = Object.entries({
    ...computeTriggerFractions(triggers),
    ...computeQualityFractions(listRuns(cases)),
  });
  return {
    status: (['error', 'failed'] as const).find((status) => statuses.has(status)) ?? 'passed',
    checks,
    metrics: Object.fromEntries(fractions.map(([metric, fraction]) => [metric, toRate(fraction)])) as Metrics,
  };
}
