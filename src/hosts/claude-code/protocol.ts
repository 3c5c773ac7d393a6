import type { PriorMessage } from '../../formats/eval-case.ts';
import type { Usage } from '../../formats/evaluation.ts';

/** The `model` of a message that the CLI generated, such as the text of an API error. */
export const SYNTHETIC_MODEL = '<synthetic>';

export interface StreamEvent {
  type: string;
  message?: { id: string; model: string };
  content_block?: ContentBlock;
  delta?: { text?: string; stop_reason?: string | null };
}

export interface UsageWindow {
  /** A fraction of the limit. */
  utilization?: number;
  resetsAt?: number;
}

export interface RateLimit extends UsageWindow {
  status: 'allowed' | 'allowed_warning' | 'rejected';
  rateLimitType?: string;
  unifiedWindows?: Record<string, UsageWindow>;
  overageStatus?: string;
  isUsingOverage?: boolean;
}

export interface ModelUsage {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadInputTokens?: number;
  cacheCreationInputTokens?: number;
}

export interface ResultEvent {
  type: 'result';
  subtype: string;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  total_cost_usd?: number;
  modelUsage?: Record<string, ModelUsage>;
}

export interface SystemEvent {
  type: 'system';
  subtype: string;
  attempt?: number;
  error?: string;
  error_status?: number | null;
  retry_delay_ms?: number;
  usage_limit?: { resets_at: number };
  trigger?: string;
  original_model?: string;
  fallback_model?: string;
}

export interface InitializeResponse {
  commands?: { name: string; description?: string; aliases?: string[] }[];
  claude_code_version?: string;
  hook_on_failure_supported?: boolean;
  hooks_applied?: boolean;
}

export interface HookInput {
  hook_event_name: string;
  /** The current directory of the run's shell. */
  cwd?: string;
  transcript_path?: string;
  tool_name?: string;
  tool_input?: Record<string, unknown>;
}

/** The events of `claude -p --output-format stream-json` that the adapter uses. Other events are ignored. */
export type ClaudeEvent =
  | { type: 'stream_event'; event: StreamEvent }
  | { type: 'assistant'; message: { id: string; model: string; content: ContentBlock[] }; error?: string }
  | { type: 'user'; message: { content: string | ContentBlock[] } }
  | SystemEvent
  | { type: 'rate_limit_event'; rate_limit_info: RateLimit }
  | { type: 'control_request'; request_id: string; request: { subtype: string; input?: HookInput } }
  | { type: 'control_response'; response: { subtype: string; request_id: string; response?: unknown; error?: string } }
  | ResultEvent;

/** Returns the cost and token counts that the CLI reports for a process. */
export function getResultUsage(result?: ResultEvent): Usage {
  const sumTokens = (key: keyof ModelUsage) =>
    Object.values(result?.modelUsage ?? {}).reduce((total, usage) => total + (usage[key] ?? 0), 0);
  return {
    cost_usd: result?.total_cost_usd ?? 0,
    tokens: {
      input: sumTokens('inputTokens'),
      cache_write: sumTokens('cacheCreationInputTokens'),
      cache_read: sumTokens('cacheReadInputTokens'),
      output: sumTokens('outputTokens'),
    },
  };
}

export interface ContentBlock {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: Record<string, unknown>;
  tool_use_id?: string;
  content?: string | ContentBlock[];
  is_error?: boolean;
}

export interface MessagesRequest {
  model: string;
  stream?: boolean;
  system?: string | ContentBlock[];
  tools?: { name: string; input_schema?: { properties?: object } }[];
  messages: { role: string; content: string | ContentBlock[] }[];
  metadata?: unknown;
  output_config?: { effort?: string };
}

/** Returns the texts of a message's content, which is a string or a list of blocks. */
export function getTexts(content: string | ContentBlock[] | undefined): string[] {
  return typeof content === 'string' ? [content] : (content ?? []).flatMap((block) => block.text ?? []);
}

const getMessageText = (content: string | ContentBlock[] | undefined) =>
  getTexts(content).findLast((text) => !text.startsWith('<system-reminder>')) ?? '';

/** Earlier messages have no tool calls, so the prompt is the last user message before the first one. */
function getPromptIndex({ messages, tools }: MessagesRequest): number {
  // The CLI itself asks again for missing structured output.
  if (tools?.some(({ name }) => name === 'StructuredOutput')) return 0;
  const callIndex = messages.findIndex(
    ({ content }) => Array.isArray(content) && content.some(({ type }) => type === 'tool_use'),
  );
  return messages.slice(0, callIndex < 0 ? undefined : callIndex).findLastIndex(({ role }) => role === 'user');
}

/** Returns the user's prompt, without the system reminders that the CLI adds. */
export function getPrompt(request: MessagesRequest): string {
  return getMessageText(request.messages[getPromptIndex(request)]?.content);
}

/** Returns the conversation before the prompt, without the system reminders that the CLI adds. */
export function getPriorMessages(request: MessagesRequest): PriorMessage[] {
  return request.messages
    .slice(0, getPromptIndex(request))
    .flatMap(({ role, content }) =>
      role === 'user' || role === 'assistant' ? { role, content: getMessageText(content) } : [],
    );
}

/** Returns the model's messages after the prompt. */
export function getResponses(request: MessagesRequest): MessagesRequest['messages'] {
  return request.messages.slice(getPromptIndex(request)).filter(({ role }) => role === 'assistant');
}
