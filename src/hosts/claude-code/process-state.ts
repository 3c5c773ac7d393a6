import type { ModelChoice } from '../../runner/run-spec.ts';
import type { Workspace } from '../shared/workspace.ts';
import { redactCredentials } from './connection.ts';
import { createStartupError } from './executable.ts';
import { createIsolatedLaunch, type LaunchContext } from './launch.ts';
import type { Account } from './login.ts';
import { type ClaudeProcess, type Launch, spawnClaude } from './process.ts';
import { initializeProcess } from './prompt-process.ts';
import type { InitializeResponse } from './protocol.ts';
import type { Settings } from './settings.ts';

/** What a process reports about itself before its first prompt. */
export interface ProcessState extends InitializeResponse {
  account?: Account;
  /** With aliases resolved, and with the `[1m]` suffix. */
  model?: string;
  managedSettings: Settings;
}

interface SettingsResponse {
  sources?: { source: string; settings: Settings }[];
  applied?: { model?: string };
}

/** Unlike `startPromptProcess`, this throws if the process exits during initialization. */
export async function startInitializedProcess(context: LaunchContext, launch: Launch) {
  await using resources = new AsyncDisposableStack();
  const claude = resources.adopt(spawnClaude(launch), async (spawned) => void (await spawned.terminate()));
  const response = await initializeProcess(claude);
  const settings = response && (await claude.sendRequest<SettingsResponse>({ subtype: 'get_settings' }));
  context.signal.throwIfAborted();
  if (!settings)
    throw createStartupError(context.executable, redactCredentials(await claude.terminate(), context.connection));
  const state: ProcessState = {
    ...response,
    model: settings.applied?.model,
    managedSettings: settings.sources?.find(({ source }) => source === 'policySettings')?.settings ?? {},
  };
  const ownedResources = resources.move();
  return { claude, state, [Symbol.asyncDispose]: () => ownedResources.disposeAsync() };
}

/** Returns the skills that the process would list. Without `summary`, the CLI sends the context to the API to count it. */
export async function listSkillNames(claude: ClaudeProcess): Promise<string[]> {
  const usage = await claude.sendRequest<{ skills?: { skillFrontmatter?: { name: string }[] } }>({
    subtype: 'get_context_usage',
    detail: 'summary',
  });
  return usage?.skills?.skillFrontmatter?.map(({ name }) => name) ?? [];
}

/** Starts a process with the connection of `context`, and sends no prompt. */
export function startProbeProcess(context: LaunchContext, workspace: Workspace, choice: ModelChoice) {
  return startInitializedProcess(context, createIsolatedLaunch(context, workspace, choice));
}
