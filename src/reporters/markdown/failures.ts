import { SECRET_PLACEHOLDER } from '../../util/secrets.ts';
import { SIMULATED_NOTICE } from '../../util/text/format.ts';
import { formatConversation } from '../messages/conversation.ts';
import { formatSkillName, formatToolCalls } from '../messages/evaluation.ts';
import type { Failure } from '../messages/replay.ts';
import { formatReplayCommand } from '../messages/replay.ts';
import { escapeMarkdown, formatCodeBlock, formatInlineCode, joinBlocks, MARKDOWN_MARK } from './syntax.ts';

/** Renders `failures.md`: each failed query, the tool calls of its runs, and the command that replays it. */
export function renderFailures(failures: Failure[], isSimulated: boolean): string {
  return joinBlocks(
    MARKDOWN_MARK,
    '# Failed queries',
    isSimulated && SIMULATED_NOTICE,
    ...failures.flatMap((failure, index) => [
      `## ${index + 1}. Should ${failure.should_trigger ? '' : 'not '}trigger ${formatSkillName(formatInlineCode(failure.skill))}`,
      formatCodeBlock(
        failure.prior_messages ? `${formatConversation(failure)}\n\nuser: ${failure.query}` : failure.query,
      ),
      failure.run_details
        .map(
          (run) => `- ${run.outcome}, ${escapeMarkdown(run.reason)}: ${formatInlineCode(formatToolCalls(run.trail))}`,
        )
        .join('\n'),
      failure.query.includes(SECRET_PLACEHOLDER) && 'To replay the exact query, copy it from the eval set.',
      formatCodeBlock(formatReplayCommand(failure), 'sh'),
    ]),
  );
}
