import type { PriorMessage } from '../formats/eval-case.ts';
import { getEntries, isBlank } from './document.ts';
import { normalizeKey } from './key-aliases.ts';
import { formatLimit, MAX_CONVERSATION_LENGTH, MAX_PRIOR_MESSAGES } from './limits.ts';
import { createLocatedError, formatValue, type SourceLocation } from './messages.ts';

const ROLES_BY_ALIAS = new Map<string, PriorMessage['role']>([
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
]);
const MESSAGE_EXAMPLE = '{ "role": "user", "content": "…" }';

function getField(mapping: unknown, name: string): unknown {
  return getEntries(mapping).find(([key]) => normalizeKey(key) === name)?.[1];
}

/** Accepts a string, or a list of text blocks as in the Messages API. */
function readContent(content: unknown, location: SourceLocation): string {
  const texts = [content].flat().map((block) => getField(block, 'text') ?? block);
  if (texts.every(isBlank))
    throw createLocatedError(location, 'the message has no "content". Add it, or remove the message.');
  const invalidIndex = texts.findIndex((text) => typeof text !== 'string');
  if (invalidIndex >= 0)
    throw createLocatedError(
      location,
      `the content is ${formatValue(texts[invalidIndex])}, not a string. Write it as text in quotes.`,
    );
  return texts.join('\n\n').trim();
}

function readMessage(item: unknown, location: SourceLocation): PriorMessage {
  const roleName = getField(item, 'role');
  if (isBlank(roleName)) throw createLocatedError(location, `the message has no "role". Write ${MESSAGE_EXAMPLE}.`);
  const role = typeof roleName === 'string' && ROLES_BY_ALIAS.get(normalizeKey(roleName));
  if (!role)
    throw createLocatedError(location, `the role ${formatValue(roleName)} is not supported. Use user or assistant.`);
  return { role, content: readContent(getField(item, 'content'), location) };
}

/** Returns why the conversation is too large to precede a query. */
export function findConversationLimit(messages: PriorMessage[]): string | undefined {
  if (messages.length > MAX_PRIOR_MESSAGES) return formatLimit(MAX_PRIOR_MESSAGES, 'messages');
  const length = messages.reduce((sum, { content }) => sum + content.length, 0);
  return length > MAX_CONVERSATION_LENGTH ? formatLimit(MAX_CONVERSATION_LENGTH, 'characters') : undefined;
}

/** Validates a parsed `[{ role, content }]`. */
export function readMessageList(value: unknown, location: SourceLocation): PriorMessage[] {
  if (!Array.isArray(value))
    throw createLocatedError(
      location,
      `the conversation is ${formatValue(value)}, not a list of messages. Write [${MESSAGE_EXAMPLE}].`,
    );
  const locateMessage = (index: number) => ({
    file: location.file,
    position: [location.position, `message ${index + 1}`].filter(Boolean).join(', '),
  });
  const messages = value.map((item, index) => readMessage(item, locateMessage(index)));
  if (messages[0]?.role === 'assistant')
    throw createLocatedError(locateMessage(0), 'a conversation must start with a user message. Add one before it.');
  const limit = findConversationLimit(messages);
  if (limit) throw createLocatedError(location, `the conversation ${limit}. Remove earlier messages.`);
  return messages;
}
