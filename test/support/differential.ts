/**
 * The oracle for a measurement: in the same project and home, its request must equal that of plain `claude -p`.
 *
 *     const { actual, expected } = await captureRequestPair(sandbox, { args: ['.claude/skills/pdf'] });
 *     expect(actual).toEqual(expected);
 */
import { expect } from 'vitest';
import { getWorkspaceDirectory } from './model.ts';

const QUERY = 'what is a linearized file?';

/** The workspace's repository is built anew, so its commits have other ids. */
const COMMIT_ID = /(?<=Recent commits:(\\n.*)?\\n)[\da-f]{7,} /g;

/** Removes the working directory, the ids, and the two values that differ with stream-json input. */
function normalizeRequest({ request, headers }, rootDepth) {
  const tools = request.tools.map((tool) =>
    tool.name === 'Bash'
      ? JSON.stringify(tool)
          .replace(/\d{4,}|\d+ minutes/g, 'N')
          .split('\\n')
      : tool,
  );
  const rootDirectory = getWorkspaceDirectory({ request })
    .split('/')
    .slice(0, -rootDepth || undefined)
    .join('/');
  const text = JSON.stringify({
    ...request,
    tools,
    metadata: undefined,
    thinking: { ...request.thinking, display: undefined },
    hasLongContext: /context-1m/.test(headers['anthropic-beta']),
  })
    .replaceAll(rootDirectory, 'ROOT')
    .replace(/ (cch|cc_prompt_id)=[\w-]+;/g, '');
  return JSON.parse(text.replace(COMMIT_ID, ''));
}

/**
 * Sends one query through `run-eval`, then through plain `claude -p`, and returns both normalized requests as `actual`
 * and `expected`, with the `stderr` of `run-eval` and the `listing` that it sent.
 *
 * - `args` and `plainArgs` are appended to the two commands.
 * - `plainDirectory` is the working directory of the plain command, and `rootDepth` its depth below the project's root.
 * - `preparePlain` runs between the two commands, for example to install the skill.
 */
export async function captureRequestPair(sandbox, options) {
  const { args, plainArgs = [], plainDirectory = sandbox.cwd, rootDepth = 0 } = options;
  const { query = QUERY, preparePlain } = options;
  const previousCount = sandbox.model.requests.length;
  const { stderr } = await sandbox.runCli(['run-eval', ...args, '--query', query]);
  await preparePlain?.();
  const plainOutput = await sandbox.runClaude(
    ['-p', query, '--settings', '{"autoMemoryEnabled":false}', ...plainArgs],
    {
      cwd: plainDirectory,
    },
  );
  const requests = sandbox.model.requests.slice(previousCount);
  expect(requests, `${stderr}\n${plainOutput.stderr}`).toHaveLength(2);
  const [actual, expected] = requests.map((request) => normalizeRequest(request, rootDepth));
  return { actual, expected, stderr, listing: requests[0].listing };
}
