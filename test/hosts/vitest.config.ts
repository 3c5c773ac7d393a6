import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

/** Install the pinned CLIs first, with `npm ci --prefix test/hosts`. `support/sandbox.ts` describes the test API. */
export default defineConfig({
  test: {
    root: resolve(import.meta.dirname, '../..'),
    include: ['test/hosts/*/*.test.ts'],
    testTimeout: 240_000,
    hookTimeout: 240_000,
    maxWorkers: 2,
  },
});
