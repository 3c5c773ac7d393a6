import { globSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig, type TestUserConfig } from 'vitest/config';

const mocksModules = (file: string) =>
  /\bvi\.(mock|doMock)\(/.test(readFileSync(join(import.meta.dirname, file), 'utf8'));

/**
 * Test files share a worker and its modules, because importing the source takes longer than most tests. A module mock
 * would leak into other files, so each file that has one gets a new worker, in the project `<name>-isolated`.
 */
function createProjects(name: string, options: TestUserConfig = {}) {
  const pattern = `test/${name}/**/*.test.ts`;
  const isolatedFiles = globSync(pattern, { cwd: import.meta.dirname })
    .filter(mocksModules)
    .map((file) => file.replaceAll('\\', '/'));
  return [
    { name, include: [pattern], exclude: isolatedFiles, isolate: false },
    ...(isolatedFiles.length > 0 ? [{ name: `${name}-isolated`, include: isolatedFiles }] : []),
  ].map((project) => ({ extends: true as const, test: { ...project, ...options } }));
}

/** `test/support/setup.ts` describes the projects. */
export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The additional worker uses the time in which the others wait for a timeout, a backoff or the disk.
    maxWorkers: availableParallelism() + 1,
    projects: [
      ...createProjects('unit'),
      ...createProjects('integration', {
        setupFiles: ['test/support/install-fake-host.ts'],
        provide: { usesFakeHost: true },
      }),
      ...createProjects('contract'),
      ...createProjects('e2e'),
      ...createProjects('browser'),
    ],
  },
});
