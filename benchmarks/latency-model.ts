import { setTimeout as sleep } from 'node:timers/promises';
import { createResponseEvents, sendEvent } from '../src/hosts/claude-code/mock-api/response-stream.ts';
import { startMockApiServer } from '../src/hosts/claude-code/mock-api/server.ts';
import { describeRequest } from '../test/support/model.ts';
import { createPromptCache } from './prompt-cache.ts';
import { CHARACTERS_PER_TOKEN, countTokens, createFillerText } from './tokens.ts';

const FIRST_TOKEN_SECONDS = 2;
const TOKENS_PER_SECOND = 60;
const THINKING_TOKENS = 80;
// The model shares the CPU with the tool that is timed, so it sends 6 events per second instead of 60.
const TOKENS_PER_EVENT = 10;

const countEventTokens = ({ delta }) => countTokens(delta?.text ?? delta?.thinking ?? delta?.partial_json ?? '');

/**
 * Starts a loopback model that simulates latency and records a cost log. `script` receives the result of
 * `describeRequest` and returns `{ blocks, queryNumber? }`. Times are in seconds since the model started.
 */
export async function startLatencyModel(script) {
  const startTime = performance.now();
  const getElapsedSeconds = () => (performance.now() - startTime) / 1000;
  const promptCache = createPromptCache();
  const costLog = [];
  const errors = [];

  async function streamResponse(request, response) {
    if (!request.stream) throw new Error('The latency model supports only streaming requests.');
    const start = getElapsedSeconds();
    const context = describeRequest(request);
    const { blocks, queryNumber } = script(context);
    const { tokens, commitWrites } = promptCache.lookUpRequest(request);
    const usage = {
      input_tokens: tokens.input,
      cache_creation_input_tokens: tokens.cacheWrite,
      cache_read_input_tokens: tokens.cacheRead,
    };
    const content = [{ thinking: createFillerText(THINKING_TOKENS) }, ...blocks];
    const events = [...createResponseEvents(request.model, content, usage, TOKENS_PER_EVENT * CHARACTERS_PER_TOKEN)];
    const firstTokenTime = start + FIRST_TOKEN_SECONDS;
    const totalTokenCount = events.reduce((sum, event) => sum + countEventTokens(event), 0);

    const record = { start, end: start, queryNumber, turn: context.turn, ...tokens, output: 0, isDisconnected: false };
    costLog.push(record);
    response.once('close', () => {
      record.end = getElapsedSeconds();
      record.isDisconnected = !response.writableEnded;
      const generatedTokenCount = Math.max(0, Math.round((record.end - firstTokenTime) * TOKENS_PER_SECOND));
      record.output = record.isDisconnected ? Math.min(totalTokenCount, generatedTokenCount) : totalTokenCount;
    });

    let sentTokenCount = 0;
    for (const event of events) {
      sentTokenCount += countEventTokens(event);
      const delaySeconds = firstTokenTime + sentTokenCount / TOKENS_PER_SECOND - getElapsedSeconds();
      if (delaySeconds > 0) await sleep(delaySeconds * 1000);
      if (record.isDisconnected) return;
      if (event.type === 'message_start') commitWrites();
      if (event.type === 'message_delta') event.usage.output_tokens = sentTokenCount;
      sendEvent(response, event);
    }
    response.end();
  }

  const server = await startMockApiServer((request, response) =>
    streamResponse(request, response).catch((error) => {
      errors.push(error);
      // Claude Code retries a closed connection for minutes, but does not retry status 400.
      response.writeHead(400).end();
    }),
  );
  return { url: server.url, getElapsedSeconds, costLog, errors, [Symbol.dispose]: () => server.close() };
}
