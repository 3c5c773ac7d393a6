import type { Diagnosis } from '../../formats/diagnosis.ts';
import {
  formatCauseEvidence,
  formatCauseLocation,
  formatDiagnosisHeadline,
  formatTriggerCount,
  PHASE_NAMES,
} from '../messages/diagnosis.ts';
import { buildSimulatedNotice, buildTruncatedTable } from './blocks.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatCodeBlock, formatInlineCode } from './syntax.ts';

export function buildDiagnosisBlocks(result: Diagnosis): MarkdownBlock[] {
  return [
    `## Diagnosis of ${formatInlineCode(result.skill_name)}`,
    buildSimulatedNotice(result.stamp.simulated),
    escapeMarkdown(formatDiagnosisHeadline(result)),
    result.stopped && escapeMarkdown(result.stopped),
    ...result.causes.flatMap((cause) => [
      `### ${cause.kind}: ${formatInlineCode(formatCauseLocation(cause))}`,
      escapeMarkdown(`${formatCauseEvidence(cause)} ${cause.action}`),
      formatCodeBlock(cause.remedy),
    ]),
    ...result.next_steps.flatMap(({ reason, command }) => [escapeMarkdown(reason), formatCodeBlock(command)]),
    ...result.queries.flatMap(({ query, steps }) => [
      `### Steps for ${formatInlineCode(query)}`,
      ...buildTruncatedTable(
        ['Step', 'Configuration', 'Triggered'],
        steps.map((step) => [PHASE_NAMES[step.phase], escapeMarkdown(step.label), formatTriggerCount(step)]),
      ),
    ]),
  ];
}
