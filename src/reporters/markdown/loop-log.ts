import type { LoopResult } from '../../formats/loop.ts';
import { SIMULATED_NOTICE } from '../../util/text/format.ts';
import { formatUsage } from '../messages/evaluation.ts';
import {
  formatCandidateText,
  formatExitReason,
  formatIteration,
  getConfirmationSetName,
  listLoopSkills,
} from '../messages/loop.ts';
import { escapeMarkdown, formatCodeBlock, formatTable, joinBlocks, MARKDOWN_MARK } from './syntax.ts';

/** Renders `STATE.md`, the current state of a loop. */
export function renderLoopState(result: LoopResult): string {
  const { history, confirmation, exit_reason, stopped } = result;
  return joinBlocks(
    MARKDOWN_MARK,
    `# State of the loop for ${escapeMarkdown(result.skill_name)}`,
    result.stamp.simulated && SIMULATED_NOTICE,
    `**${exit_reason}** after ${history.length} of ${result.max_iterations} iterations. ${escapeMarkdown(stopped ?? formatExitReason(result))}`,
    history.length > 0 &&
      formatTable(
        ['Iteration', 'Result'],
        history.map((entry) => [String(entry.iteration), formatIteration(entry)]),
      ),
    `## Best description (iteration ${result.best_iteration})`,
    ...listLoopSkills(result).flatMap(({ name, best_description }) => [
      result.skills && `### ${escapeMarkdown(name)}`,
      formatCodeBlock(best_description),
    ]),
    confirmation &&
      `In the confirmation runs it passed ${result.best_score} ${getConfirmationSetName(result).toLowerCase()} queries, and the original passed ${confirmation.original.summary.passed}.`,
    `Usage: ${formatUsage(result.spend)}.`,
    exit_reason === 'running' && 'If the process was killed, run the same command to resume.',
  );
}

/** Renders the sections of `DECISIONS.md`. A later snapshot of the same loop only appends sections. */
export function renderLoopDecisions({ skill_name, stamp, history }: LoopResult): string[] {
  const decisions = history.flatMap(({ iteration, candidates }) =>
    candidates.map((candidate) => ({ ...candidate, description: formatCandidateText(candidate), iteration })),
  );
  return [
    joinBlocks(MARKDOWN_MARK, `# Decisions for ${escapeMarkdown(skill_name)}`, stamp.simulated && SIMULATED_NOTICE),
    ...decisions.map(({ iteration, fate, reason, description }, index) => {
      const heading = `## D-${String(index + 1).padStart(3, '0')}: ${fate} in iteration ${iteration}`;
      return `\n${joinBlocks(heading, formatCodeBlock(description), `Reason: ${escapeMarkdown(reason)}`)}`;
    }),
  ];
}
