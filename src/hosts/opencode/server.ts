import { randomUUID } from 'node:crypto';
import { EventEmitter, on, once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { UserError } from '../../util/errors.ts';
import { type JsonLineLaunch, type JsonLineProcess, spawnJsonLineProcess } from '../shared/json-line-process.ts';
import type { HookResponse, PluginMessage } from './protocol.ts';

export type ServerLaunch = Omit<JsonLineLaunch, 'args'>;

/** A working directory, with the configuration that applies only to it. */
export interface Project {
  directory: string;
  config: object;
}

/** One conversation. Disposal aborts it. */
export interface Session extends AsyncDisposable {
  readonly id: string;
  readonly version: string;
  /** Ends when the session is disposed of or the server exits. */
  readonly messages: AsyncIterable<[PluginMessage]>;
  sendRequest(path: string, body: object): Promise<unknown>;
  respondToHook(hookId: number, response: HookResponse): void;
}

const REQUEST_TIMEOUT_MS = 60_000;
const HEALTH_TIMEOUT_MS = 1000;
const HEALTH_INTERVAL_MS = 50;
export const RUN_ENDED: HookResponse = { denial: 'The run has ended.' };

/** Given port 0, OpenCode would take its default port, where the user's own clients look for it. */
async function findFreePort(): Promise<number> {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/**
 * An `opencode serve` process with the plugin. Its start needs far more CPU and memory than a run, so runs are sessions
 * of one process. Requests need a password that only this process knows.
 */
export class Server implements AsyncDisposable {
  /** Every directory that has had a session. */
  readonly projects = new Map<string, Project>();
  createdSessionCount = 0;
  hasExited = false;
  readonly #guardedDirectories = new Set<string>();
  /** Emits each message under the id of its session. */
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  readonly #password = randomUUID();
  readonly #headers = {
    authorization: `Basic ${btoa(`opencode:${this.#password}`)}`,
    'content-type': 'application/json',
  };
  readonly #url: Promise<string>;
  #child: JsonLineProcess<PluginMessage> | undefined;

  constructor(launch: ServerLaunch) {
    this.#url = this.#startProcess(launch);
  }

  async #startProcess(launch: ServerLaunch): Promise<string> {
    const port = await findFreePort();
    const child = spawnJsonLineProcess<PluginMessage>('opencode', {
      ...launch,
      args: ['serve', '--hostname', '127.0.0.1', '--port', String(port)],
      env: { ...launch.env, OPENCODE_SERVER_PASSWORD: this.#password },
    });
    this.#child = child;
    void this.#dispatchMessages(child);
    const url = `http://127.0.0.1:${port}`;
    using _timer = setTimeout(child.requestExit, REQUEST_TIMEOUT_MS);
    while (!this.hasExited) {
      await sleep(HEALTH_INTERVAL_MS);
      const options = { headers: this.#headers, signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) };
      if ((await fetch(`${url}/global/health`, options).catch(() => undefined))?.ok) return url;
    }
    throw new UserError(`Cannot start "${launch.executable}": ${stripVTControlCharacters(await child.terminate())}`);
  }

  async #dispatchMessages(child: JsonLineProcess<PluginMessage>): Promise<void> {
    for (let message = await child.readLine(); message !== undefined; message = await child.readLine()) {
      if (message.type === 'config') {
        this.#guardedDirectories.add(message.directory);
        this.#respondToHook(message.hookId, { config: this.projects.get(message.directory)?.config });
      } else if (!this.#emitter.emit(message.sessionID ?? '', message) && 'hookId' in message)
        this.#respondToHook(message.hookId, RUN_ENDED);
    }
    this.hasExited = true;
    this.#emitter.emit('exit');
  }

  #respondToHook(hookId: number, response: HookResponse): void {
    this.#child?.sendLine({ ...response, hookId });
  }

  async #sendRequest(directory: string, method: string, path: string, body?: object): Promise<unknown> {
    const response = await fetch(`${await this.#url}${path}?${new URLSearchParams({ directory })}`, {
      method,
      headers: this.#headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const text = await response.text();
    if (!response.ok) throw new UserError(`OpenCode responded with status ${response.status}: ${text.slice(0, 1500)}`);
    return text && JSON.parse(text);
  }

  async createSession(project: Project): Promise<Session> {
    const { directory } = project;
    this.projects.set(directory, project);
    this.createdSessionCount++;
    // A title prevents the model request that would generate one.
    const { id, version } = (await this.#sendRequest(directory, 'POST', '/session', {
      title: 'skill-trigger',
    })) as Session;
    if (!this.#guardedDirectories.has(directory))
      throw new UserError(
        'OpenCode did not load the plugin that checks tool calls, so no request was sent. Check that its managed configuration allows plugins.',
      );
    const closeEvent = `${id}:close`;
    const closeSession = async () => {
      this.#emitter.emit(closeEvent);
      await this.#sendRequest(directory, 'POST', `/session/${id}/abort`);
      await this.#sendRequest(directory, 'DELETE', `/session/${id}`);
    };
    let closing: Promise<void> | undefined;
    return {
      id,
      version,
      messages: on(this.#emitter, id, { close: ['exit', closeEvent] }) as AsyncIterable<[PluginMessage]>,
      sendRequest: (path, body) => this.#sendRequest(directory, 'POST', path, body),
      respondToHook: (hookId, response) => this.#respondToHook(hookId, response),
      // The requests fail if the server has exited. In any case, the hooks of a closed session are denied.
      [Symbol.asyncDispose]: () => (closing ??= closeSession().catch(() => {})),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#child?.requestExit();
    await this.#url.catch(() => {});
    await this.#child?.terminate();
  }
}
