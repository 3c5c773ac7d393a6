import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { HookInput } from './stream.ts';

/** The CLI passes a variable with this prefix to hooks even when it removes all others, as it does in GitHub Actions. */
const ADDRESS_VARIABLE = 'GEMINI_CLI_SKILL_TRIGGER_HOOK';
export const STOP_RESPONSE = { continue: false };

/** The hook command. It forwards its input to the server, and stops the run if it gets no response. */
export const HOOK_SCRIPT = `const [port, token] = process.env.${ADDRESS_VARIABLE}.split(':');
let response = '';
const socket = require('node:net').connect(Number(port), '127.0.0.1').setEncoding('utf8');
socket.on('data', (text) => (response += text)).on('error', () => {});
socket.on('close', () => console.log(response || '${JSON.stringify(STOP_RESPONSE)}'));
socket.end(token + require('node:fs').readFileSync(0, 'utf8'));
`;

export interface HookCall {
  input: HookInput;
  sendResponse(response: object): void;
}

export interface HookServer extends Disposable {
  /** The variables that connect the hooks of a process to this server. */
  env: Record<string, string>;
}

/** Listens on a loopback port for the hooks of one process. Disposal makes each waiting hook stop the run. */
export async function startHookServer(handleCall: (call: HookCall) => void): Promise<HookServer> {
  const token = randomUUID();
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket);
    let text = '';
    socket.setEncoding('utf8').on('error', () => socket.destroy());
    socket.on('data', (chunk) => (text += chunk));
    socket.on('end', () => {
      try {
        if (!text.startsWith(token)) throw new Error('The hook token is invalid.');
        const input = JSON.parse(text.slice(token.length));
        handleCall({ input, sendResponse: (response) => socket.end(JSON.stringify(response)) });
      } catch {
        socket.destroy();
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    env: { [ADDRESS_VARIABLE]: `${(server.address() as AddressInfo).port}:${token}` },
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
