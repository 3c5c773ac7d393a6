import type { Diagnosis, DiagnosisCause, DiagnosisStep } from '../../formats/diagnosis.ts';
import { toHomePath } from '../../util/home-path.ts';
import { formatCount, formatList } from '../../util/text/format.ts';

export const PHASE_NAMES = { baseline: 'Measure', search: 'Search', confirmation: 'Confirm' };

export function formatDiagnosisHeadline({ skill_name, installed, status, causes, queries }: Diagnosis): string {
  const failedCount = queries.filter((query) => query.status !== 'triggers').length;
  const scope = queries.length > 1 ? ` for ${failedCount} of ${queries.length} queries` : '';
  const causeCount = formatCount(causes.length, 'cause');
  if (status === 'triggers')
    return installed
      ? `${skill_name} triggers in your configuration.`
      : `${skill_name} is not installed. It triggers when it is added to your configuration.`;
  if (status === 'stopped') return `The diagnosis of ${skill_name} is incomplete.`;
  if (queries.length === 0) return `${skill_name} is not listed with its description. No runs were needed.`;
  if (status === 'explained') return `${skill_name} does not trigger${scope}: ${causeCount} confirmed.`;
  return causes.length > 0
    ? `${skill_name} does not trigger reliably${scope}: ${causeCount} confirmed, and some misses remain unexplained.`
    : `${skill_name} does not trigger reliably${scope}, and no part of your configuration differs by more than noise.`;
}

export function formatTriggerCount({ triggers, runs }: Pick<DiagnosisStep, 'triggers' | 'runs'>): string {
  return `${triggers} of ${runs}`;
}

export function formatOtherSkills({ other_skills }: DiagnosisStep): string {
  return other_skills.length > 0 ? `${formatList(other_skills, 2)} triggered instead` : '';
}

export function formatCauseLocation({ name, file, line }: DiagnosisCause): string {
  return file === null ? name : `${toHomePath(file)}${line ? `:${line}` : ''}`;
}

/** Returns the explanation, and the runs that confirm it. */
export function formatCauseEvidence({ explanation, confirmation }: DiagnosisCause): string {
  if (!confirmation) return explanation;
  const counts = confirmation.without
    ? `${formatTriggerCount(confirmation.with)} with it, ${formatTriggerCount(confirmation.without)} without`
    : `${formatTriggerCount(confirmation.with)} triggered`;
  return `${explanation} Confirmed on new runs: ${counts}.`;
}
