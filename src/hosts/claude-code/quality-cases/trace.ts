import { existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import type { Usage } from '../../../formats/evaluation.ts';
import type { CaseRun } from '../../../formats/release.ts';
import type { FileTree } from '../../../util/file-tree.ts';
import { decodeText } from '../../../util/file-tree.ts';
import type { ClaudeEvent, ContentBlock } from '../protocol.ts';
import { getResultUsage, SYNTHETIC_MODEL } from '../protocol.ts';

interface TracedToolCall {
  turn: number;
  name: string;
  input: Record<string, unknown>;
  isError: boolean;
}

/** A summary of the events that `claude plugin eval` recorded for one run. */
export interface Trace {
  availableTools: string[];
  toolCalls: TracedToolCall[];
  reply: string;
  model?: string;
  tokens: Usage['tokens'];
}

function readTraceEvents(file: string): ClaudeEvent[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines.flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      // The last line is empty, or partially written if the run was terminated.
      return [];
    }
  });
}

export function readTrace(file: string): Trace {
  const events = readTraceEvents(file);
  const initEvent = events.find((event) => event.type === 'system' && event.subtype === 'init') as { tools?: string[] };
  const resultEvent = events.findLast((event) => event.type === 'result');
  const messages = events.flatMap((event) => (event.type === 'assistant' ? [event.message] : []));
  const messageIds = [...new Set(messages.map(({ id }) => id))];
  const toolResults = events.flatMap((event): ContentBlock[] =>
    event.type === 'user' && Array.isArray(event.message.content) ? event.message.content : [],
  );
  return {
    // The event lists the Agent tool under its former name.
    availableTools: (initEvent?.tools ?? []).flatMap((name) => (name === 'Task' ? [name, 'Agent'] : name)),
    toolCalls: messages.flatMap((message) =>
      message.content
        .filter(({ type }) => type === 'tool_use')
        .map(({ id, name = '', input = {} }) => ({
          turn: messageIds.indexOf(message.id) + 1,
          name,
          input,
          isError: toolResults.some(({ tool_use_id, is_error }) => tool_use_id === id && is_error),
        })),
    ),
    reply: resultEvent?.result ?? '',
    model: messages.find(({ model }) => model !== SYNTHETIC_MODEL)?.model,
    tokens: getResultUsage(resultEvent).tokens,
  };
}

/** A mock accepts any input, so the input is validated here against the schema in the mock's `_tools.json`. */
function hasValidInput({ name, input }: TracedToolCall, files: FileTree): boolean {
  const [, serverName = '', toolName] = name.split('__');
  const toolListPath = files.keys().find((path) => {
    const mockName = /\/mocks\/([^/]+)\/_tools\.json$/.exec(path)?.[1];
    return mockName && (serverName === mockName || serverName.endsWith(`_${mockName}`));
  });
  try {
    const { tools } = JSON.parse(decodeText(files.get(toolListPath ?? '')));
    const { inputSchema } = tools.find((tool: { name: string }) => tool.name === toolName);
    return z.fromJSONSchema(inputSchema).safeParse(input).success;
  } catch {
    // The tool has no usable schema.
    return true;
  }
}

/** Counts the calls of MCP tools. `injectedErrorCount` is the number of errors that mocks returned by design. */
export function countToolCalls(
  { toolCalls }: Trace,
  injectedErrorCount: number,
  files: FileTree,
): Pick<CaseRun, 'tool_calls' | 'tool_errors'> {
  const mcpCalls = toolCalls.filter(({ name }) => name.startsWith('mcp__'));
  const validCalls = mcpCalls.filter((call) => hasValidInput(call, files));
  const invalidCount = mcpCalls.length - validCalls.length;
  const errorCount = validCalls.filter(({ isError }) => isError).length;
  return { tool_calls: mcpCalls.length, tool_errors: invalidCount + Math.max(0, errorCount - injectedErrorCount) };
}
