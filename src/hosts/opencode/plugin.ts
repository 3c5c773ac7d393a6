// This module runs inside OpenCode, as its only external plugin. It writes events and hooks to stdout in the order in
// which they occur, and reads the responses to hooks from stdin. OpenCode treats every export as a plugin.
import { createInterface } from 'node:readline';
import type { Hook, HookResponse, Model, ToolInput } from './protocol.ts';

interface StoredMessage {
  info: { id: string; sessionID: string; role: string };
  parts: object[];
}

const FORWARDED_EVENT = /^(message\.part\.(updated|delta)|session\.(status|error)|permission\.asked)$/;

const pendingHooks = new Map<number, (response: HookResponse) => void>();
let hookCount = 0;

createInterface(process.stdin)
  .on('line', (line) => {
    const { hookId, ...response } = JSON.parse(line);
    pendingHooks.get(hookId)?.(response);
    pendingHooks.delete(hookId);
  })
  // If the executable is a wrapper script, only the wrapper receives a signal.
  .on('close', () => process.exit());

function sendMessage(message: object): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

// The event that announces a retry has no status code. OpenCode sends the session's id in a header.
const originalFetch = globalThis.fetch;
globalThis.fetch = Object.assign(async (input: Request | URL | string, init?: RequestInit) => {
  const response = await originalFetch(input, init);
  if (response.ok) return response;
  const sessionID = [...new Headers(init?.headers).values()].find((value) => value.startsWith('ses_'));
  sendMessage({ type: 'http-error', statusCode: response.status, sessionID });
  return response;
}, originalFetch);

async function callHook(hook: Hook, sessionID?: string): Promise<HookResponse> {
  const { promise, resolve } = Promise.withResolvers<HookResponse>();
  pendingHooks.set(++hookCount, resolve);
  sendMessage({ ...hook, sessionID, hookId: hookCount });
  const response = await promise;
  if (response.denial !== undefined) throw new Error(response.denial);
  return response;
}

export async function createHooks({ directory }: { directory: string }) {
  const systemPrompts = new Map<string, string>();
  return {
    async config(config: object) {
      Object.assign(config, (await callHook({ type: 'config', directory })).config);
    },
    async event({ event }: { event: { type: string; properties: object } }) {
      if (FORWARDED_EVENT.test(event.type)) sendMessage({ ...event.properties, type: event.type });
    },
    async 'experimental.chat.messages.transform'(_input: object, { messages }: { messages: StoredMessage[] }) {
      const info = messages[0]?.info;
      const { priorMessages = [] } = await callHook({ type: 'history' }, info?.sessionID);
      const storedMessages = priorMessages.map(({ role, content }, index) => ({
        info: { ...info, id: `msg_prior${index}`, role },
        parts: [{ type: 'text', text: content }],
      }));
      messages.unshift(...(storedMessages as StoredMessage[]));
    },
    async 'experimental.chat.system.transform'({ sessionID }: { sessionID: string }, { system }: { system: string[] }) {
      systemPrompts.set(sessionID, system.join('\n'));
    },
    async 'chat.headers'(
      { sessionID, model, message }: { sessionID: string; model: Model; message: { model: { variant?: string } } },
      output: { headers: object },
    ) {
      const systemPrompt = systemPrompts.get(sessionID) ?? '';
      systemPrompts.delete(sessionID);
      const { headers } = await callHook(
        { type: 'request', model, systemPrompt, variant: message.model.variant },
        sessionID,
      );
      Object.assign(output.headers, headers);
    },
    async 'tool.execute.before'(
      { sessionID, tool, callID }: { sessionID: string; tool: string; callID: string },
      { args }: { args: ToolInput },
    ) {
      await callHook({ type: 'tool', tool, callID, input: args }, sessionID);
    },
  };
}
