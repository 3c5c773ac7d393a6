import { join } from 'node:path';
import { replyWithText, startModel } from './model.ts';
import { createSandbox, readFiles } from './sandbox.ts';

export const DAY_MS = 86_400_000;
/** Has the format of a GitHub token, so that secret detection matches it. */
export const FAKE_TOKEN = `ghp_${'a1B2'.repeat(9)}`;

const PERMISSION_FLAGS = ['--permission-mode', 'dontAsk', '--allowedTools', 'Skill,Bash,Agent,Write'];

/**
 * Runs the pinned Claude Code in a project with `files`. `runConversations` receives `sendPrompt(prompt, replies, ...flags)`,
 * which starts one process and resolves to the id of the conversation. Returns the `transcripts` by their paths under
 * `~/.claude/projects`, the project path as `cwd`, and `getTranscript(pathPart)`, which accepts such an id.
 */
export async function recordTranscripts(files, runConversations) {
  let pendingReplies = [];
  const model = await startModel(() => pendingReplies.shift() ?? replyWithText('Done.'));
  const sandbox = createSandbox(model.url);
  using resources = new DisposableStack();
  resources.defer(sandbox.remove);
  resources.defer(() => model.close());
  sandbox.writeFiles(files);
  await runConversations(async (input, replies = [], ...flags) => {
    pendingReplies = [...replies];
    const args = ['-p', '--output-format', 'json', ...PERMISSION_FLAGS, ...flags];
    return JSON.parse((await sandbox.runClaude(args, { input })).stdout).session_id;
  });
  const entries = Object.entries(readFiles(join(sandbox.home, '.claude/projects'))).filter(([path]) =>
    path.endsWith('.jsonl'),
  );
  return {
    cwd: sandbox.cwd,
    transcripts: Object.fromEntries(entries),
    getTranscript: (pathPart) => entries.find(([path]) => path.includes(pathPart))[1],
  };
}

/** Returns a copy of a transcript that has new ids, is `daysAgo` older, and has each key of `replacements` replaced. */
export function cloneTranscript(transcript, idPrefix, { daysAgo = 0, replacements = {} } = {}) {
  return Object.entries(replacements)
    .reduce((text, [oldText, newText]) => text.replaceAll(oldText, () => newText), transcript)
    .replace(/"(uuid|parentUuid)":"/g, `$&${idPrefix}-`)
    .replace(/(?<="timestamp":")[^"]+/g, (time) => new Date(Date.parse(time) - daysAgo * DAY_MS).toISOString());
}

/** Returns the default directories of `harvest` and `curate` in a sandbox. */
export function getUserDirectories({ home }) {
  return {
    transcriptDirectory: join(home, '.claude/projects'),
    skillsDirectory: join(home, '.claude/skills'),
    stateDirectory: join(home, '.local/share/skill-trigger'),
  };
}

/** Runs a command, and merges its JSON result, its process result and the model `requests` that it made. */
export async function runJsonCommand(sandbox, args) {
  const previousRequestCount = sandbox.model.requests.length;
  const output = await sandbox.runCli(args);
  return {
    ...output,
    ...JSON.parse(output.stdout || '{}'),
    requests: sandbox.model.requests.slice(previousRequestCount),
  };
}
