import type { DiagnosedQuery, Diagnosis, DiagnosisCause } from '../../formats/diagnosis.ts';
import {
  formatCauseEvidence,
  formatCauseLocation,
  formatDiagnosisHeadline,
  formatOtherSkills,
  formatTriggerCount,
  PHASE_NAMES,
} from '../messages/diagnosis.ts';
import { formatFooter } from './evaluation.ts';
import {
  colors,
  formatColumns,
  formatField,
  formatUnwrappedField,
  joinLines,
  LABEL_WIDTH,
  truncateToWidth,
} from './layout.ts';

function formatSteps({ query, steps }: DiagnosedQuery): string {
  const rows = steps.map((step) => [
    PHASE_NAMES[step.phase],
    step.label,
    formatTriggerCount(step),
    formatOtherSkills(step),
  ]);
  return joinLines(
    formatField('Query', truncateToWidth(query, LABEL_WIDTH)),
    formatColumns(['Step', 'Configuration', 'Triggered', ''], rows),
    '',
  );
}

const formatPasteableText = (text: string) =>
  joinLines(...text.split('\n').map((line) => colors.cyan(formatUnwrappedField('', line))));

function formatCause(cause: DiagnosisCause, queryCount: number): string {
  return joinLines(
    colors.bold(formatUnwrappedField('Cause', `${cause.kind}: ${formatCauseLocation(cause)}`)),
    formatField('', formatCauseEvidence(cause)),
    ...(queryCount > 1 ? cause.queries.map((query) => formatField('Query', truncateToWidth(query, LABEL_WIDTH))) : []),
    formatField('Remedy', cause.action),
    formatPasteableText(cause.remedy),
    '',
  );
}

export function formatDiagnosis(result: Diagnosis): string {
  const { queries, causes, next_steps, status } = result;
  const colorize = status === 'triggers' ? colors.green : status === 'explained' ? colors.red : colors.yellow;
  return joinLines(
    '',
    ...queries.filter(({ steps }) => steps.length > 0).map(formatSteps),
    ...causes.map((cause) => formatCause(cause, queries.length)),
    colorize(formatField('Result', formatDiagnosisHeadline(result))),
    ...next_steps.flatMap(({ reason, command }) => [formatField('Next', reason), formatPasteableText(command)]),
    formatFooter(result.spend, result.stamp.simulated, result.stopped),
  );
}
