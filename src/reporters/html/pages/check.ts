import type { Change, CheckResult, Finding, FindingKind, ModelCheck, ProjectChange } from '../../../formats/check.ts';
import type { EvalCase } from '../../../formats/eval-case.ts';
import { getCaseId } from '../../../formats/eval-case.ts';
import { formatHostModel } from '../../../formats/hosts.ts';
import { isBlockingFinding, isPartialCheck, listEvaluations } from '../../../formats/select.ts';
import { formatCount, formatPercent } from '../../../util/text/format.ts';
import { formatCheckHeadline, formatScope, MAX_LISTED_CHANGES } from '../../messages/check.ts';
import { listCheckAdvice } from '../../messages/check-advice.ts';
import {
  buildNewConfusionRows,
  buildScoreChangeRows,
  formatKnownFailures,
  listKnownFailures,
  NEW_CONFUSION_HEADERS,
  NEW_FAILURE_KINDS,
  SCORE_CHANGE_HEADERS,
} from '../../messages/check-comparison.ts';
import { formatCaseTitle } from '../../messages/conversation.ts';
import { formatExpectation, formatSkillName } from '../../messages/evaluation.ts';
import {
  buildConfigurationGroup,
  buildMetadataSection,
  buildUsageGroup,
  formatModelName,
} from '../sections/metadata.ts';
import type { GridFilter } from '../sections/query-grid.ts';
import type { ChangeView, FindingGroupView, MetadataGroup, Page, Section, Severity } from '../views.ts';
import { computeWordDiff } from '../word-diff.ts';
import { buildEvaluationSections, formatEvaluationTitle, listShardNotices } from './evaluation.ts';

/** The page lists the kinds in this order. */
const FINDING_KINDS: Record<FindingKind, Pick<FindingGroupView, 'severity' | 'title' | 'definition'>> = {
  regression: {
    severity: 'failure',
    title: 'Regression',
    definition: 'A change since the baseline makes these fail.',
  },
  'new-failing': {
    severity: 'failure',
    title: 'New and failing',
    definition: 'Not in the baseline, and failed again when retested.',
  },
  worse: { severity: 'failure', title: 'Worse', definition: 'Passed in the baseline that was replaced.' },
  unmeasured: { severity: 'warning', title: 'Not measured', definition: 'An error or a limit prevented a verdict.' },
  drift: {
    severity: 'warning',
    title: 'Drift',
    definition: 'The state of the baseline fails these too.',
  },
  flaky: { severity: 'neutral', title: 'Flaky', definition: 'Failed, but the retest found no significant difference.' },
  improved: { severity: 'success', title: 'Improved', definition: 'Failed in the baseline.' },
  new: { severity: 'neutral', title: 'New', definition: 'Not in the baseline.' },
  removed: { severity: 'neutral', title: 'Removed', definition: 'No longer in the eval set.' },
};

const STATUS_SUMMARIES: Record<CheckResult['status'], { severity: Severity; headline: string }> = {
  passed: { severity: 'success', headline: 'The check passed' },
  failed: { severity: 'failure', headline: 'The check failed' },
  error: { severity: 'warning', headline: 'The check did not finish' },
};
const REPORT_TYPES = { check: 'Check', update: 'Baseline update', frozen: 'Frozen check' };
/** A larger group is collapsed, unless its severity is `failure`. */
const MAX_EXPANDED_FINDINGS = 10;

function buildChangeView({ skill, kind, keys, before, after }: Change, { places }: CheckResult): ChangeView {
  return {
    skill,
    kind,
    keys,
    location: Object.hasOwn(places, skill) ? places[skill] : undefined,
    diff: before === after ? undefined : computeWordDiff(before ?? '', after ?? ''),
  };
}

function buildProjectChangeViews(changes: ProjectChange[]): ChangeView[] {
  const omittedCount = changes.length - MAX_LISTED_CHANGES;
  return [
    ...changes.slice(0, MAX_LISTED_CHANGES),
    ...(omittedCount > 0 ? [{ name: formatCount(omittedCount, 'more file'), kind: 'changed', keys: [] }] : []),
  ].map(({ name, kind, keys }) => ({ skill: name, kind, keys, location: undefined, diff: undefined }));
}

function buildFindingView({ skill, should_trigger, taken_by, reason, pairs, ...evalCase }: Finding) {
  return {
    query: formatCaseTitle(evalCase),
    shouldTrigger: should_trigger,
    expectation: `${formatExpectation(should_trigger)} ${formatSkillName(skill)}`,
    predictedSkill: taken_by,
    reason,
    retests: pairs
      ? [
          { label: 'Baseline', passes: pairs.old },
          { label: 'Current', passes: pairs.new },
        ]
      : [],
  };
}

function buildFindingGroups(findings: Finding[], { limits }: CheckResult): FindingGroupView[] {
  return Object.entries(FINDING_KINDS).flatMap(([kind, heading]) => {
    const group = findings.filter((finding) => finding.kind === kind);
    if (group.length === 0) return [];
    const severity = group.some((finding) => isBlockingFinding(finding, limits)) ? 'failure' : heading.severity;
    const isOpen = severity === 'failure' || group.length <= MAX_EXPANDED_FINDINGS;
    return { ...heading, severity, isOpen, findings: group.map(buildFindingView) };
  });
}

function buildModelSections(modelCheck: ModelCheck, modelIndex: number, result: CheckResult): Section[] {
  const { model, changes, project_changes = [], findings } = modelCheck;
  const titleSuffix = result.models.length > 1 ? `: ${formatHostModel(modelCheck, model)}` : '';
  const sections = [
    {
      id: `changes-${modelIndex}`,
      title: `Changes since the baseline${titleSuffix}`,
      template: 'changes',
      view: [...changes.map((change) => buildChangeView(change, result)), ...buildProjectChangeViews(project_changes)],
    },
    {
      id: `score-changes-${modelIndex}`,
      title: `Scores before and after${titleSuffix}`,
      subtitle: 'Only the skills that were edited or whose scores changed.',
      template: 'table',
      view: { headers: SCORE_CHANGE_HEADERS, rows: buildScoreChangeRows(modelCheck) },
    },
    {
      id: `new-confusions-${modelIndex}`,
      title: `New confusions${titleSuffix}`,
      template: 'table',
      view: { headers: NEW_CONFUSION_HEADERS, rows: buildNewConfusionRows(modelCheck) },
    },
    {
      id: `findings-${modelIndex}`,
      title: `Findings${titleSuffix}`,
      template: 'findings',
      view: buildFindingGroups(findings, result),
    },
  ] satisfies Section[];
  return sections.filter(({ view }) => ('rows' in view ? view.rows : view).length > 0);
}

function buildNextStepsSection(result: CheckResult): Section | undefined {
  const view = listCheckAdvice(result).map(({ kind, text, command }) => ({
    severity: kind === 'fix' ? ('success' as const) : ('warning' as const),
    badge: kind,
    title: text.replace(/:$/, ''),
    paragraphs: [],
    remedy: command,
  }));
  return view.length > 0 ? { id: 'next-steps', title: 'Next steps', template: 'remedies', view } : undefined;
}

/** Distinguishes the failures of this check from those that the baseline has too. */
function buildFailureFilters({ models }: CheckResult): GridFilter[] {
  const createFilter = (label: string, cases: EvalCase[], badge?: string): GridFilter[] => {
    const caseIds = new Set(cases.map(getCaseId));
    const matchesRow: GridFilter['matchesRow'] = (cells) =>
      cells.some((cell) => cell && caseIds.has(getCaseId(cell.primaryRow)));
    return caseIds.size > 0 ? [{ label, badge, matchesRow }] : [];
  };
  const findings = models.flatMap((model) => model.findings);
  return [
    ...NEW_FAILURE_KINDS.flatMap((kind) => {
      const { title } = FINDING_KINDS[kind];
      return createFilter(
        title,
        findings.filter((finding) => finding.kind === kind),
        title.toLowerCase(),
      );
    }),
    ...createFilter('Also failed in the baseline', models.flatMap(listKnownFailures)),
  ];
}

/** The scores and the matrix of a partial measurement describe a biased selection, so only its queries are shown. */
function buildMeasurementSections(result: CheckResult): (Section | undefined)[] {
  const evaluations = listEvaluations(result);
  if (evaluations.every(({ results }) => results.length === 0)) return [];
  const isPartial = result.models.some(isPartialCheck);
  return buildEvaluationSections(evaluations, buildFailureFilters(result)).filter(
    (section) => !isPartial || section?.template === 'query-grid',
  );
}

function listModelNotices({ models }: CheckResult): string[] {
  return models.flatMap((modelCheck) =>
    [formatScope(modelCheck), formatKnownFailures(modelCheck)].flatMap((text) =>
      text ? `${models.length > 1 ? `${formatHostModel(modelCheck, modelCheck.model)}: ` : ''}${text}` : [],
    ),
  );
}

function buildCriteriaGroup({ baseline, limits }: CheckResult): MetadataGroup {
  const formatThreshold = (value?: number) => (value === undefined ? undefined : formatPercent(value));
  return {
    title: 'Pass criteria',
    rows: [
      ['Baseline', baseline],
      ['Minimum precision', formatThreshold(limits.min_precision)],
      ['Minimum recall', formatThreshold(limits.min_recall)],
      ['Drift', limits.fail_on_drift ? 'fails the check' : "fails the check if it halves a skill's recall"],
    ],
  };
}

export function buildCheckPage(result: CheckResult): Page {
  const { mode, status, spend, simulated } = result;
  const evaluations = listEvaluations(result);
  return {
    reportType: REPORT_TYPES[mode],
    title: formatEvaluationTitle(evaluations) || result.baseline,
    summary: {
      ...STATUS_SUMMARIES[status],
      ...(mode === 'update' && status === 'passed' && { headline: 'The baseline was updated' }),
      details: [
        ...listShardNotices(evaluations),
        ...result.problems,
        ...listModelNotices(result),
        formatCheckHeadline(result),
      ],
    },
    isSimulated: simulated,
    isLive: false,
    notes: [...new Set([result, ...evaluations].flatMap(({ notes }) => notes))],
    sections: [
      buildNextStepsSection(result),
      ...result.models.flatMap((model, index) => buildModelSections(model, index, result)),
      ...buildMeasurementSections(result),
      buildMetadataSection([
        ...(spend ? [buildUsageGroup(spend, simulated)] : []),
        ...evaluations.map(({ stamp }) =>
          buildConfigurationGroup(
            stamp,
            evaluations.length > 1 ? `Configuration: ${formatModelName(stamp)}` : undefined,
          ),
        ),
        buildCriteriaGroup(result),
      ]),
    ],
  };
}
