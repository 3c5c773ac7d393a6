import { setTimeout as sleep } from 'node:timers/promises';
import { createResponseEvents, sendEvent } from '../../src/hosts/claude-code/mock-api/response-stream.ts';
import { startMockApiServer } from '../../src/hosts/claude-code/mock-api/server.ts';
import { getPriorMessages, getPrompt, getResponses, getTexts } from '../../src/hosts/claude-code/protocol.ts';

export const replyWithText = (text) => ({ text });
export const callTool = (tool, input = {}) => ({ tool, input });
export const callSkill = (name) => callTool('Skill', { skill: name });
export const callBash = (command) => callTool('Bash', { command });
export const listFiles = () => callTool('Bash', { command: 'ls', description: 'List files' });
export const replyWithStructuredOutput = (value) => callTool('StructuredOutput', value);

/** Creates a script from `{ query: [reply at turn 1, reply at turn 2, …] }`. A reply can be a script. */
export const respondByTurn = (repliesByQuery) => (context) => {
  const reply = repliesByQuery[context.query]?.[context.turn - 1] ?? replyWithText('Done.');
  return typeof reply === 'function' ? reply(context) : reply;
};

/** Returns the argument of a script. `turn` starts at 1 after the query. */
export function describeRequest(request) {
  const texts = request.messages.flatMap((message) => getTexts(message.content));
  return {
    request,
    query: getPrompt(request),
    priorMessages: getPriorMessages(request),
    turn: getResponses(request).length + 1,
    listing: texts.find((text) => text.includes('The following skills are available')) ?? '',
  };
}

/** Returns the first schema key of a structured-output request, such as `descriptions`. Undefined for a trigger run. */
export function getSchemaKey({ request }) {
  const schema = request.tools?.find(({ name }) => name === 'StructuredOutput')?.input_schema;
  return schema && Object.keys(schema.properties)[0];
}

/** Returns the text after `- name: ` in the listing of a request. */
export function getListedText({ listing }, name) {
  const prefix = `- ${name}: `;
  const entry = listing.split('\n').find((line) => line.startsWith(prefix));
  return entry?.slice(prefix.length) ?? '';
}

/** Returns the workspace directory that the system prompt of a request names. */
export function getWorkspaceDirectory({ request }) {
  return /Primary working directory: (.+?)\\n/.exec(JSON.stringify(request))[1];
}

/** Returns the tool results of a request as text, in the order of their calls. */
export function getToolResults({ request }) {
  const blocks = request.messages.flatMap(({ content }) => content);
  return blocks
    .filter(({ type }) => type === 'tool_use')
    .map(({ id }) => blocks.find(({ tool_use_id }) => tool_use_id === id).content)
    .map((content) => (typeof content === 'string' ? content : JSON.stringify(content)));
}

const STREAM_FAULTS = {
  reset: (response) => response.destroy(),
  close: (response) => response.end(),
  stall: () => {},
  overloaded(response) {
    sendEvent(response, { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } });
    response.end();
  },
};

function sendCompleteMessage(response, events, blocks) {
  const content = events
    .filter((event) => event.type === 'content_block_start')
    .map(({ content_block }, index) => ({
      ...content_block,
      ...('tool' in blocks[index] ? { input: blocks[index].input } : blocks[index]),
    }));
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ ...events[0].message, content, ...events.at(-2).delta }));
}

async function sendReply(request, response, reply) {
  if (reply.hang) return;
  for (const [name, value] of Object.entries(reply.headers ?? {})) response.setHeader(name, value);
  if (reply.status) {
    const error = { type: reply.type ?? 'api_error', message: reply.message ?? 'Scripted failure' };
    response.writeHead(reply.status, { 'content-type': 'application/json' });
    return response.end(JSON.stringify({ type: 'error', error }));
  }
  const { blocks = [reply].flat(), model = request.model, failAfter, fault = 'reset', delayMs } = reply;
  const events = [...createResponseEvents(model, blocks, { input_tokens: 1000, output_tokens: 10 })];
  if (!request.stream && failAfter === undefined) return sendCompleteMessage(response, events, blocks);
  for (const event of events.slice(0, failAfter)) {
    sendEvent(response, event);
    if (delayMs) await sleep(delayMs);
  }
  if (failAfter === undefined) return response.end();
  // The delay lets the client read the events before the connection fails.
  await sleep(50);
  STREAM_FAULTS[fault](response);
}

/**
 * Starts a model on a loopback port. `script` receives `{ query, priorMessages, turn, listing, request, headers }`, which is also
 * appended to `requests`. It returns, or resolves to, one of:
 *
 * - a block, such as `callSkill('pdf')`, or an array of blocks;
 * - `{ blocks, model?, headers?, delayMs?, failAfter?, fault? }`, where `delayMs` follows each stream event, `failAfter`
 *   is a number of stream events and `fault` is a key of `STREAM_FAULTS`;
 * - `{ status, type?, message?, headers? }` for an API error;
 * - `{ hang: true }` for no response.
 */
export async function startModel(script) {
  const requests = [];
  const scriptErrors = [];
  const server = await startMockApiServer(async (request, response) => {
    const context = { ...describeRequest(request), headers: response.req.headers };
    requests.push(context);
    const reply = await Promise.try(script, context).catch((error) => {
      scriptErrors.push(error);
      throw error;
    });
    await sendReply(request, response, reply);
  });
  return { ...server, requests, scriptErrors };
}
