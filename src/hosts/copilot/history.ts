import { randomUUID } from 'node:crypto';
import type { PriorMessage } from '../../formats/eval-case.ts';

/** Renders the event log of a session that consists of `messages`, for `--resume`. */
export function renderSessionLog(sessionId: string, cwd: string, messages: PriorMessage[]): string {
  const timestamp = new Date().toISOString();
  const session = { sessionId, version: 1, producer: 'copilot-agent', copilotVersion: '', startTime: timestamp };
  const events = [
    { type: 'session.start', data: { ...session, context: { cwd } } },
    ...messages.map(({ role, content }) => ({
      type: `${role}.message`,
      data: { content, messageId: randomUUID(), ...(role === 'assistant' && { toolRequests: [] }) },
    })),
  ].map((event) => ({ ...event, id: randomUUID(), timestamp }));
  return events
    .map((event, index) => `${JSON.stringify({ ...event, parentId: events[index - 1]?.id ?? null })}\n`)
    .join('');
}
