import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'jsonc-parser';
import type { Usage } from '../../formats/evaluation.ts';
import { HOST_NAMES } from '../../formats/hosts.ts';
import type { HostEvent, ToolAccess } from '../../runner/host.ts';
import { RESUME_HINT } from '../../util/errors.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { classifyApiFailure, createFatalError } from '../shared/http-errors.ts';
import { createToolCallEvents, createToolResultEvent } from '../shared/tool-events.ts';

interface ToolRequest {
  name: string;
  /** Not validated yet, so it can be anything. */
  arguments?: Record<string, unknown>;
}

interface EventData {
  'session.tools_updated': { model: string };
  'session.error': { errorType: string; message: string; statusCode?: number };
  'model.call_start': { model: string };
  'model.call_failure': { statusCode?: number; errorMessage?: string; retryAttempt?: number };
  'assistant.message_delta': { deltaContent: string };
  'assistant.reasoning_delta': object;
  'assistant.tool_call_delta': { toolCallId: string; toolName?: string };
  'assistant.message': { content?: string; toolRequests?: ToolRequest[] };
  'assistant.turn_end': object;
  'tool.execution_complete': { result?: { content: string }; error?: { message: string } };
}

/** One line of `--output-format json`. */
export type CopilotEvent =
  | { [Type in keyof EventData]: { type: Type; data: EventData[Type] } }[keyof EventData]
  | { type: 'result'; exitCode: number };

export const LOGIN_REMEDY = 'Run `copilot login`, or check COPILOT_GITHUB_TOKEN and the COPILOT_PROVIDER_ variables.';
const WRITE_TOOLS = ['create', 'edit', 'apply_patch'];
const SHELL_STATUS = /\n?<shellId: [^>]*>$/;
/** The CLI's own retries take 15 s. After this many, the executor retries with a new process. */
const MAX_CLI_RETRIES = 2;

const getToolAccess = (toolName: string): ToolAccess => (WRITE_TOOLS.includes(toolName) ? 'write' : 'other');
const classifyFailure = (status: number | undefined, message: string) =>
  classifyApiFailure({ status, message }, HOST_NAMES.copilot, LOGIN_REMEDY);

function translateFailure({
  statusCode,
  errorMessage,
  retryAttempt = 0,
}: EventData['model.call_failure']): HostEvent[] {
  // The stream omits `Retry-After`, so only the CLI can wait for it. It gives up with `session.error`.
  if (statusCode === 429) return [{ type: 'throttled' }];
  // For a client error, `session.error` has the better message.
  if (retryAttempt < MAX_CLI_RETRIES || (statusCode && statusCode < 500)) return [];
  return classifyFailure(statusCode, errorMessage?.replace(/^"|"$/g, '') || 'the API request failed');
}

function translateError({ errorType, message, statusCode }: EventData['session.error']): HostEvent[] {
  if (errorType === 'quota') return [createFatalError('Copilot CLI', message, RESUME_HINT)];
  return classifyFailure(
    statusCode ?? (errorType === 'authentication' ? 401 : undefined),
    message.replace(/\s+/g, ' '),
  );
}

/** Converts the events of one Copilot CLI process to host events. */
export class EventTranslator {
  readonly #request: ProcessRequest;
  readonly #startedToolCalls = new Set<string>();
  #turn = 0;
  #hasAnswered = false;
  #isTurnOpen = false;
  /** Held back until the model responds, because the event means that the prompt cache is warm. */
  #pendingStart: HostEvent[] = [];

  constructor(request: ProcessRequest) {
    this.#request = request;
  }

  translateEvent(event: CopilotEvent): HostEvent[] {
    switch (event.type) {
      case 'model.call_start':
        if (!this.#isTurnOpen) this.#turn += 1;
        this.#isTurnOpen = true;
        this.#hasAnswered = false;
        this.#pendingStart = [{ type: 'message-start', turn: this.#turn, model: event.data.model }];
        return [];
      case 'assistant.turn_end':
        this.#isTurnOpen = false;
        return [];
      case 'assistant.message_delta':
        return this.#prependStart({ type: 'text-delta', text: event.data.deltaContent });
      case 'assistant.reasoning_delta':
        return this.#prependStart({ type: 'heartbeat' });
      case 'assistant.tool_call_delta': {
        const { toolCallId, toolName } = event.data;
        if (!toolName || this.#startedToolCalls.has(toolCallId)) return this.#prependStart({ type: 'heartbeat' });
        this.#startedToolCalls.add(toolCallId);
        return this.#prependStart({ type: 'tool-start', toolName, access: getToolAccess(toolName) });
      }
      case 'assistant.message':
        return this.#translateMessage(event.data);
      case 'tool.execution_complete': {
        const { result, error } = event.data;
        return [createToolResultEvent((result?.content ?? error?.message ?? '').replace(SHELL_STATUS, ''))];
      }
      case 'model.call_failure':
        return translateFailure(event.data);
      case 'session.error':
        return translateError(event.data);
      case 'result':
        if (event.exitCode !== 0) return [];
        return this.#hasAnswered
          ? [{ type: 'end', reason: 'completed', turn: this.#turn }]
          : [{ type: 'error', isRetryable: true, message: 'the model returned no response' }];
      default:
        return [];
    }
  }

  #prependStart(...events: HostEvent[]): HostEvent[] {
    return [...this.#pendingStart.splice(0), ...events];
  }

  #translateMessage({ content, toolRequests = [] }: EventData['assistant.message']): HostEvent[] {
    this.#hasAnswered = Boolean(content) && toolRequests.length === 0;
    return this.#prependStart(
      ...(content ? [{ type: 'text' as const, text: content }] : []),
      ...toolRequests.flatMap((toolRequest) => this.#translateToolRequest(toolRequest)),
      { type: 'message-end' },
    );
  }

  #translateToolRequest({ name: toolName, arguments: input }: ToolRequest): HostEvent[] {
    const getText = (...keys: string[]) => keys.map((key) => input?.[key]).find((value) => typeof value === 'string');
    return createToolCallEvents(this.#request, {
      toolName,
      access: getToolAccess(toolName),
      ...(toolName === 'skill' && { skillName: getText('skill') }),
      ...(toolName === 'view' && { readPath: getText('path') }),
      ...(toolName === 'bash' && { command: getText('command') }),
      ...(toolName === 'powershell' && { command: getText('command')?.replaceAll('\\', '/') }),
      detail: getText('path', 'pattern', 'url', 'query', 'description'),
    });
  }
}

type TokenMetrics = Record<`${'input' | 'output' | 'cacheRead' | 'cacheWrite'}Tokens`, number>;

/** Reads the file of `--usage-output-file`. A process that was killed can leave none, or an incomplete one. */
export function readUsage(file: string): Usage | undefined {
  if (!existsSync(file)) return undefined;
  const { modelMetrics = {} }: { modelMetrics?: Record<string, { usage: TokenMetrics }> } =
    parse(readFileSync(file, 'utf8')) ?? {};
  const sumTokens = (key: keyof TokenMetrics) =>
    Object.values(modelMetrics).reduce((sum, { usage }) => sum + (usage?.[key] ?? 0), 0);
  const [cache_read, cache_write] = [sumTokens('cacheReadTokens'), sumTokens('cacheWriteTokens')];
  const input = Math.max(sumTokens('inputTokens') - cache_read - cache_write, 0);
  return { cost_usd: 0, tokens: { input, cache_write, cache_read, output: sumTokens('outputTokens') } };
}
