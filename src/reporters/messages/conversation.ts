import type { EvalCase } from '../../formats/eval-case.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { truncateAtWord } from '../../util/text/truncate.ts';

const MAX_EXCERPT_LENGTH = 80;

/** Distinguishes cases with equal query text by their first and last earlier message. */
export function formatConversationSummary({ prior_messages = [] }: EvalCase): string | undefined {
  const [firstMessage, ...laterMessages] = prior_messages;
  if (!firstMessage) return undefined;
  const excerpts = [firstMessage, ...laterMessages.slice(-1)].map(
    ({ content }) => `"${truncateAtWord(toSingleLine(content), MAX_EXCERPT_LENGTH)}"`,
  );
  return `after ${excerpts.join(laterMessages.length > 1 ? ' … ' : ', ')}`;
}

/** For output that has one line for each case. */
export function formatCaseTitle(evalCase: EvalCase): string {
  const summary = formatConversationSummary(evalCase);
  return summary ? `${evalCase.query} (${summary})` : evalCase.query;
}

/** Returns the complete earlier messages, each with its role. */
export function formatConversation({ prior_messages }: EvalCase): string | undefined {
  return prior_messages?.map(({ role, content }) => `${role}: ${content}`).join('\n\n');
}
