import { expect } from 'vitest';
import { routeByFirstWord } from './collection.ts';
import { setUpSandbox } from './setup.ts';

/** Creates a sandbox whose `runCheck` runs `check` with the arguments `target`. */
export async function setUpCheckSandbox(files, script = routeByFirstWord, target = ['pdf']) {
  const sandbox = await setUpSandbox(files, script);
  async function runCheck(flags = [], options = {}) {
    const { exitCode, stdout, stderr } = await sandbox.runCli(['check', ...target, ...flags], options);
    const result = stdout ? JSON.parse(stdout) : undefined;
    const findings = result?.models.flatMap((model) => model.findings) ?? [];
    return { exitCode, stderr, result, findings, kinds: findings.map(({ kind, query }) => `${kind}: ${query}`) };
  }
  async function updateBaseline(flags = []) {
    const output = await runCheck(['--update', '--runs-per-query', '1', ...flags]);
    expect(output.exitCode, output.stderr).toBe(0);
    return output;
  }
  return { ...sandbox, runCheck, updateBaseline, runGit: (...args) => sandbox.runProgram('git', args) };
}

/** Like `setUpCheckSandbox`, with a baseline. */
export async function setUpBaseline(files, script, target) {
  const sandbox = await setUpCheckSandbox(files, script, target);
  await sandbox.updateBaseline();
  return sandbox;
}
