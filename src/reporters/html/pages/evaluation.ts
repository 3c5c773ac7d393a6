import type { EvalResult } from '../../../formats/evaluation.ts';
import { computeModelTests } from '../../../statistics/paired-test.ts';
import { formatCount } from '../../../util/text/format.ts';
import { getComparisonSubject, listBundledSkills } from '../../messages/evaluation.ts';
import { buildFacets } from '../facets.ts';
import { buildLabeledCases, countQueries } from '../labeled-cases.ts';
import { buildConfusionMatrixSection, buildSkillScoresSection } from '../sections/collection.ts';
import { buildDescriptionSection } from '../sections/description.ts';
import { buildDifferencesSection } from '../sections/differences.ts';
import {
  buildConfigurationGroup,
  buildMetadataSection,
  buildUsageGroup,
  formatEvaluationName,
} from '../sections/metadata.ts';
import { buildOutcomesSection } from '../sections/outcomes.ts';
import type { ModelResults } from '../sections/queries.ts';
import { buildQueriesSection } from '../sections/queries.ts';
import type { GridFilter } from '../sections/query-grid.ts';
import { buildScoresSection } from '../sections/scores.ts';
import type { Page, PageSummary, QueryCounts, Section, SectionHeading, Severity } from '../views.ts';

/** With more skills than this, the page title is their count instead of their names. */
const MAX_TITLE_SKILLS = 3;

export const SCORES_HEADING: SectionHeading = {
  id: 'scores',
  title: 'Scores',
  subtitle: 'Computed from the verdicts of the queries.',
};

function getSeverity(countsByModel: QueryCounts[]): Severity {
  if (countsByModel.some(({ passed, failed, total }) => passed + failed < total)) return 'warning';
  return countsByModel.some(({ failed }) => failed > 0) ? 'failure' : 'success';
}

function formatQueryCounts({ passed, failed, total }: QueryCounts): string {
  const inconclusiveCount = total - passed - failed;
  const suffix = inconclusiveCount > 0 ? `; ${inconclusiveCount} without a verdict` : '';
  return `${passed.toLocaleString('en')} of ${formatCount(total, 'query')} passed${suffix}`;
}

export function buildEvaluationSummary(models: ModelResults[], subject = 'Model'): PageSummary {
  const countsByModel = models.map(({ modelName, results }) => ({
    modelName,
    ...countQueries(buildLabeledCases(results)),
  }));
  const severity = getSeverity(countsByModel);
  const [firstCounts] = countsByModel;
  if (firstCounts && models.length === 1) return { severity, headline: formatQueryCounts(firstCounts), details: [] };
  const passingModelCount = countsByModel.filter(({ passed, total }) => passed === total).length;
  return {
    severity,
    headline: `${passingModelCount} of ${models.length} ${subject.toLowerCase()}s passed every query`,
    details: countsByModel.map((counts) => `${counts.modelName}: ${formatQueryCounts(counts)}.`),
  };
}

function listModelResults(evaluations: EvalResult[]): ModelResults[] {
  return evaluations.map(({ stamp, results, replay }) => ({
    modelName: formatEvaluationName(stamp, evaluations),
    results,
    replay,
  }));
}

/** `evaluations` has one element for each model. `extraFilters` can also mark rows of the query grid. */
export function buildEvaluationSections(
  evaluations: EvalResult[],
  extraFilters: GridFilter[] = [],
): (Section | undefined)[] {
  const skillCount = Math.max(1, ...evaluations.map(({ skills }) => skills.length));
  const isCollection = skillCount > 1;
  const series = evaluations.map(({ stamp, summary, results }) => ({
    label: evaluations.length > 1 ? formatEvaluationName(stamp, evaluations) : undefined,
    summary,
    measurements: [results],
  }));
  const scoresHeading = isCollection
    ? { ...SCORES_HEADING, subtitle: 'Computed from the pooled verdicts of all skills.' }
    : SCORES_HEADING;
  return [
    buildScoresSection(scoresHeading, series),
    ...(isCollection ? [buildSkillScoresSection(evaluations), buildConfusionMatrixSection(evaluations)] : []),
    buildQueriesSection(listModelResults(evaluations), skillCount, {
      extraFilters,
      disagreementLabel: `${getComparisonSubject(evaluations)}s differ`,
      facets: isCollection ? buildFacets(evaluations.map(({ results }) => results)) : undefined,
      bundledSkills: evaluations.flatMap(listBundledSkills),
    }),
    !isCollection && evaluations[0] ? buildDescriptionSection('Description', evaluations[0].description) : undefined,
    buildOutcomesSection('Counted in runs.', series),
  ];
}

export function listShardNotices([evaluation]: EvalResult[]): string[] {
  if (!evaluation?.shard) return [];
  const { index, count } = evaluation.shard;
  return [
    `This is shard ${index} of ${count}, with a subset of the queries. \`skill-trigger report\` merges the shards.`,
  ];
}

export function formatEvaluationTitle([evaluation]: { skill_name: string; skills: unknown[] }[]): string {
  if (!evaluation) return '';
  const skillCount = evaluation.skills.length;
  return skillCount > MAX_TITLE_SKILLS ? formatCount(skillCount, 'skill') : evaluation.skill_name;
}

function buildModelDifferencesSection(evaluations: EvalResult[]): Section | undefined {
  const [referenceName = '', ...names] = evaluations.map(({ stamp }) => formatEvaluationName(stamp, evaluations));
  if (names.length === 0) return undefined;
  const tests = computeModelTests(evaluations).map((test, index) => ({ ...test, name: names[index] ?? '' }));
  return buildDifferencesSection(referenceName, tests);
}

export function buildEvaluationPage(evaluations: EvalResult[]): Page {
  const summary = buildEvaluationSummary(listModelResults(evaluations), getComparisonSubject(evaluations));
  const stopReasons = new Set(evaluations.flatMap(({ stopped }) => stopped ?? []));
  const metadataGroups = evaluations.flatMap(({ spend, stamp }) => {
    const titleSuffix = evaluations.length > 1 ? `: ${formatEvaluationName(stamp, evaluations)}` : '';
    return [
      buildUsageGroup(spend, stamp.simulated, `Usage${titleSuffix}`),
      buildConfigurationGroup(stamp, `Configuration${titleSuffix}`),
    ];
  });
  return {
    reportType: evaluations.length > 1 ? `${getComparisonSubject(evaluations)} comparison` : 'Evaluation',
    title: formatEvaluationTitle(evaluations),
    summary: { ...summary, details: [...listShardNotices(evaluations), ...summary.details, ...stopReasons] },
    isSimulated: evaluations.some(({ stamp }) => stamp.simulated),
    isLive: false,
    notes: [...new Set(evaluations.flatMap(({ notes }) => notes))],
    sections: [
      buildModelDifferencesSection(evaluations),
      ...buildEvaluationSections(evaluations),
      buildMetadataSection(metadataGroups),
    ],
  };
}
