import { randomUUID } from 'node:crypto';

/** The end of the URL path of a Chat Completions request. */
export const CHAT_COMPLETIONS_PATH = /\/chat\/completions(\?|$)/;

export interface ChatMessage {
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool';
  content?: string | { type: string; text?: string }[] | null;
  tool_calls?: { id: string; function?: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export interface ChatRequest {
  model: string;
  messages: ChatMessage[];
  reasoning_effort?: string;
}

export type ChatBlock = { text: string } | { tool: string; input: Record<string, unknown> };

export interface ChatUsage {
  prompt_tokens: number;
  completion_tokens: number;
}

export function getChatText({ content }: ChatMessage): string {
  return Array.isArray(content) ? content.flatMap(({ text }) => text ?? []).join('\n') : (content ?? '');
}

export function getChatSystemText({ messages }: ChatRequest): string {
  return messages
    .filter(({ role }) => role === 'system' || role === 'developer')
    .map(getChatText)
    .join('\n');
}

/** Divides a request at its last user message. `responses` are the assistant messages that follow it. */
export function splitChatConversation({ messages }: ChatRequest) {
  const promptIndex = messages.findLastIndex(({ role }) => role === 'user');
  const promptMessage = messages[promptIndex];
  const laterMessages = messages.slice(promptIndex + 1);
  return {
    priorMessages: messages
      .slice(0, Math.max(promptIndex, 0))
      .flatMap((message) =>
        message.role === 'user' || message.role === 'assistant'
          ? { role: message.role, content: getChatText(message) }
          : [],
      ),
    prompt: promptMessage ? getChatText(promptMessage) : '',
    responses: laterMessages.filter(({ role }) => role === 'assistant'),
    calledToolNames: laterMessages.flatMap(({ tool_calls = [] }) =>
      tool_calls.flatMap((call) => call.function?.name ?? []),
    ),
    toolResults: laterMessages.filter(({ role }) => role === 'tool').map(getChatText),
  };
}

/** Creates the server-sent events of one response: one for each block, one with the usage, and the terminator. */
export function createChatEvents(
  model: string,
  blocks: ChatBlock[],
  usage: ChatUsage = { prompt_tokens: 0, completion_tokens: 0 },
): string[] {
  const createId = () => randomUUID().replaceAll('-', '');
  const header = { id: `chatcmpl-${createId()}`, object: 'chat.completion.chunk', created: 0, model };
  const toolBlocks = blocks.filter((block) => 'tool' in block);
  const createDelta = (block: ChatBlock) =>
    'text' in block
      ? { content: block.text }
      : {
          tool_calls: [
            {
              index: toolBlocks.indexOf(block),
              id: `call_${createId()}`,
              type: 'function',
              function: { name: block.tool, arguments: JSON.stringify(block.input) },
            },
          ],
        };
  const chunks = [
    ...blocks.map((block) => ({ choices: [{ index: 0, delta: { role: 'assistant', ...createDelta(block) } }] })),
    {
      choices: [{ index: 0, delta: {}, finish_reason: toolBlocks.length > 0 ? 'tool_calls' : 'stop' }],
      usage: { ...usage, total_tokens: usage.prompt_tokens + usage.completion_tokens },
    },
  ];
  return [...chunks.map((chunk) => JSON.stringify({ ...header, ...chunk })), '[DONE]'].map(
    (data) => `data: ${data}\n\n`,
  );
}
