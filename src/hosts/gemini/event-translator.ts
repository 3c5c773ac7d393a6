import { resolve } from 'node:path';
import type { HostEvent } from '../../runner/host.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { createToolCallEvents, createToolResultEvent, type ToolCall } from '../shared/tool-events.ts';
import type { HookInput, Statistics, StreamEvent, ToolInput } from './stream.ts';
import { SEARCH_TOOLS, SHELL_TOOL, SKILL_TOOL } from './stream.ts';

const WRITE_TOOLS = ['write_file', 'replace'];
const HOOKS_DISABLED: HostEvent = {
  type: 'error',
  isRetryable: false,
  message:
    'Gemini CLI did not run the hook that controls a run. Check that its system settings do not set hooksConfig.enabled to false.',
};

const getText = (value: unknown) => (typeof value === 'string' ? value : undefined);

function describeToolCall(toolName: string, input: ToolInput, workspaceDirectory: string): ToolCall {
  if (toolName === SKILL_TOOL) return { toolName, skillName: getText(input.name) };
  if (toolName === 'read_file') return { toolName, readPath: getText(input.file_path) };
  if (toolName === SHELL_TOOL) {
    const directory = resolve(workspaceDirectory, getText(input.dir_path) ?? '.');
    return { toolName, command: getText(input.command), directory };
  }
  const detail = getText(input.file_path ?? input.pattern ?? input.dir_path ?? input.query ?? input.agent_name);
  return { toolName, access: WRITE_TOOLS.includes(toolName) ? 'write' : 'other', detail };
}

/** Thinking is billed as output, and is counted only in `total_tokens`. */
export function createUsageEvent(stats: Statistics): HostEvent {
  const output = Math.max(stats.output_tokens, stats.total_tokens - stats.input_tokens);
  const tokens = { input: stats.input, cache_write: 0, cache_read: stats.cached, output };
  return { type: 'usage', usage: { cost_usd: 0, tokens } };
}

/** Converts the stream and the hook inputs of one process to host events. Only the hooks delimit its messages. */
export class EventTranslator {
  readonly #request: ProcessRequest;
  readonly #toolNames = new Map<string, string>();
  #turn = 0;
  #text = '';
  /** Until a tool is scheduled, another request is a retry of the same turn. */
  #isMessageComplete = true;

  constructor(request: ProcessRequest) {
    this.#request = request;
  }

  translateHookInput(input: HookInput): HostEvent[] {
    switch (input.hook_event_name) {
      case 'BeforeModel':
        if (this.#isMessageComplete) this.#turn += 1;
        this.#isMessageComplete = false;
        this.#text = '';
        return [{ type: 'message-start', turn: this.#turn, model: input.llm_request.model }];
      case 'BeforeTool':
        return this.#endMessage();
      case 'AfterTool':
        return [createToolResultEvent(String(input.tool_response.llmContent))];
    }
  }

  translateEvent(event: StreamEvent): HostEvent[] {
    switch (event.type) {
      case 'message':
        if (event.role === 'user') return [];
        if (this.#turn === 0) return [HOOKS_DISABLED];
        this.#text += event.content;
        return [{ type: 'text-delta', text: event.content }];
      case 'tool_use': {
        if (this.#turn === 0) return [HOOKS_DISABLED];
        const { tool_id, tool_name, parameters = {} } = event;
        this.#toolNames.set(tool_id, tool_name);
        const toolCall = describeToolCall(tool_name, parameters, this.#request.workspace.directory);
        return [...this.#endText(), ...createToolCallEvents(this.#request, toolCall)];
      }
      case 'tool_result': {
        // A call with invalid parameters reaches no hook.
        const events = this.#endMessage();
        const toolName = this.#toolNames.get(event.tool_id) ?? '';
        if (event.error) return [...events, createToolResultEvent(event.error.message)];
        if (toolName === SHELL_TOOL) return [...events, createToolResultEvent(event.output ?? '')];
        if (SEARCH_TOOLS.includes(toolName)) return events;
        // The stream omits the content of a file.
        return [...events, { type: 'tool-result', text: event.output ?? '', status: 'ok' }];
      }
      case 'error':
        return event.severity === 'error' ? [{ type: 'error', isRetryable: true, message: event.message }] : [];
      case 'result':
        if (this.#turn === 0) return [{ type: 'error', isRetryable: true, message: 'the model returned no response' }];
        return [...this.#endMessage(), { type: 'end', reason: 'completed', turn: this.#turn }];
      default:
        return [];
    }
  }

  #endText(): HostEvent[] {
    const text = this.#text;
    this.#text = '';
    return text ? [{ type: 'text', text }] : [];
  }

  #endMessage(): HostEvent[] {
    if (this.#isMessageComplete) return [];
    this.#isMessageComplete = true;
    return [...this.#endText(), { type: 'message-end' }];
  }
}
