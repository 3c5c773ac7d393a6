import type { EvalCase } from '../../formats/eval-case.ts';
import { getLabelKey } from '../../formats/eval-case.ts';
import type { EvalResult, Summary, ToolCall, UsageSummary } from '../../formats/evaluation.ts';
import { countHosts, formatRequestedModel, getHostName } from '../../formats/hosts.ts';
import {
  formatCount,
  formatDuration,
  formatInterval,
  formatList,
  formatPercent,
  formatUsd,
} from '../../util/text/format.ts';

export const SCORE_HEADERS = ['Passed', 'Precision', 'Recall'];
export const MISCLASSIFICATION_HEADERS = ['Expected', 'Triggered instead', 'Queries'];

/** Queries that should trigger `expectedSkill` and triggered `predictedSkill` instead. */
export interface Misclassification {
  expectedSkill: string;
  predictedSkill: string;
  queryCount: number;
}

export function formatExpectation(shouldTrigger: boolean): string {
  return shouldTrigger ? 'should trigger' : 'should not trigger';
}

/** An empty `skill` marks a query that should trigger none of the skills under test. */
export function formatSkillName(skill: string): string {
  return skill || 'any skill';
}

/** Names the files of a row, which distinguish it from other rows with the same query. */
export function formatCaseFiles({ files }: EvalCase): string | undefined {
  return files && `Files: ${formatList(files.map(({ path }) => path))}`;
}

export function formatPassCount({ passed, total }: Pick<Summary, 'passed' | 'total'>): string {
  return `${passed}/${total}`;
}

/** Formats a score with its 95% confidence interval, such as `80% (49–94%)`. */
export function formatScore(summary: Summary, metric: keyof Summary['intervals']): string {
  const interval = formatInterval(summary.intervals[metric]);
  return formatPercent(summary[metric]) + (interval && ` (${interval})`);
}

/** Returns one cell for each of `SCORE_HEADERS`. */
export function buildScoreCells(summary: Summary): string[] {
  return [formatPassCount(summary), formatScore(summary, 'precision'), formatScore(summary, 'recall')];
}

/** Returns the cells of the confusion matrix where another skill triggered, most frequent first. */
export function listMisclassifications({ matrix }: Pick<EvalResult, 'matrix'>): Misclassification[] {
  return matrix
    .flatMap(({ expected, taken_by, queries }) =>
      expected === null || taken_by === null || taken_by === expected
        ? []
        : { expectedSkill: expected, predictedSkill: taken_by, queryCount: queries },
    )
    .sort((a, b) => b.queryCount - a.queryCount);
}

/** Returns the skills that triggered and that are neither under test nor competitors from the user's files. */
export function listBundledSkills({
  results,
  skills,
  stamp,
}: Pick<EvalResult, 'results' | 'stamp'> & { skills: { name: string }[] }): string[] {
  const ownSkills = new Set([...skills.map(({ name }) => name), ...stamp.competitors]);
  const otherSkills = results.flatMap(({ run_details }) => run_details.flatMap((run) => run.other_skills));
  return [...new Set(otherSkills).difference(ownSkills)];
}

/** Returns the skills under test that have no queries. A shard has only a subset of the queries, so it reports none. */
export function listUntestedSkills({ skills, shard }: Pick<EvalResult, 'skills' | 'shard'>): string[] {
  return shard ? [] : skills.filter(({ summary }) => summary.total === 0).map(({ name }) => name);
}

/** The repair prompt of `forge` includes this text, so a change alters its cache keys. */
export function formatToolCalls(toolCalls: ToolCall[]): string {
  return toolCalls.map(({ tool, detail }) => (detail ? `${tool}(${detail})` : tool)).join(' → ') || 'no tool';
}

export function formatCost({ cost_usd, cost_unreported }: UsageSummary): string {
  if (!cost_unreported) return formatUsd(cost_usd);
  return cost_usd > 0 ? `${formatUsd(cost_usd)} plus costs that are not reported` : 'cost not reported';
}

export function hasDistinctHosts(evaluations: Pick<EvalResult, 'stamp'>[]): boolean {
  return evaluations.length > 1 && countHosts(evaluations.map(({ stamp }) => stamp)) === evaluations.length;
}

/** Names each evaluation by its model, or by its host if that identifies it. */
export function listEvaluationNames(evaluations: Pick<EvalResult, 'stamp'>[]): string[] {
  return evaluations.map(({ stamp }) => stamp).map(hasDistinctHosts(evaluations) ? getHostName : formatRequestedModel);
}

/** Returns what the evaluations of a comparison differ in. */
export function getComparisonSubject(evaluations: Pick<EvalResult, 'stamp'>[]): 'Host' | 'Model' {
  return countHosts(evaluations.map(({ stamp }) => stamp)) > 1 ? 'Host' : 'Model';
}

/** Lists the labels that do not pass in every evaluation, each with its row in each evaluation. */
export function listComparedFailures(evaluations: EvalResult[]) {
  const rowsByEvaluation = evaluations.map(({ results }) => new Map(results.map((row) => [getLabelKey(row), row])));
  const failures = new Map(
    evaluations.flatMap(({ results }) => results.filter(({ pass }) => !pass)).map((row) => [getLabelKey(row), row]),
  );
  return Array.from(failures, ([key, failure]) => ({
    failure,
    cells: rowsByEvaluation.map((rows) => {
      // A result omits the implied labels that pass.
      const row = rows.get(key);
      return row ? `${formatPassStatus(row.pass)} ${row.triggers}/${row.runs}` : 'pass';
    }),
  }));
}

export function formatPassStatus(pass: boolean | null): string {
  return pass === null ? 'ERROR' : pass ? 'pass' : 'FAIL';
}

export function formatUsage(usage: UsageSummary): string {
  const { runs, reused, errors, asks, seconds } = usage;
  return [
    formatCount(runs, 'run'),
    reused > 0 && `${reused} cached`,
    asks > 0 && formatCount(asks, 'generation request'),
    errors > 0 && formatCount(errors, 'error'),
    formatCost(usage),
    formatDuration(seconds),
  ]
    .filter(Boolean)
    .join(', ');
}
