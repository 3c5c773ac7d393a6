import type { Usage } from '../../formats/evaluation.ts';
import type { HostEvent } from '../../runner/host.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { createToolCallEvents, createToolResultEvent } from '../shared/tool-events.ts';
import { classifyError, classifyRetry, createRetryableError } from './errors.ts';
import type { Part, PluginMessage, RequestHook, StepFinishPart, ToolInput, ToolPart } from './protocol.ts';
import { describeToolCall, getToolAccess } from './tools.ts';

/** OpenCode's ten tool definitions, which no hook receives. */
const TOOL_DEFINITIONS_LENGTH = 21_000;
const CHARACTERS_PER_TOKEN = 4;
const SHORT_RESPONSE_TOKENS = 100;
/** Any other reason means that the stream was incomplete or filtered. */
const COMPLETE_REASONS = ['stop', 'tool-calls', 'length'];

/** Estimates the tokens and the cost of a request from its length, without the prompt cache. */
export function estimateRequestUsage({ model, systemPrompt }: RequestHook, prompt: string): Usage {
  const input = Math.ceil((systemPrompt.length + TOOL_DEFINITIONS_LENGTH + prompt.length) / CHARACTERS_PER_TOKEN);
  return {
    cost_usd: (input * model.cost.input + SHORT_RESPONSE_TOKENS * model.cost.output) / 1e6,
    tokens: { input, cache_write: 0, cache_read: 0, output: 0 },
  };
}

/** Converts the messages of one session to host events. */
export class EventTranslator {
  readonly usage: Usage = { cost_usd: 0, tokens: { input: 0, cache_write: 0, cache_read: 0, output: 0 } };
  /** Whether a response has begun and has not reported its usage. */
  isResponding = false;
  readonly #request: ProcessRequest;
  readonly #textPartIds = new Set<string>();
  /** The calls of the current message. OpenCode reports a call several times, and some providers reuse its id later. */
  readonly #callIds = new Set<string>();
  #turn = 0;
  #statusCode: number | undefined;

  constructor(request: ProcessRequest) {
    this.#request = request;
  }

  get hasToolCall(): boolean {
    return this.#callIds.size > 0;
  }

  translateMessage(message: PluginMessage): HostEvent[] {
    switch (message.type) {
      case 'request':
        this.#turn++;
        this.#callIds.clear();
        return [];
      case 'tool':
        return this.#translateCall(message.callID, message.tool, message.input);
      case 'message.part.updated':
        return this.#translatePart(message.part);
      case 'message.part.delta':
        return [
          this.#textPartIds.has(message.partID) ? { type: 'text-delta', text: message.delta } : { type: 'heartbeat' },
        ];
      case 'http-error':
        this.#statusCode = message.statusCode;
        return [];
      case 'session.error':
        return classifyError(message.error);
      case 'session.status':
        if (message.status.type === 'retry') return classifyRetry(message.status, this.#statusCode);
        return message.status.type === 'idle' ? [createRetryableError('OpenCode ended the session prematurely')] : [];
      default:
        return [];
    }
  }

  /** The hook of a tool call can precede the events of its response. */
  #startMessage(): HostEvent[] {
    if (this.isResponding) return [];
    this.isResponding = true;
    return [{ type: 'message-start', turn: this.#turn, model: this.#request.resolvedModel ?? '' }];
  }

  #translatePart(part: Part): HostEvent[] {
    switch (part.type) {
      case 'step-start':
        return this.#startMessage();
      case 'text':
        // The text of the prompt has no `time`.
        if (!part.time) return [];
        this.#textPartIds.add(part.id);
        return part.time.end ? [{ type: 'text', text: part.text }] : [];
      case 'tool':
        return this.#translateToolPart(part);
      case 'step-finish':
        return this.#finishMessage(part);
      default:
        return [];
    }
  }

  #translateToolPart({ callID, tool, state }: ToolPart): HostEvent[] {
    if (state.status === 'pending') return [{ type: 'tool-start', toolName: tool, access: getToolAccess(tool) }];
    const callEvents = this.#translateCall(callID, tool, state.input);
    if (state.status === 'running') return callEvents;
    return [...callEvents, createToolResultEvent(state.output ?? state.error ?? '')];
  }

  #translateCall(callId: string, toolName: string, input: ToolInput): HostEvent[] {
    if (this.#callIds.has(callId)) return [];
    this.#callIds.add(callId);
    const call = describeToolCall(toolName, input, this.#request.workspace.directory);
    return [...this.#startMessage(), ...createToolCallEvents(this.#request, call)];
  }

  #finishMessage({ reason, cost, tokens }: StepFinishPart): HostEvent[] {
    this.isResponding = false;
    this.addUsage({
      cost_usd: cost,
      tokens: {
        input: tokens.input,
        cache_write: tokens.cache.write,
        cache_read: tokens.cache.read,
        output: tokens.output + tokens.reasoning,
      },
    });
    if (!COMPLETE_REASONS.includes(reason))
      return [createRetryableError(`the response ended prematurely (finish reason "${reason}")`)];
    return this.hasToolCall
      ? [{ type: 'message-end' }]
      : [{ type: 'message-end' }, { type: 'end', reason: 'completed', turn: this.#turn }];
  }

  addUsage({ cost_usd, tokens }: Usage): void {
    this.usage.cost_usd += cost_usd;
    for (const key of ['input', 'cache_write', 'cache_read', 'output'] as const) this.usage.tokens[key] += tokens[key];
  }
}
