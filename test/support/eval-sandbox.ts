import { createSkillFile, DESCRIPTION, labelQueries, respondCorrectly } from './eval-data.ts';
import { setUpSandbox } from './setup.ts';

/** With a subscription login, Claude Code reads the response headers that report usage limits. */
export const SUBSCRIPTION_ENV = {
  ANTHROPIC_API_KEY: undefined,
  CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-placeholder-login',
};

/** Converts `{ 'max-runs': 2, fresh: true }` to arguments. A flag whose value is undefined is omitted. */
export function formatFlags(flags) {
  return Object.entries(flags)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
}

/** Removes the line breaks that fit a message to the terminal. */
export const unwrapLines = (text) => text.replace(/\s+/g, ' ');

/**
 * Creates a sandbox with the skill `skills/pdf` and the eval set `queries.json`. `startEval` starts `run-eval` on them
 * with one run per query. `runEval` also waits, and adds the parsed `result`, the unwrapped `stderr` and the `requests`
 * of that command. Both take flags, as for `formatFlags`, and then the options of `runCli`.
 */
export async function setUpEvalSandbox(queries, script = respondCorrectly, files = {}) {
  const sandbox = await setUpSandbox(
    { 'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION), 'queries.json': labelQueries(queries), ...files },
    script,
  );
  const defaultFlags = { 'skill-path': 'skills/pdf', 'eval-set': 'queries.json', 'runs-per-query': 1 };
  const startEval = (flags, options) =>
    sandbox.runCli(['run-eval', ...formatFlags({ ...defaultFlags, ...flags })], options);
  async function runEval(flags, options) {
    const previousRequestCount = sandbox.model.requests.length;
    const output = await startEval(flags, options);
    return {
      ...output,
      result: output.stdout ? JSON.parse(output.stdout) : undefined,
      stderr: unwrapLines(output.stderr ?? ''),
      requests: sandbox.model.requests.slice(previousRequestCount),
    };
  }
  return { ...sandbox, startEval, runEval };
}
