import { expect, test } from 'vitest';
import { computeCost } from '../../../benchmarks/cost-log.ts';
import { createPromptCache } from '../../../benchmarks/prompt-cache.ts';
import { CHARACTERS_PER_TOKEN } from '../../../benchmarks/tokens.ts';

const JSON_OVERHEAD_LENGTH = JSON.stringify({ type: 'text', text: '' }).length;
const createBlock = (text, tokens) => ({
  type: 'text',
  text: text.padEnd(tokens * CHARACTERS_PER_TOKEN - JSON_OVERHEAD_LENGTH),
});
const addBreakpoint = (content) => ({ ...content, cache_control: { type: 'ephemeral' } });
const createUserMessage = (content) => ({ role: 'user', content });

const SYSTEM = addBreakpoint(createBlock('system', 1000));
const createRequest = (query, overrides = {}) => ({
  model: 'one',
  system: [SYSTEM],
  messages: [createUserMessage([addBreakpoint(createBlock(query, 100))])],
  ...overrides,
});

function createCacheAfter(earlierRequest) {
  const cache = createPromptCache();
  cache.lookUpRequest(earlierRequest).commitWrites();
  return cache;
}

test('a prefix is written again until the response that wrote it has begun', () => {
  const cache = createPromptCache();
  const first = cache.lookUpRequest(createRequest('a'));
  expect(first.tokens).toEqual({ input: 0, cacheWrite: 1100, cacheRead: 0 });
  expect(cache.lookUpRequest(createRequest('a')).tokens).toEqual(first.tokens);
  first.commitWrites();
  expect(cache.lookUpRequest(createRequest('a')).tokens).toEqual({ input: 0, cacheWrite: 0, cacheRead: 1100 });
});

test('another query reads the shared prefix, regardless of its billing header', () => {
  const createSystem = (id) => [{ type: 'text', text: `x-anthropic-billing-header: ${id}` }, SYSTEM];
  const cache = createCacheAfter(createRequest('a', { system: createSystem(1) }));
  expect(cache.lookUpRequest(createRequest('b', { system: createSystem(2) })).tokens).toMatchObject({
    cacheWrite: 100,
    cacheRead: 1000,
  });
});

test('a shared prefix that ends at no breakpoint is not cached', () => {
  const createMessages = (directory) => [
    createUserMessage([createBlock('query', 50), addBreakpoint(createBlock(directory, 100))]),
  ];
  const cache = createCacheAfter(createRequest('', { messages: createMessages('a') }));
  expect(cache.lookUpRequest(createRequest('', { messages: createMessages('b') })).tokens).toMatchObject({
    cacheRead: 1000,
  });
});

test('the next turn reads the previous one, although the breakpoint has moved and the block became a string', () => {
  const messages = [
    createUserMessage(createBlock('a', 100).text),
    { role: 'assistant', content: [createBlock('call', 20)] },
    createUserMessage([addBreakpoint(createBlock('result', 30))]),
  ];
  const { tokens } = createCacheAfter(createRequest('a')).lookUpRequest(createRequest('a', { messages }));
  expect(tokens).toEqual({ input: 0, cacheWrite: 50, cacheRead: 1100 });
});

test('what follows the last breakpoint is plain input', () => {
  const { tokens } = createCacheAfter(createRequest('a')).lookUpRequest(
    createRequest('a', { messages: [createUserMessage([createBlock('a', 100)])] }),
  );
  expect(tokens).toEqual({ input: 100, cacheWrite: 0, cacheRead: 1000 });
});

test.each([{ model: 'two' }, { tools: [{ name: 'Read' }] }])('nothing is read after a change to %j', (change) => {
  expect(createCacheAfter(createRequest('a')).lookUpRequest(createRequest('a', change)).tokens.cacheRead).toBe(0);
});

test('cost weighs input 1, a cache write 1.25, a cache read 0.1 and output 5', () => {
  const record = { input: 1, cacheWrite: 8, cacheRead: 1000, output: 200 };
  expect(computeCost([record, record])).toBe(2222);
});
