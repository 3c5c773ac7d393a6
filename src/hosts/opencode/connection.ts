import { join } from 'node:path';
import { UserError } from '../../util/errors.ts';
import type { ConnectionContext, HostConnection, ProcessRequest } from '../shared/definition.ts';
import { createPrivateHome } from '../shared/launcher.ts';
import { SAMPLE_HEADER } from '../shared/simulated-model.ts';
import { createLoopbackProxyEnv } from '../shared/variables.ts';
import { MODEL_REMEDY } from './errors.ts';
import { estimateRequestUsage } from './event-translator.ts';
import { createProjectConfig, GENERATOR_AGENT, prepareHome } from './launch.ts';
import { getLoginFile, waitForRefresh } from './login.ts';
import { validateProjectConfigs } from './project-config.ts';
import type { HookResponse, RequestHook } from './protocol.ts';
import { RUN_ENDED } from './server.ts';
import { ServerPool } from './server-pool.ts';
import { SessionProcess } from './session-process.ts';
import { parseModelName } from './user-config.ts';
import { readUserConnection } from './user-connection.ts';
import { parseRequest } from './wire-protocol.ts';

const SIMULATED = 'simulated';

function createSimulatedProvider(url: string, modelID: string, effort: string | undefined): object {
  const models = { [modelID]: { variants: effort && { [effort]: { reasoningEffort: effort } } } };
  const options = { baseURL: `${url}/v1`, apiKey: 'placeholder' };
  return {
    enabled_providers: [SIMULATED],
    provider: { [SIMULATED]: { npm: '@ai-sdk/openai-compatible', options, models } },
  };
}

/** Records the request before OpenCode sends it, which works for the API of any provider. */
function recordPreflight(request: ProcessRequest, hook: RequestHook, model: string, version: string): HookResponse {
  const { effort, prompt } = request;
  const variants = Object.keys(hook.model.variants ?? {});
  if (effort !== undefined && !variants.includes(effort))
    throw new UserError(
      variants.length > 0
        ? `--effort must be a variant of ${model}: ${variants.join(', ')}.`
        : `${model} has no variants in OpenCode. Omit --effort.`,
    );
  const messages = [{ role: 'system' as const, content: hook.systemPrompt }];
  const chatRequest = { model, reasoning_effort: hook.variant, messages };
  request.recordRequest?.({
    ...parseRequest(chatRequest),
    // The version determines the definitions of the tools, which the hook does not receive.
    body: { ...chatRequest, version },
    estimatedCostUsd: estimateRequestUsage(hook, prompt).cost_usd,
  });
  return RUN_ENDED;
}

export async function openConnection(context: ConnectionContext): Promise<HostConnection> {
  const { executable, temporaryDirectory, signal, env, simulationUrl } = context;
  const user = simulationUrl ? undefined : readUserConnection(context);
  await using resources = new AsyncDisposableStack();
  const home = resources.use(createPrivateHome(temporaryDirectory, env));
  const offlineEnv = simulationUrl && { ...createLoopbackProxyEnv(simulationUrl), OPENCODE_DISABLE_MODELS_FETCH: '1' };
  const termination = new AbortController();
  signal.addEventListener('abort', () => waitForRefresh().then(() => termination.abort(signal.reason)));
  const pool = resources.use(
    new ServerPool({
      ...{ executable, cwd: home.directory, signal: termination.signal },
      env: { ...prepareHome(home, env, user?.config ?? {}), ...offlineEnv },
    }),
  );
  // OpenCode saves a long tool result there, and tells the model to read it.
  const resultDirectory = join(home.directory, '.local/share/opencode/tool-output');

  async function startProcess(request: ProcessRequest): Promise<SessionProcess> {
    const { purpose, workspace, effort, loopbackUrl = '' } = request;
    const modelName = request.model ?? user?.getDefaultModel() ?? SIMULATED;
    const { directory } = workspace;
    const model = user ? parseModelName(modelName) : { providerID: SIMULATED, modelID: modelName };
    if (!model.modelID) throw new UserError(`The model "${modelName}" names no provider. ${MODEL_REMEDY}`);
    if (user && purpose === 'preflight') validateProjectConfigs(context, model.providerID, request.model !== undefined);
    const simulatedProvider = simulationUrl && createSimulatedProvider(simulationUrl, modelName, effort);
    const project = { directory, config: { ...createProjectConfig(workspace), ...simulatedProvider } };
    const headers = simulationUrl ? { [SAMPLE_HEADER]: URL.parse(loopbackUrl)?.pathname.slice(1) ?? '' } : undefined;
    const session = await pool.createSession(project);
    return new SessionProcess(session, request, {
      promptOptions: { agent: purpose === 'generation' ? GENERATOR_AGENT : 'build', model, variant: effort },
      toolScope: {
        readableDirectories: [directory, resultDirectory],
        workingDirectories: [directory],
        editableDirectory: request.allowsEdits ? directory : undefined,
      },
      loginFile: user && getLoginFile(env),
      handleRequest: (hook) =>
        purpose === 'preflight' ? recordPreflight(request, hook, modelName, session.version) : { headers },
    });
  }

  const ownedResources = resources.move();
  return {
    ...{ login: user?.login, identity: user?.identity, secrets: user?.secrets, startProcess },
    isCostUnreported: user?.isCostUnreported,
    [Symbol.asyncDispose]: () => ownedResources.disposeAsync(),
  };
}
