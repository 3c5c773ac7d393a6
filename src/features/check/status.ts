import type { CheckResult, Finding, FindingKind, ModelCheck } from '../../formats/check.ts';
import type { EvalCase } from '../../formats/eval-case.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import type { SkillScore } from '../../formats/evaluation.ts';
import { formatHostModel } from '../../formats/hosts.ts';
import { isBlockingFinding } from '../../formats/select.ts';
import { countTrue } from '../../statistics/regression-test.ts';
import { compareText } from '../../util/collections.ts';
import { formatCount, formatList, formatPercent } from '../../util/text/format.ts';

type Limits = CheckResult['limits'];
type RowKey = EvalCase & { skill: string };

const MAX_CHANCE_HIT_COUNT = 2;
const KIND_ORDER: FindingKind[] = [
  'regression',
  'new-failing',
  'unmeasured',
  'worse',
  'drift',
  'flaky',
  'improved',
  'new',
  'removed',
];

export function compareRows(a: RowKey, b: RowKey): number {
  return compareText(a.query, b.query) || compareText(getCaseId(a), getCaseId(b)) || compareText(a.skill, b.skill);
}

export function sortFindings(findings: Finding[]): Finding[] {
  return findings.toSorted((a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) || compareRows(a, b));
}

/** Each minimum applies to every skill that has that score. */
export function findThresholdViolations(skills: Pick<SkillScore, 'name' | 'summary'>[], limits: Limits): string[] {
  return (['precision', 'recall'] as const).flatMap((metric) => {
    const minimum = limits[`min_${metric}`];
    if (!minimum) return [];
    if (skills.every(({ summary }) => summary[metric] === null))
      return [`There is no ${metric} to compare with --min-${metric} ${minimum}.`];
    return skills
      .filter(({ summary }) => (summary[metric] ?? 1) < minimum)
      .map(
        ({ name, summary }) =>
          `The ${metric} of ${name} is ${formatPercent(summary[metric])}, below --min-${metric} ${minimum}.`,
      );
  });
}

/** Names what differs from the baseline. Of the other files, those that a regressed query accessed come first. */
export function listChangedNames({ changes, project_changes = [], findings }: ModelCheck): string[] {
  const listNames = (isOtherFile: boolean) =>
    project_changes
      .filter(({ type }) => (type === 'file') === isOtherFile)
      .map(({ name, keys }) => (keys.length > 0 ? `${name} (${keys.join(', ')})` : name));
  const regressions = findings.filter(({ kind }) => kind === 'regression');
  const skillNames = changes.map(({ skill, file }) => (file ? `${skill} (${file})` : skill));
  const accessedFiles = regressions.flatMap(({ changed_files = [] }) => changed_files.slice(0, 1));
  return [...new Set([...skillNames, ...listNames(false), ...accessedFiles, ...listNames(true)])];
}

/**
 * Whether the findings of one skill's positives leave it at most half of its `hitCount` in the baseline. A hit is lost
 * if its query failed most retests of the baseline's state. One or two such hits can have been chance passes in the
 * baseline, so they count only if they failed every retest.
 */
function isRecallHalved(findings: Finding[], hitCount: number): boolean {
  const retests = findings.flatMap(({ kind, pairs }) =>
    (kind === 'drift' || kind === 'flaky') && pairs ? [pairs.old] : [],
  );
  const lostCount = retests.filter((passes) => countTrue(passes) * 2 < passes.length).length;
  const certainCount =
    lostCount > MAX_CHANCE_HIT_COUNT ? lostCount : retests.filter((passes) => !passes.includes(true)).length;
  const gainedCount = findings.filter(({ kind }) => kind === 'improved').length;
  return (certainCount - gainedCount) * 2 >= hitCount;
}

export function markHalvedRecall(findings: Finding[], baselineHits: ModelCheck['baseline_hits'] = {}): Finding[] {
  const positivesBySkill = Map.groupBy(
    findings.filter(({ should_trigger }) => should_trigger),
    ({ skill }) => skill,
  );
  const isHalved = (skill: string) =>
    isRecallHalved(positivesBySkill.get(skill) ?? [], baselineHits[skill] ?? Infinity);
  return findings.map(({ halves_recall: _, ...finding }) =>
    finding.kind === 'drift' && finding.should_trigger && isHalved(finding.skill)
      ? { ...finding, halves_recall: true }
      : finding,
  );
}

function explainDrift({ model, findings, truncated_skills = [] }: ModelCheck): string {
  const listSkills = (matches: Finding[]) => formatList([...new Set(matches.map(({ skill }) => skill))]);
  const halvedNames = listSkills(findings.filter(({ halves_recall }) => halves_recall));
  const truncatedNames = listSkills(
    findings.filter(({ kind, skill }) => kind === 'drift' && truncated_skills.includes(skill)),
  );
  return [
    "the baseline's state now fails too.",
    halvedNames && `The recall of ${halvedNames} fell by half or more.`,
    truncatedNames &&
      `The listing overflows its budget on ${model}, so the model does not see the whole description of ${truncatedNames}. Shorten the descriptions.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Counts `findings` by what their queries trigger, most frequent first. */
function formatOutcomeCounts(findings: Finding[]): string {
  const groups = Map.groupBy(findings, ({ should_trigger, skill, taken_by }) => {
    if (!should_trigger) return `wrongly triggered ${skill || 'a skill'}`;
    return taken_by ? `triggered ${taken_by} instead` : 'triggered no skill';
  });
  return formatList(
    [...groups].sort(([, a], [, b]) => b.length - a.length).map(([outcome, { length }]) => `${length} ${outcome}`),
  );
}

function listProblems(modelCheck: ModelCheck, limits: Limits): string[] {
  const { findings, evaluation, scope } = modelCheck;
  function summarizeKind(
    kind: FindingKind,
    formatSentence: (queryCount: string, outcomeCounts: string) => string,
  ): string[] {
    const matches = findings.filter(
      (finding) => finding.kind === kind && (kind === 'unmeasured' || isBlockingFinding(finding, limits)),
    );
    if (matches.length === 0) return [];
    return [formatSentence(formatCount(matches.length, 'query'), formatOutcomeCounts(matches))];
  }
  const changedNames = formatList(listChangedNames(modelCheck));
  const stopReason = evaluation?.stopped ? ` ${evaluation.stopped}` : '';
  return [
    ...summarizeKind('unmeasured', (queryCount) => `${queryCount} could not be measured.${stopReason}`),
    ...summarizeKind(
      'regression',
      (queryCount, outcomes) => `${queryCount} regressed: ${outcomes}. Changed since the baseline: ${changedNames}.`,
    ),
    ...summarizeKind('new-failing', (queryCount, outcomes) => `${queryCount} not in the baseline failed: ${outcomes}.`),
    ...summarizeKind('drift', (queryCount) => `${queryCount} drifted: ${explainDrift(modelCheck)}`),
    // A shard has only some of the queries, so the minimums are checked after the merge.
    ...(evaluation && !evaluation.shard ? findThresholdViolations(scope?.scores ?? evaluation.skills, limits) : []),
  ];
}

export function getCheckStatus(models: ModelCheck[], limits: Limits): Pick<CheckResult, 'status' | 'problems'> {
  const problems = models.flatMap((model) =>
    listProblems(model, limits).map((problem) =>
      models.length > 1 ? `${formatHostModel(model, model.model)}: ${problem}` : problem,
    ),
  );
  const hasError = models.some(({ findings }) => findings.some(({ kind }) => kind === 'unmeasured'));
  return { status: hasError ? 'error' : problems.length > 0 ? 'failed' : 'passed', problems };
}
