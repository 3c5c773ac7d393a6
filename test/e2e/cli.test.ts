import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpEvalSandbox } from '../support/eval-sandbox.ts';
import { PINNED_CLAUDE } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';

const LOG_IMPORTS = `
import { registerHooks } from 'node:module';
registerHooks({ load: (url, context, loadNext) => (console.error(url), loadNext(url, context)) });
`;

test('--help loads neither zod nor the code of a command', async () => {
  const sandbox = await setUpSandbox({ 'log-imports.mjs': LOG_IMPORTS });
  const { stderr, exitCode } = await sandbox.runCli(['--help'], {
    env: { NODE_OPTIONS: '--import=./log-imports.mjs' },
  });
  expect(exitCode).toBe(0);
  expect(stderr).toContain('/src/features/check/options.ts');
  expect(stderr).not.toMatch(/\/node_modules\/(zod|yaml|execa)\/|\/src\/features\/[\w-]+\/(?!options\.ts)/);
});

test.skipIf(process.platform !== 'linux')("the compile cache is in the user's cache directory", async () => {
  const sandbox = await setUpSandbox();
  await sandbox.runCli(['--version'], { env: { NODE_COMPILE_CACHE: undefined } });
  expect(readdirSync(join(sandbox.home, '.cache/skill-trigger/compile-cache'))).toHaveLength(1);
  expect(readdirSync(sandbox.tmp)).toEqual([]);
});

test('a claude-path of ./name in a file that --config names is the executable next to that file', async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, { 'ci/config.yaml': 'claude-path: ./my-claude' });
  symlinkSync(PINNED_CLAUDE, join(sandbox.cwd, 'ci/my-claude'));
  const { result, stderr } = await sandbox.runEval(
    { config: 'ci/config.yaml', 'dry-run': true },
    { env: { PATH: '' } },
  );
  expect(result?.queries, stderr).toBe(1);
});
