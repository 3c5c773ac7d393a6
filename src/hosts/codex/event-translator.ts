import type { Usage } from '../../formats/evaluation.ts';
import type { HostEvent } from '../../runner/host.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { createToolCallEvents, createToolResultEvent } from '../shared/tool-events.ts';
import type { ResponseItem, ServerMessage, ThreadItem, TokenUsage, TurnError } from './app-server.ts';
import { classifyRateLimits, classifyTurnError, getErrorStatus } from './errors.ts';
import { parseShellCall } from './guard.ts';

const HEARTBEAT: HostEvent = { type: 'heartbeat' };
const MESSAGE_END: HostEvent = { type: 'message-end' };
const APPROVED_TOOL = /\b(exec_command|apply_patch)\b/g;
/** A script with one of these can call a tool more often than it names it. */
const REPETITION = /\b(for|while|function)\b|=>/;
const STRING_LITERAL = /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/gs;
const BUILT_IN_SKILL = /\.codex[\\/]skills[\\/]\.system[\\/]([\w-]+)[\\/]SKILL\.md/g;

/** Returns how many approvals a call requests at most. Most models call tools from a script, with `exec`. */
export function countApprovals({ name = '', input = '' }: ResponseItem): number {
  const code = name === 'exec' ? input.replace(STRING_LITERAL, '') : name;
  const count = code.match(APPROVED_TOOL)?.length ?? 0;
  return count > 0 && REPETITION.test(code) ? Infinity : count;
}

/** Converts the messages of one turn of the app server to host events. */
export class EventTranslator {
  readonly usage: Usage = { cost_usd: 0, tokens: { input: 0, cache_write: 0, cache_read: 0, output: 0 } };
  readonly #request: ProcessRequest;
  #turn = 0;
  /** `awaiting-tools` lasts from the end of a response until its tool results are sent. */
  #state: 'idle' | 'streaming' | 'awaiting-tools' = 'idle';
  #hasStartedPrompt = false;
  #hasToolCall = false;
  #remainingApprovalCount = 0;

  constructor(request: ProcessRequest) {
    this.#request = request;
  }

  get isStreaming(): boolean {
    return this.#state === 'streaming';
  }

  translateMessage({ method, params }: ServerMessage): HostEvent[] {
    switch (method) {
      case 'rawResponseItem/completed':
        return this.#hasStartedPrompt ? this.#translateResponseItem(params.item) : [];
      case 'rawResponse/completed':
        return this.#completeResponse(params.usage);
      case 'item/started':
        return this.#translateItemStart(params.item);
      case 'item/completed':
        if (params.item.type === 'agentMessage') return [{ type: 'text', text: params.item.text ?? '' }];
        return typeof params.item.aggregatedOutput === 'string'
          ? [createToolResultEvent(params.item.aggregatedOutput)]
          : [];
      case 'item/agentMessage/delta':
        return [{ type: 'text-delta', text: params.delta }];
      case 'item/reasoning/textDelta':
      case 'item/reasoning/summaryTextDelta':
        return [HEARTBEAT];
      case 'item/commandExecution/requestApproval':
      case 'item/fileChange/requestApproval':
        this.#remainingApprovalCount -= 1;
        return this.#endMessageIfComplete();
      case 'account/rateLimits/updated':
        return classifyRateLimits(params.rateLimits);
      case 'model/rerouted':
        return [{ type: 'error', isRetryable: true, message: `the model changed to ${params.toModel}` }];
      case 'error':
        return this.#translateError(params.error, params.willRetry);
      case 'turn/completed':
        if (params.turn.status === 'completed' && this.#turn > 0)
          return [{ type: 'end', reason: 'completed', turn: this.#turn }];
        return classifyTurnError(params.turn.error ?? { message: 'the model returned no response' });
      default:
        return [];
    }
  }

  /** Codex falls back from a WebSocket to HTTP only after it has retried the connection. */
  #translateError(error: TurnError, willRetry: boolean): HostEvent[] {
    const isConnectionRetry = willRetry && this.#turn === 0 && getErrorStatus(error) === undefined;
    return isConnectionRetry ? [] : classifyTurnError(error);
  }

  #startMessage(): HostEvent[] {
    if (this.#state === 'streaming') return [];
    this.#state = 'streaming';
    this.#hasToolCall = false;
    this.#remainingApprovalCount = 0;
    return [{ type: 'message-start', turn: ++this.#turn, model: this.#request.resolvedModel ?? '' }];
  }

  /** Precedes the answer to the last approval, so that a run at its turn limit sends no further request. */
  #endMessageIfComplete(): HostEvent[] {
    return this.#state === 'awaiting-tools' && this.#remainingApprovalCount <= 0 ? [MESSAGE_END] : [];
  }

  #completeResponse(usage: TokenUsage | null): HostEvent[] {
    const { inputTokens = 0, cachedInputTokens = 0, cacheWriteInputTokens = 0, outputTokens = 0 } = usage ?? {};
    const { tokens } = this.usage;
    tokens.input += Math.max(0, inputTokens - cachedInputTokens - cacheWriteInputTokens);
    tokens.cache_read += cachedInputTokens;
    tokens.cache_write += cacheWriteInputTokens;
    tokens.output += outputTokens;
    if (this.#state !== 'streaming') return [];
    this.#state = 'awaiting-tools';
    return this.#endMessageIfComplete();
  }

  #translateResponseItem(item: ResponseItem): HostEvent[] {
    const { type = '', name = type } = item;
    if (type.endsWith('_output') && this.#state === 'awaiting-tools') {
      this.#state = 'idle';
      return [MESSAGE_END];
    }
    if (!type.endsWith('_call')) return [];
    const events = this.#startMessage();
    this.#hasToolCall = true;
    const approvalCount = countApprovals(item);
    this.#remainingApprovalCount += approvalCount;
    // A command or a patch is reported with its details once Codex has parsed it.
    return [...events, ...(approvalCount > 0 ? [HEARTBEAT] : createToolCallEvents(this.#request, { toolName: name }))];
  }

  #translateItemStart({ type, command = '', cwd, changes = [] }: ThreadItem): HostEvent[] {
    this.#hasStartedPrompt ||= type === 'userMessage';
    // A tool can send a message to the user, which is no response of the model.
    if (type === 'agentMessage' || type === 'reasoning')
      return this.#state === 'awaiting-tools' && this.#hasToolCall ? [] : this.#startMessage();
    if (type === 'fileChange') {
      const detail = changes.map(({ path }) => path).join(' ');
      return createToolCallEvents(this.#request, { toolName: 'apply_patch', access: 'write', detail });
    }
    if (type !== 'commandExecution') return [];
    const { script = command, isPowerShell } = parseShellCall(command) ?? {};
    // In PowerShell a backslash separates path segments, and escapes nothing.
    const call = {
      toolName: 'exec_command',
      command: isPowerShell ? script.replaceAll('\\', '/') : script,
      directory: cwd,
    };
    return [
      ...createToolCallEvents(this.#request, call),
      ...script
        .matchAll(BUILT_IN_SKILL)
        .map(([, skillName = '']): HostEvent => ({ type: 'skill-activation', skillName })),
    ];
  }
}
