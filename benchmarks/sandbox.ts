import { join } from 'node:path';
import { createSandbox, ROOT } from '../test/support/sandbox.ts';

/** Benchmarks time the build that users install. Running `src` directly would add the time for type stripping. */
export const BUILT_CLI = join(ROOT, 'dist/cli.js');
export const BUILT_API = join(ROOT, 'dist/index.js');

/** Creates a disposable test sandbox whose `runCli` starts the built command. */
export function createBenchmarkSandbox(modelUrl) {
  const sandbox = createSandbox(modelUrl);
  const runCli = (args, options) => sandbox.runProgram(process.execPath, [BUILT_CLI, ...args], options);
  return { ...sandbox, runCli, spawnCli: runCli, [Symbol.dispose]: sandbox.remove };
}
