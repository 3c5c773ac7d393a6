import { createHash } from 'node:crypto';
import { countTokens } from './tokens.ts';

const toBlocks = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

// Claude Code sends this header as a system block that varies with the query. If it counted as part of the prompt, no two
// queries could share the cached system prompt.
const isBillingHeader = (block) => block.text?.startsWith('x-anthropic-billing-header:');

/** Returns the prefix of the prompt that ends at each block, in the order in which the API caches blocks. */
function listPrefixes({ model, tools = [], system, messages }) {
  const blocks = [
    ...tools.map((tool) => ['tool', tool]),
    ...toBlocks(system).flatMap((block) => (isBillingHeader(block) ? [] : [['system', block]])),
    ...messages.flatMap(({ role, content }) => toBlocks(content).map((block) => [role, block])),
  ];
  const hash = createHash('sha1').update(model);
  let tokenCount = 0;
  return blocks.map(([role, { cache_control, ...block }]) => {
    const text = JSON.stringify(block);
    tokenCount += countTokens(text);
    return { key: hash.update(role).update(text).copy().digest('base64'), tokenCount, isBreakpoint: !!cache_control };
  });
}

/**
 * Simulates the API's prompt cache. A request reads the longest cached prefix up to its last breakpoint, and writes the
 * prefixes that end at its breakpoints. Other requests can read those after `commitWrites` is called.
 */
export function createPromptCache() {
  const cachedKeys = new Set();
  return {
    lookUpRequest(request) {
      const prefixes = listPrefixes(request);
      const cacheablePrefixes = prefixes.slice(0, prefixes.findLastIndex(({ isBreakpoint }) => isBreakpoint) + 1);
      const cacheableTokenCount = cacheablePrefixes.at(-1)?.tokenCount ?? 0;
      const cacheRead = cacheablePrefixes.findLast(({ key }) => cachedKeys.has(key))?.tokenCount ?? 0;
      const input = prefixes.at(-1).tokenCount - cacheableTokenCount;
      return {
        tokens: { input, cacheWrite: cacheableTokenCount - cacheRead, cacheRead },
        commitWrites() {
          for (const { key, isBreakpoint } of cacheablePrefixes) if (isBreakpoint) cachedKeys.add(key);
        },
      };
    },
  };
}
