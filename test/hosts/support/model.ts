import { setTimeout as sleep } from 'node:timers/promises';
import { startLoopbackServer } from '../../../src/hosts/shared/loopback-server.ts';
import { sendEvents } from '../../../src/hosts/shared/wire-protocol.ts';

export const TOKENS = { input: 1000, output: 10 };

export const replyWithText = (text) => ({ type: 'respond', text });
export const activateSkill = (skillName) => ({ type: 'activate-skill', skillName });
export const listFiles = () => ({ type: 'list-files' });
export const runShell = (command) => ({ type: 'run-shell', command });
export const readFile = (path) => ({ type: 'read-file', path });
export const writeFile = (path, content = 'text') => ({ type: 'write-file', path, content });
export const callTool = (toolName, input = {}) => ({ type: 'call-tool', toolName, input });

/** Creates a script from `{ prompt: [reply at turn 1, reply at turn 2, …] }`. A reply can be a script. */
export const respondByTurn = (repliesByPrompt) => (request) => {
  const reply = repliesByPrompt[request.prompt.trim()]?.[request.turn - 1] ?? replyWithText('Done.');
  return typeof reply === 'function' ? reply(request) : reply;
};

async function sendReply(protocol, request, response, reply) {
  if (reply.hang) return;
  if (reply.status) {
    const { status, message = 'Scripted failure', headers, body = { error: { message, code: status } } } = reply;
    return response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  }
  const events = protocol.createEvents(reply.actions ?? [reply].flat(), request, TOKENS);
  if (reply.cutAfter === undefined) return sendEvents(response, events);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(events.slice(0, reply.cutAfter).join(''));
  // The delay lets the client read the events before the connection fails.
  await sleep(50);
  response.destroy();
}

/**
 * Starts a model that speaks `protocol` on a loopback port. `script` receives a `ModelRequest` with its `headers`, which
 * is also appended to `requests`. It returns, or resolves to, one of:
 *
 * - a `ModelAction`, such as `activateSkill('pdf')`, or an array of them;
 * - `{ actions, cutAfter }`, which resets the connection after that number of events;
 * - `{ status, message?, headers?, body? }` for an API error;
 * - `{ hang: true }` for no response.
 */
export async function startScriptedModel(protocol, script) {
  const requests = [];
  const scriptErrors = [];
  const server = await startLoopbackServer(protocol.modelPath, async (body, response) => {
    try {
      const request = { ...protocol.parseRequest(body, response.req.url), headers: response.req.headers };
      requests.push(request);
      await sendReply(protocol, request, response, await script(request));
    } catch (error) {
      scriptErrors.push(error);
      response.writeHead(400).end();
    }
  });
  return { ...server, requests, scriptErrors };
}
