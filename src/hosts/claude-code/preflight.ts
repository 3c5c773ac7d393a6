import { randomUUID } from 'node:crypto';
import { globSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Preflight } from '../../runner/host.ts';
import type { ModelChoice } from '../../runner/run-spec.ts';
import { UserError } from '../../util/errors.ts';
import { createFileTree, writeFileTree } from '../../util/file-tree.ts';
import { hashJson } from '../../util/hash.ts';
import { awaitAll } from '../../util/promises.ts';
import { createTemporaryPathPattern, toJsonText } from '../shared/preflight.ts';
import type { Workspace } from '../shared/workspace.ts';
import { mergeSettings } from './configuration/routing-settings.ts';
import { redactCredentials } from './connection.ts';
import type { LaunchContext } from './launch.ts';
import { createIsolatedLaunch } from './launch.ts';
import { extractListing } from './listing.ts';
import { describeLogin, readRequestState } from './login.ts';
import { hasManagedSettings, redirectConnection } from './loopback.ts';
import { sendResponse } from './mock-api/response-stream.ts';
import { startMockApiServer } from './mock-api/server.ts';
import type { ClaudeProcess, Launch } from './process.ts';
import { listSkillNames, startInitializedProcess, startProbeProcess } from './process-state.ts';
import type { MessagesRequest } from './protocol.ts';
import { getConfigDirectory } from './settings.ts';

export interface RequestCapture extends Preflight {
  /** The hash of the request without its working directory, date and ids. */
  requestHash: string;
  /** The result of `listSkillNames`, if it was requested. */
  skillNames: string[];
  /** Set if `savesTranscript` is, and the CLI saved one. */
  transcript?: { text: string; configDirectory: string };
}

const TIMEOUT_MS = 30_000;
const BYTES_PER_TOKEN = 4;
const ESTIMATED_OUTPUT_TOKENS = 400;
/** In multiples of the price of an input token. */
const RELATIVE_PRICES = { cacheWrite: 1.25, cacheRead: 0.1, output: 5 };

/** All cases share the tools and the system prompt. The listing follows the query, so each case writes its messages. */
function computeCachedCostRatios(request: MessagesRequest): Preflight['cachedCostRatios'] {
  const { cacheWrite, cacheRead, output } = RELATIVE_PRICES;
  const requestLength = JSON.stringify(request).length;
  const computeCost = (writtenLength: number) =>
    (writtenLength * cacheWrite + (requestLength - writtenLength) * cacheRead) / BYTES_PER_TOKEN +
    ESTIMATED_OUTPUT_TOKENS * output;
  const uncachedCost = computeCost(requestLength);
  return {
    newCase: computeCost(JSON.stringify(request.messages).length) / uncachedCost,
    repeat: computeCost(0) / uncachedCost,
  };
}

/** Sends a placeholder prompt, and waits for its result or for the first error. */
async function sendPreflightPrompt(claude: ClaudeProcess): Promise<{ costUsd: number; statusText: string }> {
  using _timer = setTimeout(() => claude.terminate(), TIMEOUT_MS);
  claude.sendMessage({ type: 'user', message: { role: 'user', content: 'preflight' } });
  for (let event = await claude.readEvent(); event; event = await claude.readEvent()) {
    if (event.type === 'result')
      return { costUsd: event.total_cost_usd ?? 0, statusText: event.result ?? event.errors?.join(' ') ?? '' };
    if (event.type === 'system' && event.subtype === 'api_retry')
      return { costUsd: 0, statusText: `API error: ${event.error}` };
  }
  return { costUsd: 0, statusText: await claude.terminate() };
}

function enableTranscript(launch: Launch): Launch {
  const env = { ...launch.env, CLAUDE_CODE_SKIP_PROMPT_HISTORY: undefined, CLAUDE_CODE_FORCE_SESSION_PERSISTENCE: '1' };
  return { ...launch, env, savedSessionId: randomUUID() };
}

/** The transcript is complete only after the process has exited. */
async function readTranscript(claude: ClaudeProcess, { env, savedSessionId }: Launch) {
  await claude.terminate();
  const configDirectory = getConfigDirectory(env);
  const [path] = globSync(`projects/*/${savedSessionId}.jsonl`, { cwd: configDirectory });
  return path ? { text: readFileSync(join(configDirectory, path), 'utf8'), configDirectory } : undefined;
}

function hashRequest(request: MessagesRequest, cwd: string, temporaryDirectory: string): string {
  const stableText = JSON.stringify({ ...request, metadata: undefined })
    .replaceAll(toJsonText(cwd), '')
    // The paths of instruction files outside the working directory contain a random name too.
    .replace(createTemporaryPathPattern(temporaryDirectory), '')
    .replace(/Today's date is [\d-]+/g, '');
  return hashJson(stableText);
}

/**
 * Runs the CLI against a loopback server, and records the request that it sends. The process has a placeholder for the
 * user's login and a copy of their state, so it sees their listing, but cannot change their files or reach their provider.
 */
export async function captureRequest(
  context: LaunchContext,
  createLaunch: (redirectedContext: LaunchContext) => Launch,
  listsSkillNames = false,
): Promise<RequestCapture> {
  let request: MessagesRequest | undefined;
  using server = await startMockApiServer((received, response) => {
    request ??= received;
    // The CLI computes the cost of these token counts, which gives the estimate for one run.
    sendResponse(response, received.model, [{ text: 'Recorded.' }], {
      cache_creation_input_tokens: Math.round(JSON.stringify(received).length / BYTES_PER_TOKEN),
      output_tokens: ESTIMATED_OUTPUT_TOKENS,
    });
  });
  const configDirectory = mkdtempSync(join(context.temporaryDirectory, 'config'));
  const { connection, account } = context;
  writeFileTree(configDirectory, createFileTree({ '.claude.json': readRequestState(connection.env) }));
  const redirectedLaunch = createLaunch({
    ...context,
    connection: redirectConnection(connection, server.url, configDirectory, account),
  });
  const launch = context.savesTranscript ? enableTranscript(redirectedLaunch) : redirectedLaunch;
  await using started = await startInitializedProcess(context, launch);
  const { claude, state } = started;
  // Managed settings that the launch did not anticipate could send the prompt to a real endpoint.
  if (hasManagedSettings(state) && !hasManagedSettings(connection)) {
    const { managedSettings } = state;
    return await captureRequest(
      { ...context, connection: { ...connection, managedSettings } },
      createLaunch,
      listsSkillNames,
    );
  }
  const skillNames = listsSkillNames ? await listSkillNames(claude) : [];
  const { costUsd, statusText } = await sendPreflightPrompt(claude);
  context.signal.throwIfAborted();
  if (!request)
    throw new UserError(
      `Claude Code sent no request to the preflight server at ${server.url} (${redactCredentials(statusText, connection)}). ` +
        `"${context.executable}" must be able to connect to this machine's loopback interface. ` +
        'If it runs in a container or a sandbox, pass a local executable with --claude-path.',
    );
  return {
    listing: extractListing(request),
    requestHash: hashRequest(request, launch.cwd, context.temporaryDirectory),
    // The request omits the `[1m]` suffix, which selects the context window and with it the listing budget.
    model: request.model + (/\[1m\]$/i.exec(state.model ?? '')?.[0] ?? ''),
    effort: request.output_config?.effort ?? null,
    hostVersion: state.claude_code_version ?? 'unknown',
    commands: (state.commands ?? []).flatMap(({ name, aliases = [] }) => [name, ...aliases]),
    estimatedRunCostUsd: costUsd,
    cachedCostRatios: computeCachedCostRatios(request),
    requestLength: JSON.stringify(request).length,
    skillNames,
    ...(context.savesTranscript && { transcript: await readTranscript(claude, launch) }),
  };
}

async function probeWorkspace(context: LaunchContext, workspace: Workspace, choice: ModelChoice) {
  await using started = await startProbeProcess(context, workspace, choice);
  return { ...started.state, skillNames: await listSkillNames(started.claude) };
}

/** Creates personal commands with the names and descriptions of skills that only the user's login has. */
function writeStubCommands(configDirectory: string, commands: { name: string; description?: string }[]): void {
  const files = commands.map(({ name, description }) => [
    `commands/${name.replace(/[^\w:-]/g, '-').replaceAll(':', '/')}.md`,
    `---\ndescription: ${JSON.stringify(description ?? name)}\n---\n`,
  ]);
  writeFileTree(configDirectory, createFileTree(Object.fromEntries(files)));
}

/**
 * Records the request of a run. A provider can change the model and the skills, so both are compared with those of a
 * process that has the user's login, and the request is recorded again if they differ. A gateway can change neither.
 */
export async function runPreflight(
  context: LaunchContext,
  workspace: Workspace,
  choice: ModelChoice,
): Promise<RequestCapture> {
  const { connection, account = {} } = context;
  const { type, provider } = describeLogin(account, connection);
  const isPlainGateway = provider === 'gateway' && type !== 'subscription' && !hasManagedSettings(connection);
  const needsProbe = !connection.isLoopback && !isPlainGateway;
  const [preflight, actual] = await awaitAll([
    captureRequest(context, (redirected) => createIsolatedLaunch(redirected, workspace, choice), needsProbe),
    needsProbe ? probeWorkspace(context, workspace, choice) : undefined,
  ]);
  if (!actual) return preflight;

  const [actualNames, recordedNames] = [new Set(actual.skillNames), new Set(preflight.skillNames)];
  const { model = preflight.model, commands = [] } = actual;
  if (model === preflight.model && actualNames.symmetricDifference(recordedNames).size === 0) return preflight;
  const skillOverrides = Object.fromEntries([...recordedNames.difference(actualNames)].map((name) => [name, 'off']));
  const additionalCommands = commands.filter(({ name }) => actualNames.has(name) && !recordedNames.has(name));
  const settings = mergeSettings(connection.settings, { skillOverrides });
  return await captureRequest({ ...context, connection: { ...connection, settings } }, (redirected) => {
    const launch = createIsolatedLaunch(redirected, workspace, { ...choice, model }, [], 'user,project');
    writeStubCommands(launch.env.CLAUDE_CONFIG_DIR as string, additionalCommands);
    return launch;
  });
}
