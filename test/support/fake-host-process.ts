import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request as createHttpRequest } from 'node:http';
import { dirname, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { authorizeToolCall } from '../../src/hosts/claude-code/guard.ts';
import { createUsage } from '../../src/statistics/usage.ts';
import { isInside } from '../../src/util/paths.ts';
import { readFiles } from './sandbox.ts';

/** Simulated prices. One response of the scripted model costs $0.00315. */
const INPUT_TOKEN_COST_USD = 3e-6;
const OUTPUT_TOKEN_COST_USD = 15e-6;
const FATAL_STATUSES = [401, 403, 404];
const THROTTLING_STATUSES = [429, 529];

function executeWrite({ name, input }, options) {
  const call = { hook_event_name: 'PreToolUse', tool_name: name, tool_input: input };
  if (authorizeToolCall(call, options).hookSpecificOutput?.permissionDecision !== 'allow')
    return { content: 'The tool call was denied.', is_error: true };
  const file = resolve(options.workspaceDirectory, input.file_path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, input.content ?? '');
  return { content: 'The file was written.' };
}

function executeTool({ name, input }, options) {
  const { workspaceDirectory } = options;
  if (name === 'Write') return executeWrite({ name, input }, options);
  if (name === 'StructuredOutput') return { content: 'Accepted.' };
  if (name === 'Bash' && /^find \.( |$)/.test(input.command)) {
    const paths = Object.keys(readFiles(workspaceDirectory)).map((path) => `./${path}`);
    return { content: paths.join('\n') };
  }
  const listCommand = name === 'Bash' && /^ls(?: ([\w./]+))?$/.exec(input.command);
  const relativePath = listCommand ? (listCommand[1] ?? '.') : name === 'Read' && input.file_path;
  const path = typeof relativePath === 'string' && resolve(workspaceDirectory, relativePath);
  if (!path || !isInside(workspaceDirectory, path)) return { content: 'The tool call was denied.', is_error: true };
  if (!existsSync(path)) return { content: 'File does not exist.', is_error: true };
  if (!listCommand) return { content: readFileSync(path, 'utf8') };
  const names = readdirSync(path).filter((fileName) => !fileName.startsWith('.'));
  return { content: names.join('\n') || '(Bash completed with no output)' };
}

async function* readServerSentEvents(response) {
  let pendingText = '';
  try {
    for await (const chunk of response.setEncoding('utf8')) {
      const records = (pendingText + chunk).split('\n\n');
      pendingText = records.pop();
      for (const record of records) yield JSON.parse(record.slice(record.indexOf('\ndata: ') + '\ndata: '.length));
    }
  } catch (error) {
    // The caller reports the missing `message_stop`.
    if (error.code !== 'ECONNRESET') throw error;
  }
}

/** The `HostProcess` of `FakeHost`: an agent loop that sends requests and executes tools until the model stops. */
export class FakeProcess {
  #options;
  #controller = new AbortController();
  #signal;
  #usage = createUsage();

  constructor(options) {
    this.#options = options;
    this.#signal = AbortSignal.any([options.signal, this.#controller.signal]);
  }

  async *streamEvents() {
    try {
      yield* this.#runTurns();
    } catch (error) {
      if (!this.#controller.signal.aborted) yield { type: 'error', isRetryable: true, message: error.message };
    }
    yield { type: 'usage', usage: this.#usage };
  }

  interrupt() {
    this.#controller.abort();
  }

  async [Symbol.asyncDispose]() {
    this.interrupt();
  }

  async *#runTurns() {
    const { request, maxTurns, translator } = this.#options;
    const messages = [...request.messages];
    for (let turn = 1; turn <= maxTurns; turn++) {
      const response = await this.#sendRequest({ ...request, messages });
      if (response.statusCode !== 200) return yield* this.#reportApiError(response);
      if (response.headers['anthropic-ratelimit-unified-status'] === 'allowed_warning')
        yield { type: 'near-quota', message: 'Your subscription is near its usage limit.' };
      const content = yield* this.#readMessage(response);
      this.#signal.throwIfAborted();
      const toolResults = content
        .filter(({ type }) => type === 'tool_use')
        .map((block) => ({ type: 'tool_result', tool_use_id: block.id, ...executeTool(block, this.#options) }));
      if (toolResults.length === 0) return yield* translator.translateEvent({ type: 'result', subtype: 'success' });
      messages.push({ role: 'assistant', content }, { role: 'user', content: toolResults });
      yield* translator.translateEvent({ type: 'user', message: { content: toolResults } });
    }
    yield* translator.translateEvent({ type: 'result', subtype: 'error_max_turns' });
  }

  async #sendRequest(body) {
    this.#signal.throwIfAborted();
    const { url, headers } = this.#options;
    const request = createHttpRequest(`${url}/v1/messages`, {
      method: 'POST',
      headers,
      agent: false,
      signal: this.#signal,
    });
    // An error after the response has begun is also thrown by the response stream.
    request.on('error', () => {}).end(JSON.stringify(body));
    const [response] = await once(request, 'response');
    return response;
  }

  async *#reportApiError(response) {
    const { statusCode } = response;
    const { error } = await json(response);
    const retryAfterMs = Number(response.headers['retry-after'] ?? 0) * 1000;
    if (THROTTLING_STATUSES.includes(statusCode)) yield { type: 'throttled', retryAfterMs };
    const isRetryable = !FATAL_STATUSES.includes(statusCode);
    yield { type: 'error', isRetryable, message: `API Error: ${statusCode} ${error.message}` };
  }

  /** Yields the host events of one response, and returns its content blocks. */
  async *#readMessage(response) {
    const { translator } = this.#options;
    const blocks = [];
    let message;
    let inputJson = '';
    for await (const event of readServerSentEvents(response)) {
      this.#signal.throwIfAborted();
      if (event.type === 'error') throw new Error(event.error.message);
      if (event.type === 'message_start') {
        message = event.message;
        this.#recordUsage(message.usage);
      }
      if (event.type === 'content_block_start') blocks.push({ ...event.content_block });
      const block = blocks.at(-1);
      if (event.delta?.text) block.text += event.delta.text;
      inputJson += event.delta?.partial_json ?? '';
      if (event.type === 'content_block_stop') {
        if (inputJson) block.input = JSON.parse(inputJson);
        inputJson = '';
        yield* translator.translateEvent({ type: 'assistant', message: { ...message, content: [block] } });
      }
      yield* translator.translateEvent({ type: 'stream_event', event });
      if (event.type === 'message_stop') return blocks;
    }
    throw new Error('the response stream ended prematurely');
  }

  #recordUsage({ input_tokens, output_tokens }) {
    this.#usage.tokens.input += input_tokens;
    this.#usage.tokens.output += output_tokens;
    this.#usage.cost_usd += input_tokens * INPUT_TOKEN_COST_USD + output_tokens * OUTPUT_TOKEN_COST_USD;
  }
}
