import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';

export type ResponseBlock = { text: string } | { thinking: string } | { tool: string; input: Record<string, unknown> };
export type ApiEvent = { type: string } & Record<string, unknown>;

/** Creates the Messages API stream of one response, with each block in chunks of `chunkLength` characters. */
export function* createResponseEvents(
  model: string,
  blocks: ResponseBlock[],
  usage: object = {},
  chunkLength = 200,
): Generator<ApiEvent> {
  const createId = () => randomUUID().replaceAll('-', '');
  yield {
    type: 'message_start',
    message: {
      id: `msg_${createId()}`,
      type: 'message',
      role: 'assistant',
      model,
      content: [],
      stop_reason: null,
      usage: { input_tokens: 0, output_tokens: 0, ...usage },
    },
  };
  for (const [index, block] of blocks.entries()) {
    const [content_block, type, key, content] =
      'tool' in block
        ? [
            { type: 'tool_use', id: `toolu_${createId()}`, name: block.tool, input: {} },
            'input_json_delta',
            'partial_json',
            JSON.stringify(block.input),
          ]
        : 'text' in block
          ? [{ type: 'text', text: '' }, 'text_delta', 'text', block.text]
          : [{ type: 'thinking', thinking: '', signature: 'simulated' }, 'thinking_delta', 'thinking', block.thinking];
    yield { type: 'content_block_start', index, content_block };
    for (let offset = 0; offset < content.length; offset += chunkLength) {
      yield { type: 'content_block_delta', index, delta: { type, [key]: content.slice(offset, offset + chunkLength) } };
    }
    yield { type: 'content_block_stop', index };
  }
  const stop_reason = blocks.some((block) => 'tool' in block) ? 'tool_use' : 'end_turn';
  yield { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 0, ...usage } };
  yield { type: 'message_stop' };
}

export function sendEvent(response: ServerResponse, event: ApiEvent): void {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

export function sendResponse(response: ServerResponse, model: string, blocks: ResponseBlock[], usage?: object): void {
  for (const event of createResponseEvents(model, blocks, usage)) sendEvent(response, event);
  response.end();
}
