import { resolve } from 'node:path';
import type { HostEvent, ToolAccess } from '../../runner/host.ts';
import { ShellReadTracker } from '../shared/shell-reads.ts';
import { getStatusEvents } from './errors.ts';
import type { ClaudeEvent, ContentBlock, StreamEvent } from './protocol.ts';
import { getTexts } from './protocol.ts';
import { getCalledSkillName, getToolDetail, WRITE_TOOLS } from './tools.ts';

export interface TranslatorOptions {
  workspaceDirectory: string;
  /** The listed name of a skill, by each name that a Skill call can use. */
  skillByName?: ReadonlyMap<string, string>;
  /** The listed name of a skill, by the absolute path of its entry. */
  skillByFile?: ReadonlyMap<string, string>;
}

const FILE_NOT_FOUND = /^File does not exist|No such file or directory$/m;
const EMPTY_RESULT = /^(No files found|\(Bash completed with no output\))/;
const HEARTBEAT: HostEvent = { type: 'heartbeat' };
const MESSAGE_END: HostEvent = { type: 'message-end' };
const INCOMPLETE_STREAM: HostEvent = {
  type: 'error',
  isRetryable: true,
  message: 'the response stream ended prematurely',
};

const getToolAccess = (toolName: string): ToolAccess => (WRITE_TOOLS.includes(toolName) ? 'write' : 'other');

function translateToolResults(content: string | ContentBlock[]): HostEvent[] {
  return (typeof content === 'string' ? [] : content)
    .filter(({ type }) => type === 'tool_result')
    .map((block) => {
      const text = getTexts(block.content).join('\n');
      const status = FILE_NOT_FOUND.test(text) ? 'file-not-found' : EMPTY_RESULT.test(text) ? 'empty' : 'ok';
      return { type: 'tool-result', text, status };
    });
}

/** Converts the stream-json events of one Claude Code process to host events. */
export class EventTranslator {
  readonly #options: TranslatorOptions;
  readonly #shellReads: ShellReadTracker;
  /** A message counts as a turn from its first complete block, because the CLI retries one that fails before that. */
  #turnCount = 0;
  #message = { id: '', hasBlock: false, isComplete: true };

  constructor(options: TranslatorOptions) {
    this.#options = options;
    this.#shellReads = new ShellReadTracker(options.workspaceDirectory);
  }

  translateEvent(event: ClaudeEvent): HostEvent[] {
    const statusEvents = getStatusEvents(event);
    return statusEvents.some(({ type }) => type === 'error')
      ? statusEvents
      : [...statusEvents, ...this.#translateContent(event)];
  }

  #translateContent(event: ClaudeEvent): HostEvent[] {
    switch (event.type) {
      case 'stream_event':
        return [this.#translateStreamEvent(event.event)];
      case 'assistant': {
        const { id, model, content } = event.message;
        // After a failed stream, the CLI retries without streaming, and the message arrives complete.
        const startEvents = id === this.#message.id ? [] : [this.#startMessage(id, model, true)];
        if (!this.#message.hasBlock) this.#turnCount += 1;
        this.#message.hasBlock = true;
        return [...startEvents, ...content.flatMap((block) => this.#translateBlock(block))];
      }
      case 'control_request':
        // A message that was not streamed has no `message_delta`. The CLI sends this after its last tool call.
        return event.request.input?.hook_event_name === 'PostToolBatch' && this.#message.isComplete
          ? [MESSAGE_END]
          : [];
      case 'user':
        return translateToolResults(event.message.content);
      case 'result':
        if (this.#turnCount === 0)
          return [{ type: 'error', isRetryable: true, message: 'the model returned no response' }];
        if (!this.#message.isComplete) return [INCOMPLETE_STREAM];
        return [
          { type: 'end', reason: event.subtype === 'success' ? 'completed' : 'max-turns', turn: this.#turnCount },
        ];
      default:
        return [];
    }
  }

  #startMessage(id: string, model: string, isComplete: boolean): HostEvent {
    this.#message = { id, hasBlock: false, isComplete };
    return { type: 'message-start', turn: this.#turnCount + 1, model };
  }

  #translateStreamEvent({ type, message, content_block, delta }: StreamEvent): HostEvent {
    if (type === 'message_start' && message) return this.#startMessage(message.id, message.model, false);
    if (type === 'message_delta') {
      this.#message.isComplete = Boolean(delta?.stop_reason);
      if (this.#message.isComplete && this.#message.hasBlock) return MESSAGE_END;
    }
    if (type === 'message_stop' && this.#message.hasBlock && !this.#message.isComplete) return INCOMPLETE_STREAM;
    if (type === 'content_block_start' && content_block?.name)
      return { type: 'tool-start', toolName: content_block.name, access: getToolAccess(content_block.name) };
    return delta?.text ? { type: 'text-delta', text: delta.text } : HEARTBEAT;
  }

  #findReadPaths(toolName: string, detail: string): string[] {
    if (toolName === 'Read') return [resolve(this.#options.workspaceDirectory, detail)];
    if (toolName === 'Bash') return this.#shellReads.findReadPaths(detail);
    // In PowerShell a backslash separates path segments, and escapes nothing.
    return toolName === 'PowerShell' ? this.#shellReads.findReadPaths(detail.replaceAll('\\', '/')) : [];
  }

  #translateBlock(block: ContentBlock): HostEvent[] {
    if (block.type !== 'tool_use') return [block.text === undefined ? HEARTBEAT : { type: 'text', text: block.text }];
    const { workspaceDirectory, skillByName, skillByFile } = this.#options;
    const { name: toolName = '', input } = block;
    const detail = getToolDetail(block);
    const events: HostEvent[] = [
      {
        type: 'tool-call',
        toolName,
        access: getToolAccess(toolName),
        detail: detail.replaceAll(workspaceDirectory, '.'),
      },
    ];
    const calledName = getCalledSkillName(block);
    if (calledName) events.push({ type: 'skill-activation', skillName: skillByName?.get(calledName) ?? calledName });
    for (const path of this.#findReadPaths(toolName, detail)) {
      const skillName = skillByFile?.get(path);
      if (skillName) events.push({ type: 'skill-activation', skillName, path });
    }
    if (toolName === 'StructuredOutput') events.push({ type: 'structured-output', value: input });
    return events;
  }
}
