import type { VariantComparison } from '../../../formats/variant-comparison.ts';
import { formatCaseTitle } from '../../messages/conversation.ts';
import { formatDifference } from '../../messages/paired-test.ts';
import type { TestedVariant } from '../../messages/variant-comparison.ts';
import {
  buildVariantRows,
  formatComparisonHeadline,
  formatVariantChanges,
  isSimulatedComparison,
  listReversals,
  listTestedVariants,
} from '../../messages/variant-comparison.ts';
import { buildDescriptionSection } from '../sections/description.ts';
import { buildDifferencesSection } from '../sections/differences.ts';
import { buildConfigurationGroup, buildMetadataSection, buildUsageGroup } from '../sections/metadata.ts';
import { buildQueriesSection } from '../sections/queries.ts';
import type { Page, Section, Severity } from '../views.ts';
import { formatEvaluationTitle } from './evaluation.ts';

function getSeverity({ variants, stopped }: VariantComparison): Severity {
  if (stopped) return 'warning';
  if (variants.some(({ verdict }) => verdict === 'worse')) return 'failure';
  return variants.some(({ verdict }) => verdict === 'better') ? 'success' : 'neutral';
}

function buildRatesSection(result: VariantComparison): Section {
  const rows = buildVariantRows(result).map(([name = '', recall = '', falseTriggers = ''], index) => {
    const [recallChange = '', falseTriggerChange = ''] = [
      result.variants[index]?.recall_difference,
      result.variants[index]?.false_trigger_difference,
    ].map((difference) => (difference === undefined ? '' : formatDifference(difference)));
    return [name, recall, recallChange, falseTriggers, falseTriggerChange];
  });
  return {
    id: 'rates',
    title: 'Trigger rates',
    subtitle: 'The share of runs that triggered, for the queries that should and should not.',
    template: 'table',
    view: { headers: ['Variant', 'Recall', 'Change (95%)', 'False triggers', 'Change (95%)'], rows },
  };
}

function buildVariantSections(result: VariantComparison, variant: TestedVariant, index: number): Section[] {
  const descriptionSections = variant.skills.flatMap(({ name, description }, skillIndex) => {
    const original = result.variants[0]?.skills.find((skill) => skill.name === name)?.description;
    if (original === description) return [];
    const section = buildDescriptionSection(`${variant.name}: the description of ${name}`, description, original);
    return { ...section, id: `description-${index + 1}-${skillIndex + 1}` };
  });
  const view = listReversals(result, variant).map(({ kind, evalCase, evidence }) => ({
    severity: kind === 'lost' ? ('failure' as const) : ('success' as const),
    badge: kind,
    title: formatCaseTitle(evalCase),
    text: evidence,
    details: undefined,
  }));
  if (view.length === 0) return descriptionSections;
  const heading = { id: `variant-${index + 1}`, title: `${variant.name}: queries gained and lost` };
  return [{ ...heading, template: 'items', view }, ...descriptionSections];
}

export function buildVariantComparisonPage(result: VariantComparison): Page {
  const { variants, skill_name, stopped } = result;
  const testedVariants = listTestedVariants(result);
  const isSimulated = isSimulatedComparison(result);
  const skills = variants[0]?.skills ?? [];
  const columns = variants.map(({ name, results }) => ({ modelName: name, results }));
  const configurationGroups = variants.map((variant) => {
    const group = buildConfigurationGroup(variant.stamp, `Configuration: ${variant.name}`);
    return { ...group, rows: group.rows.toSpliced(0, 0, ['Changes', formatVariantChanges(variant)]) };
  });
  return {
    reportType: 'Variant comparison',
    title: formatEvaluationTitle([{ skill_name, skills }]),
    summary: {
      severity: getSeverity(result),
      headline: formatComparisonHeadline(result),
      details: stopped ? [stopped] : [],
    },
    isSimulated,
    isLive: false,
    notes: result.notes,
    sections: [
      buildDifferencesSection('the current state', testedVariants),
      buildRatesSection(result),
      ...testedVariants.flatMap((variant, index) => buildVariantSections(result, variant, index)),
      buildQueriesSection(columns, skills.length, { disagreementLabel: 'Variants differ' }),
      buildMetadataSection([buildUsageGroup(result.spend, isSimulated), ...configurationGroups]),
    ],
  };
}
