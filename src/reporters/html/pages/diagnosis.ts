import type { DiagnosedQuery, Diagnosis } from '../../../formats/diagnosis.ts';
import { formatCount } from '../../../util/text/format.ts';
import {
  formatCauseEvidence,
  formatCauseLocation,
  formatDiagnosisHeadline,
  formatOtherSkills,
  formatTriggerCount,
  PHASE_NAMES,
} from '../../messages/diagnosis.ts';
import { buildConfigurationGroup, buildMetadataSection, buildUsageGroup } from '../sections/metadata.ts';
import type { MetadataGroup, Page, RemedyView, Section, Severity } from '../views.ts';

const STATUS_SEVERITIES: Record<Diagnosis['status'], Severity> = {
  triggers: 'success',
  explained: 'failure',
  inconclusive: 'warning',
  stopped: 'warning',
};

function buildRemediesSection({ causes, next_steps, queries }: Diagnosis): Section | undefined {
  const view: RemedyView[] = [
    ...causes.map((cause) => ({
      severity: 'failure' as const,
      badge: cause.kind,
      title: formatCauseLocation(cause),
      paragraphs: [
        formatCauseEvidence(cause),
        ...(queries.length > 1 ? cause.queries.map((query) => `Query: ${query}`) : []),
        cause.action,
      ],
      remedy: cause.remedy,
    })),
    ...next_steps.map(({ reason, command }) => ({
      severity: 'neutral' as const,
      badge: 'next',
      title: reason,
      paragraphs: [],
      remedy: command,
    })),
  ];
  const title = causes.length > 0 ? 'Causes and remedies' : 'Next steps';
  return view.length > 0 ? { id: 'causes', title, template: 'remedies', view } : undefined;
}

function buildStepsSection({ query, steps }: DiagnosedQuery, index: number, queries: DiagnosedQuery[]): Section {
  return {
    id: `steps-${index + 1}`,
    title: queries.length > 1 ? `Steps for query ${index + 1}` : 'Steps',
    subtitle: query,
    template: 'items',
    view: steps.map((step) => ({
      severity: step.triggers * 2 > step.runs ? 'success' : 'failure',
      badge: `${formatTriggerCount(step)} triggered`,
      title: `${PHASE_NAMES[step.phase]}: ${step.label}`,
      text: formatOtherSkills(step),
      details: [
        step.removed.length > 0
          ? [`${formatCount(step.removed.length, 'part')} removed`, step.removed.join(', ')]
          : ['Removed', 'nothing'],
      ],
    })),
  };
}

export function buildDiagnosisPage(result: Diagnosis): Page {
  const { stamp } = result;
  return {
    reportType: 'Diagnosis',
    title: result.skill_name,
    summary: {
      severity: STATUS_SEVERITIES[result.status],
      headline: formatDiagnosisHeadline(result),
      details: result.stopped ? [result.stopped] : [],
    },
    isSimulated: stamp.simulated,
    isLive: false,
    notes: result.notes,
    sections: [
      buildRemediesSection(result),
      ...result.queries.map(buildStepsSection).filter((_, index) => result.queries[index]?.steps.length),
      buildMetadataSection([
        buildUsageGroup(result.spend, stamp.simulated),
        omitThreshold(buildConfigurationGroup(stamp)),
      ]),
    ],
  };
}

/** A step is decided by a sequential test, not by a fixed number of runs. */
function omitThreshold(group: MetadataGroup): MetadataGroup {
  return { ...group, rows: group.rows.filter(([name]) => name !== 'Threshold') };
}
