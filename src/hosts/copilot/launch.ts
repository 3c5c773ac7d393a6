import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { HostEvent, HostProcess } from '../../runner/host.ts';
import { UserError } from '../../util/errors.ts';
import { createFileTree, writeFileTree } from '../../util/file-tree.ts';
import { isolateGitVariables } from '../../util/git.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { attachResources, createStreamProcess } from '../shared/stream-process.ts';
import { type Env, filterKeys } from '../shared/variables.ts';
import { type CopilotEvent, EventTranslator, LOGIN_REMEDY, readUsage } from './event-translator.ts';
import { type Guard, startGuard } from './guard.ts';
import { renderSessionLog } from './history.ts';
import { readStoredLogin, saveRefreshedTokens } from './stored-login.ts';
import { MODEL_VARIABLE, type UserConnection } from './user-connection.ts';

const ARGUMENTS = [
  ...['--output-format', 'json', '--log-level', 'none', '--disable-builtin-mcps', '--no-remote-export'],
  // Retrieval would select skills for each query on a server, so that no preflight could record the listing.
  ...['--dynamic-retrieval', 'skills=off'],
  // These apply if the guard is disabled.
  ...['--deny-tool', 'write', 'url'],
];
const GENERATION_ARGUMENTS = ['--no-custom-instructions', '--available-tools', 'none'];
const DEFAULT_MODEL_TIMEOUT_MS = 60_000;
const HOOKS_DISABLED_MESSAGE =
  'Copilot CLI did not call the hook that keeps a run read-only. A managed policy, such as allowManagedHooksOnly, disables it. Ask your administrator, or use another host.';

function createLoopbackEnv(url: string, { env }: UserConnection): Env {
  return {
    ...filterKeys(env, (name) => MODEL_VARIABLE.test(name)),
    COPILOT_OFFLINE: 'true',
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: 'placeholder',
  };
}

/** Writes the private `COPILOT_HOME` of one process, and starts its guard. `resources` must outlive the process. */
async function prepareLaunch(
  user: UserConnection,
  request: ProcessRequest,
  resources: AsyncDisposableStack,
  blocksPrompt = false,
) {
  const { homeDirectory, workspace, loopbackUrl, priorMessages, allowsEdits, model } = request;
  const { effort = user.settings.effortLevel } = request;
  const [directory, outputDirectory] = [join(homeDirectory, '.copilot'), join(homeDirectory, 'tmp')];
  mkdirSync(outputDirectory, { recursive: true });
  const guard = resources.use(
    await startGuard({ workspaceDirectory: workspace.directory, outputDirectory, allowsEdits, blocksPrompt }),
  );
  // Read for each process, because an earlier one can have refreshed a token.
  const login = loopbackUrl ? {} : readStoredLogin(user.configFile);
  const sessionId = priorMessages.length > 0 && randomUUID();
  const files = {
    'config.json': login,
    'settings.json': loopbackUrl ? {} : user.settings,
    'hooks/guard.json': guard.hooksFile,
    ...(sessionId && {
      [`session-state/${sessionId}/events.jsonl`]: renderSessionLog(sessionId, workspace.directory, priorMessages),
    }),
  };
  writeFileTree(directory, createFileTree(files));
  resources.defer(() => saveRefreshedTokens(user.configFile, join(directory, 'config.json'), login));

  const usageFile = join(directory, 'usage.json');
  const args = [
    ...ARGUMENTS,
    `--usage-output-file=${usageFile}`,
    ...(request.purpose === 'generation' ? GENERATION_ARGUMENTS : []),
    ...(model ? [`--model=${model}`] : []),
    ...(effort ? [`--reasoning-effort=${effort}`] : []),
    ...(sessionId ? [`--resume=${sessionId}`] : []),
  ];
  const noProxy = [user.env.no_proxy ?? user.env.NO_PROXY ?? [], '127.0.0.1'].flat().join(',');
  const env = {
    ...isolateGitVariables(loopbackUrl ? createLoopbackEnv(loopbackUrl, user) : user.env),
    ...{ COPILOT_HOME: directory, TMPDIR: outputDirectory, TEMP: outputDirectory, TMP: outputDirectory },
    // The requests of a hook must not go to the user's proxy.
    ...{ COPILOT_HOOK_ALLOW_LOCALHOST: '1', NO_PROXY: noProxy, no_proxy: noProxy },
  };
  return { guard, usageFile, args, env };
}

/** Lets the tools of a message run once the consumer has accepted all of its events. */
function gateToolCalls(hostProcess: HostProcess, guard: Guard): HostProcess {
  let isInterrupted = false;
  return {
    ...hostProcess,
    async *streamEvents() {
      let callCount = 0;
      for await (const event of hostProcess.streamEvents()) {
        yield event;
        if (event.type === 'tool-call') callCount += 1;
        if (event.type !== 'message-end' || isInterrupted) continue;
        guard.releaseToolCalls(callCount);
        callCount = 0;
      }
    },
    interrupt() {
      isInterrupted = true;
      hostProcess.interrupt();
    },
  };
}

export async function startProcess(user: UserConnection, request: ProcessRequest): Promise<HostProcess> {
  await using resources = new AsyncDisposableStack();
  const { guard, usageFile, args, env } = await prepareLaunch(user, request, resources);
  const translator = new EventTranslator(request);
  const hostProcess = createStreamProcess<CopilotEvent>(() => request.spawn(args, { env, input: request.prompt }), {
    translateLine: (event): HostEvent[] =>
      event.type === 'model.call_start' && !guard.isActive()
        ? [{ type: 'error', isRetryable: false, message: HOOKS_DISABLED_MESSAGE }]
        : translator.translateEvent(event),
    getUsage: () => readUsage(usageFile),
  });
  resources.use(hostProcess);
  return attachResources(gateToolCalls(hostProcess, guard), resources.move());
}

/** Logs in, and returns the model that the CLI selects. The guard blocks the prompt, so no tokens are consumed. */
export async function probeModel(user: UserConnection, request: ProcessRequest): Promise<string> {
  await using resources = new AsyncDisposableStack();
  const { args, env } = await prepareLaunch(user, { ...request, loopbackUrl: undefined }, resources, true);
  // `request.spawn` belongs to a preflight, whose proxy rejects every request.
  const child = resources.use(
    request.spawn<CopilotEvent>(args, { env: { HTTPS_PROXY: undefined, ...env }, input: 'preflight' }),
  );
  const timer = setTimeout(child.requestExit, DEFAULT_MODEL_TIMEOUT_MS);
  resources.defer(() => clearTimeout(timer));
  let message: string | undefined;
  for (let event = await child.readLine(); event; event = await child.readLine()) {
    if (event.type === 'session.tools_updated') return event.data.model;
    if (event.type === 'session.error') message ??= event.data.message;
  }
  const [cause = ''] = (message ?? (await child.terminate())).split('\n');
  throw new UserError(
    `Copilot CLI cannot start a session: ${cause.replace(/\.?$/, '.')} ${LOGIN_REMEDY} --offline needs no login.`,
  );
}
