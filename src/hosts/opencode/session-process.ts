import type { HostEvent, HostProcess } from '../../runner/host.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { createRetryableError } from './errors.ts';
import { EventTranslator, estimateRequestUsage } from './event-translator.ts';
import { acquireRefreshLock } from './login.ts';
import type { Hook, HookResponse, PluginMessage, RequestHook } from './protocol.ts';
import { RUN_ENDED, type Session } from './server.ts';
import { findDenialReason, type ToolScope } from './tools.ts';

export interface SessionOptions {
  /** The body of the prompt request, without the text. */
  promptOptions: object;
  toolScope: ToolScope;
  /** Undefined for the simulated model. */
  loginFile?: string;
  /** Decides on each model request that an interruption has not prevented. */
  handleRequest(hook: RequestHook): HookResponse;
}

/** After a tool call, the response usually ends at once, and only its end reports the usage. */
const USAGE_TIMEOUT_MS = 2000;

/** Runs one prompt in a session. Each hook gets its response only after the consumer has read the preceding events. */
export class SessionProcess implements HostProcess {
  readonly #session: Session;
  readonly #request: ProcessRequest;
  readonly #options: SessionOptions;
  readonly #translator: EventTranslator;
  readonly #allowedCallIds = new Set<string>();
  #refreshLock: Awaited<ReturnType<typeof acquireRefreshLock>>;
  #lastRequest: RequestHook | undefined;
  #usageTimer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(session: Session, request: ProcessRequest, options: SessionOptions) {
    this.#session = session;
    this.#request = request;
    this.#options = options;
    this.#translator = new EventTranslator(request);
  }

  async *streamEvents(): AsyncGenerator<HostEvent> {
    if (this.#isStopped) return;
    const translator = this.#translator;
    const { prompt } = this.#request;
    const body = { ...this.#options.promptOptions, parts: [{ type: 'text', text: prompt }] };
    await this.#sendRequest(`/session/${this.#session.id}/prompt_async`, body);
    for await (const [message] of this.#session.messages) {
      this.#refreshLock?.release();
      for (const event of translator.translateMessage(message)) {
        if (this.#isStopped) break;
        yield event;
        if (event.type === 'end') this.interrupt();
        if (event.type === 'error') this.#stop(0);
      }
      await this.#respondToMessage(message);
      if (this.#isStopped && !translator.isResponding) void this.#closeSession();
    }
    this.#refreshLock?.release();
    if (!this.#isStopped) yield createRetryableError('the connection to OpenCode ended during the run');
    // The provider bills an aborted response too.
    if (translator.isResponding && this.#lastRequest && this.#options.loginFile)
      translator.addUsage(estimateRequestUsage(this.#lastRequest, prompt));
    yield { type: 'usage', usage: translator.usage };
  }

  /** A failure closes the session, which ends the stream with a retryable error. */
  async #sendRequest(path: string, body: object): Promise<void> {
    await this.#session.sendRequest(path, body).catch(() => this.#closeSession());
  }

  /** Every tool also needs a permission, so none runs if OpenCode stops calling the hook. */
  async #respondToMessage(message: PluginMessage): Promise<void> {
    if ('hookId' in message) this.#session.respondToHook(message.hookId, await this.#createHookResponse(message));
    if (message.type !== 'permission.asked') return;
    const isAllowed = !this.#isStopped && this.#allowedCallIds.has(message.tool?.callID ?? '');
    // `doom_loop` asks whether a third equal call may run, which the hook decides.
    const reply = isAllowed || message.permission === 'doom_loop' ? 'once' : 'reject';
    await this.#sendRequest(`/permission/${message.id}/reply`, { reply });
  }

  async #createHookResponse(hook: Hook): Promise<HookResponse> {
    const { loginFile, toolScope, handleRequest } = this.#options;
    if (this.#isStopped) return RUN_ENDED;
    if (hook.type === 'tool') {
      const denial = findDenialReason(hook.tool, hook.input, toolScope);
      if (denial === undefined) this.#allowedCallIds.add(hook.callID);
      return { denial };
    }
    if (hook.type !== 'request') return { priorMessages: this.#request.priorMessages };
    this.#lastRequest = hook;
    this.#allowedCallIds.clear();
    const response = handleRequest(hook);
    if (loginFile && response.denial === undefined)
      this.#refreshLock = await acquireRefreshLock(loginFile, hook.model.providerID);
    if (!this.#isStopped) return response;
    this.#refreshLock?.release();
    return RUN_ENDED;
  }

  async #closeSession(): Promise<void> {
    clearTimeout(this.#usageTimer);
    await this.#refreshLock?.released;
    await this.#session[Symbol.asyncDispose]();
  }

  #stop(delayMs: number): void {
    this.#isStopped = true;
    clearTimeout(this.#usageTimer);
    this.#usageTimer = setTimeout(() => this.#closeSession(), delayMs);
  }

  interrupt(): void {
    const { isResponding, hasToolCall } = this.#translator;
    if (!this.#isStopped) this.#stop(isResponding && hasToolCall ? USAGE_TIMEOUT_MS : 0);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#isStopped = true;
    return this.#closeSession();
  }
}
