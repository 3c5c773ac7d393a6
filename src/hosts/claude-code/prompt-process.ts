import type { HostEvent, HostProcess } from '../../runner/host.ts';
import { HostNotInstalledError } from '../../runner/host-installation.ts';
import { UserError } from '../../util/errors.ts';
import type { EventTranslator } from './event-translator.ts';
import { MIN_CLAUDE_VERSION } from './executable.ts';
import type { GuardOptions } from './guard.ts';
import { authorizeToolCall, GUARD_HOOKS } from './guard.ts';
import { authorizeWithHooks, type ToolHookRunner } from './hooks/tool-hooks.ts';
import type { ClaudeProcess, Launch } from './process.ts';
import { INTERRUPT_REQUEST, spawnClaude } from './process.ts';
import type { ClaudeEvent, HookInput, InitializeResponse } from './protocol.ts';
import { getResultUsage } from './protocol.ts';

interface ToolCallOptions extends GuardOptions {
  runToolHooks?: ToolHookRunner;
}

const INTERRUPT_TIMEOUT_MS = 3000;
const MESSAGE_END_TIMEOUT_MS = 500;

/** The events that follow the last block of a message. They cost nothing, and `message_delta` has the token counts. */
function isMessageEnd(event: ClaudeEvent): boolean {
  return event.type !== 'stream_event' || ['content_block_stop', 'message_delta'].includes(event.event.type);
}

/** Registers the guard. Returns undefined if the process exits first. */
export async function initializeProcess(claude: ClaudeProcess): Promise<InitializeResponse | undefined> {
  const response = await claude.sendRequest<InitializeResponse>({ subtype: 'initialize', hooks: GUARD_HOOKS });
  if (response && !response.hook_on_failure_supported)
    throw new HostNotInstalledError(
      `This version of Claude Code cannot block tool calls reliably. Version ${MIN_CLAUDE_VERSION} or later is required: run \`claude update\`.`,
    );
  if (response?.hooks_applied === false)
    throw new UserError('Claude Code did not accept the hook that blocks tool calls, so no query was run.');
  return response;
}

/**
 * Sends one prompt to an initialized process. After `interrupt`, the guard's callbacks stay unanswered, which blocks
 * every tool and request. The process is interrupted instead of killed, because only then does it report its cost.
 */
class PromptProcess implements HostProcess {
  readonly #claude: ClaudeProcess;
  readonly #prompt: string;
  readonly #translator: EventTranslator;
  readonly #guardOptions: ToolCallOptions;
  readonly #disposal = new AbortController();
  readonly #pendingAnswers: Promise<void>[] = [];
  #state: 'running' | 'awaiting-message-end' | 'interrupted' = 'running';
  #isAfterCompleteBlock = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(claude: ClaudeProcess, prompt: string, translator: EventTranslator, guardOptions: ToolCallOptions) {
    this.#claude = claude;
    this.#prompt = prompt;
    this.#translator = translator;
    this.#guardOptions = guardOptions;
  }

  async *streamEvents(): AsyncGenerator<HostEvent> {
    const claude = this.#claude;
    claude.sendMessage({ type: 'user', message: { role: 'user', content: this.#prompt } });
    for (let event = await claude.readEvent(); event; event = await claude.readEvent()) {
      if (this.#state === 'awaiting-message-end' && !isMessageEnd(event)) this.#sendInterrupt();
      this.#isAfterCompleteBlock = event.type === 'assistant' && !event.error;
      // The result of an interrupted process reports the interruption as an error.
      if (event.type !== 'result' || this.#state === 'running') yield* this.#translator.translateEvent(event);
      if (event.type === 'result') return yield { type: 'usage', usage: getResultUsage(event) };
      if (event.type === 'control_request' && this.#state === 'running')
        this.#answerCallback(event.request_id, event.request.input);
    }
    yield { type: 'error', isRetryable: true, message: await claude.terminate() };
  }

  interrupt(): void {
    if (this.#state !== 'running') return;
    if (this.#isAfterCompleteBlock) {
      this.#state = 'awaiting-message-end';
      this.#timer = setTimeout(() => this.#sendInterrupt(), MESSAGE_END_TIMEOUT_MS);
    } else this.#sendInterrupt();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearTimeout(this.#timer);
    this.#disposal.abort();
    await Promise.all([this.#claude.terminate(), ...this.#pendingAnswers]);
  }

  /** Does not wait for the user's hooks, so that the process can be interrupted while one of them runs. */
  #answerCallback(requestId: string, input: HookInput | undefined): void {
    const { runToolHooks } = this.#guardOptions;
    const authorize = (hookInput: HookInput) => authorizeToolCall(hookInput, this.#guardOptions);
    const sendAnswer = (response: object) => {
      if (this.#state === 'running') this.#claude.sendResponse(requestId, response);
    };
    if (input && runToolHooks)
      this.#pendingAnswers.push(
        authorizeWithHooks(input, runToolHooks, authorize, this.#disposal.signal).then(sendAnswer),
      );
    else sendAnswer(input ? authorize(input) : {});
  }

  #sendInterrupt(): void {
    this.#state = 'interrupted';
    this.#claude.sendMessage(INTERRUPT_REQUEST);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#claude.terminate(), INTERRUPT_TIMEOUT_MS);
  }
}

/** A process that exits during initialization is returned too: its stream then reports a retryable error. */
export async function startPromptProcess(
  launch: Launch,
  prompt: string,
  translator: EventTranslator,
  guardOptions: ToolCallOptions = { workspaceDirectory: launch.cwd },
): Promise<HostProcess> {
  // Without this variable, the CLI fails at once on a `Retry-After` above 60 s, and does not report the delay.
  const claude = spawnClaude({ ...launch, env: { ...launch.env, CLAUDE_CODE_RETRY_WATCHDOG: '1' } });
  try {
    await initializeProcess(claude);
  } catch (error) {
    await claude.terminate();
    throw error;
  }
  return new PromptProcess(claude, prompt, translator, guardOptions);
}
