import type { CheckResult } from '../../formats/check.ts';
import type { CommandSummary } from '../../formats/command-summary.ts';
import type { Diagnosis } from '../../formats/diagnosis.ts';
import type { EvalResult, QueryResult, Summary } from '../../formats/evaluation.ts';
import type { HostInspection } from '../../formats/host-inspection.ts';
import { formatRequestedModel } from '../../formats/hosts.ts';
import type { Inspection } from '../../formats/inspect.ts';
import type { LoopResult } from '../../formats/loop.ts';
import type { ReleaseResult } from '../../formats/release.ts';
import type { SavedResult } from '../../formats/select.ts';
import { getLastResults, isBlockingFinding, listEvaluations, listVerifications } from '../../formats/select.ts';
import type { Trends } from '../../formats/trends.ts';
import type { VariantComparison } from '../../formats/variant-comparison.ts';
import { sumUsage } from '../../statistics/usage.ts';
import { formatCount } from '../../util/text/format.ts';
import { formatCheckHeadline, formatFinding } from '../messages/check.ts';
import { formatCauseEvidence, formatCauseLocation, formatDiagnosisHeadline } from '../messages/diagnosis.ts';
import { formatExpectation } from '../messages/evaluation.ts';
import { formatHostInspectionHeadline, listHostProblems } from '../messages/host-inspection.ts';
import { getNextStep } from '../messages/next-step.ts';
import { formatReleaseHeadline, listReleaseProblems, listVerificationFailures } from '../messages/release.ts';
import {
  formatPointName,
  formatScoreChanges,
  formatSeriesName,
  formatTrendChange,
  formatTrendsHeadline,
  getLastPoint,
  hasSimulatedSeries,
  listDecliningSeries,
  sortSeries,
} from '../messages/trends.ts';
import {
  formatComparisonHeadline,
  isSimulatedComparison,
  listReversals,
  listTestedVariants,
} from '../messages/variant-comparison.ts';

/** The fields of a summary that derive from the result, before they are shortened. */
export type ResultSummary = Partial<Omit<CommandSummary, 'format' | 'version' | 'command' | 'exit_code' | 'omitted'>>;

const roundRatio = (ratio: number | null) => ratio && Number(ratio.toFixed(3));

function createScore(name: string, { total, passed, failed, errored, precision, recall, f1 }: Summary) {
  return {
    name,
    total,
    passed,
    failed,
    errored,
    precision: roundRatio(precision),
    recall: roundRatio(recall),
    f1: roundRatio(f1),
  };
}

/** The share of runs that contradict the label. A query without a verdict ranks last. */
function computeFailureRate({ pass, should_trigger, trigger_rate }: QueryResult): number {
  if (pass === null || trigger_rate === null) return -1;
  return should_trigger ? 1 - trigger_rate : trigger_rate;
}

function listWorstFailures(results: QueryResult[]): CommandSummary['failures'] {
  return results
    .filter(({ pass }) => !pass)
    .sort((a, b) => computeFailureRate(b) - computeFailureRate(a))
    .map(({ query, skill, should_trigger, triggers, runs, pass, reason }) => ({
      subject: query,
      skill,
      reason: `${formatExpectation(should_trigger)}; ${pass === null ? 'no verdict' : `triggered ${triggers}/${runs}`}${reason ? `: ${reason}` : ''}`,
    }));
}

function summarizeNextStep(result: SavedResult): ResultSummary {
  const step = getNextStep(result);
  return { judgement: step?.judgement, advice: step?.advice, next_command: step?.command };
}

/** With several models, the skills and failures are those of the model with the most failures. */
function summarizeEvaluations(evaluations: EvalResult[]): ResultSummary {
  const [worst] = evaluations.toSorted((a, b) => b.summary.failed - a.summary.failed);
  const skills = worst && worst.skills.length > 1 ? worst.skills.filter(({ summary }) => summary.total > 0) : [];
  return {
    simulated: worst?.stamp.simulated,
    scores: evaluations.map(({ stamp, summary }) => createScore(formatRequestedModel(stamp), summary)),
    skills: skills.map(({ name, summary }) => createScore(name, summary)).sort((a, b) => b.failed - a.failed),
    failures: listWorstFailures(worst?.results ?? []),
    details: {
      spend: worst && sumUsage(evaluations.map(({ spend }) => spend)),
      stopped: evaluations.find(({ stopped }) => stopped)?.stopped,
    },
    notes: worst?.notes,
  };
}

function summarizeCheck(result: CheckResult): ResultSummary {
  const { status, problems, baseline, spend, simulated, notes } = result;
  const findings = result.models.flatMap((model) => model.findings);
  return {
    ...summarizeEvaluations(listEvaluations(result)),
    ...summarizeNextStep(result),
    judgement: formatCheckHeadline(result),
    failures: findings
      .filter((finding) => isBlockingFinding(finding, result.limits) || finding.kind === 'unmeasured')
      .map((finding) => ({
        subject: finding.query,
        skill: finding.skill,
        reason: `${finding.kind}: ${formatFinding(finding)}`,
      })),
    details: { status, problems, baseline, spend },
    simulated,
    notes,
  };
}

function summarizeLoop(result: LoopResult): ResultSummary {
  const { exit_reason, best_description, best_score, skills, routing_rule, spend, stopped } = result;
  const scoredSets = Object.entries({ confirmation: result.confirmation, final_set: result.final_set });
  return {
    ...summarizeNextStep(result),
    simulated: result.stamp.simulated,
    scores: scoredSets.flatMap(([name, set]) =>
      set ? [createScore(`${name}.original`, set.original.summary), createScore(`${name}.best`, set.best.summary)] : [],
    ),
    failures: listWorstFailures(getLastResults(result)),
    details: {
      ...{ exit_reason, best_score, spend, stopped },
      best_description: skills ? undefined : best_description,
      skills: skills?.map(({ original_description: _original, ...skill }) => skill),
      routing_rule: routing_rule && { ...routing_rule, candidates: undefined },
    },
    notes: result.notes,
  };
}

function summarizeDiagnosis(result: Diagnosis): ResultSummary {
  const { status, causes, next_steps, spend, stopped } = result;
  return {
    simulated: result.stamp.simulated,
    judgement: formatDiagnosisHeadline(result),
    advice: causes.length > 0 ? 'Apply the remedy of each cause, and run diagnose again.' : next_steps[0]?.reason,
    next_command: causes.length > 0 ? undefined : next_steps[0]?.command,
    failures: causes.map((cause) => ({ subject: formatCauseLocation(cause), reason: formatCauseEvidence(cause) })),
    details: {
      ...{ status, next_steps, spend, stopped },
      causes: causes.map(({ kind, name, action, remedy }) => ({ kind, name, action, remedy })),
    },
    notes: result.notes,
  };
}

function summarizeVariants(result: VariantComparison): ResultSummary {
  const variants = listTestedVariants(result);
  return {
    simulated: isSimulatedComparison(result),
    judgement: formatComparisonHeadline(result),
    advice: variants.some(({ verdict }) => verdict === 'better')
      ? 'Apply a variant whose verdict is better.'
      : 'Keep the current state: no variant is significantly better.',
    scores: result.variants.map(({ name, summary }) => createScore(name, summary)),
    failures: variants.flatMap((variant) =>
      listReversals(result, variant)
        .filter(({ kind }) => kind === 'lost')
        .map(({ evalCase, evidence }) => ({
          subject: evalCase.query,
          reason: `lost with ${variant.name}: ${evidence}`,
        })),
    ),
    details: {
      variants: variants.map(({ name, verdict, difference }) => ({ name, verdict, difference })),
      spend: result.spend,
      stopped: result.stopped,
    },
    notes: result.notes,
  };
}

function summarizeRelease(result: ReleaseResult): ResultSummary {
  const verification = listVerifications(result).at(-1);
  const { status, spend } = result;
  return {
    ...summarizeEvaluations(verification?.triggers ? [verification.triggers] : []),
    simulated: result.simulated,
    judgement: formatReleaseHeadline(result),
    failures: verification && listVerificationFailures(verification),
    details: {
      status,
      package: result.package,
      problems: listReleaseProblems(result),
      metrics: verification?.metrics,
      spend,
    },
    notes: result.notes,
  };
}

function summarizeInspection(result: Inspection): ResultSummary {
  const { summary, listing, findings, notes } = result;
  return {
    judgement: `${formatCount(summary.skills, 'skill')}, ${formatCount(summary.problems, 'problem')}.`,
    next_command: result.next_command,
    failures: findings.map(({ file, line, skill, severity, message }) => ({
      subject: `${file}:${line}`,
      skill: skill ?? undefined,
      reason: `${severity}: ${message}`,
    })),
    details: { summary, listing },
    notes,
  };
}

function summarizeHostInspection(result: HostInspection): ResultSummary {
  return {
    judgement: formatHostInspectionHeadline(result),
    failures: listHostProblems(result).map(({ location, skill, hostName, message }) => ({
      subject: location,
      skill,
      reason: `${hostName}: ${message}`,
    })),
    details: { summary: result.summary, hosts: result.hosts.map(({ entries: _entries, ...listing }) => listing) },
    notes: result.notes,
  };
}

function summarizeTrends(trends: Trends): ResultSummary {
  return {
    simulated: hasSimulatedSeries(trends),
    judgement: formatTrendsHeadline(trends),
    skills: sortSeries(trends).map((series) => createScore(formatSeriesName(series), getLastPoint(series).summary)),
    failures: listDecliningSeries(trends).map((series) => {
      const point = getLastPoint(series);
      const scores = formatScoreChanges({ series, point, previous: series.points.at(-2) ?? point });
      const changes = point.changes.map(formatTrendChange).join('; ') || 'nothing';
      return { subject: formatPointName(point), skill: series.skill, reason: `${scores}. Changed: ${changes}` };
    }),
    details: { result_count: trends.result_count },
    notes: trends.notes,
  };
}

/** A result without scores, such as a plan, is summarized by shortening its own fields. */
function summarizeFields(result: object): ResultSummary {
  const { format: _format, version: _version, simulated, notes, ...details } = Object(result);
  return { simulated: simulated ?? details.stamp?.simulated, notes, details };
}

/** `output` is the result of any command. */
export function summarizeResult(output: unknown): ResultSummary {
  const result = output as SavedResult | Inspection | HostInspection | Trends;
  switch (result.format) {
    case 'skill-trigger/eval':
    case 'skill-trigger/comparison':
      return { ...summarizeEvaluations(listEvaluations(result)), ...summarizeNextStep(result) };
    case 'skill-trigger/check':
      return summarizeCheck(result);
    case 'skill-trigger/loop':
      return summarizeLoop(result);
    case 'skill-trigger/diagnosis':
      return summarizeDiagnosis(result);
    case 'skill-trigger/variant-comparison':
      return summarizeVariants(result);
    case 'skill-trigger/pack':
    case 'skill-trigger/forge':
      return summarizeRelease(result);
    case 'skill-trigger/inspect':
      return summarizeInspection(result);
    case 'skill-trigger/host-inspection':
      return summarizeHostInspection(result);
    case 'skill-trigger/trends':
      return summarizeTrends(result);
    default:
      return summarizeFields(result);
  }
}
