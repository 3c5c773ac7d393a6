import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PriorMessage } from '../../formats/eval-case.ts';
import { prepareFilePath } from '../../util/file-tree.ts';
import type { ConnectionContext, HostConnection, ProcessRequest } from '../shared/definition.ts';
import { type Env, filterKeys, listSecretValues } from '../shared/variables.ts';
import {
  API_KEY_AUTH_TYPE,
  describeLogin,
  GOOGLE_AUTH_TYPE,
  getEndpointIdentity,
  readUserConnection,
  type UserConnection,
} from './connection.ts';
import { createPolicy, NO_TOOLS_POLICY } from './guard.ts';
import { HOOK_SCRIPT } from './hook-server.ts';
import { type Launch, startGeminiProcess } from './process.ts';
import { CONFIGURATION_DIRECTORY } from './settings.ts';
import { createLoginSynchronizer } from './stored-login.ts';
import { SEARCH_TOOLS } from './stream.ts';

/** The value of `GEMINI_CLI_HOME`. The request names it, so the runs of a workspace share one for the prompt cache. */
interface ConfigurationHome {
  directory: string;
  synchronizeLogin(): void;
}

const FIXED_ENV = {
  GEMINI_CLI_NO_RELAUNCH: 'true',
  // The workspace contains no configuration, and the CLI lists no skill of a directory that is not trusted.
  GEMINI_CLI_TRUST_WORKSPACE: 'true',
  // Without this variable, an expired login would open a browser.
  NO_BROWSER: 'true',
  NO_COLOR: '1',
};
const SYSTEM_SETTINGS_VARIABLE = /^GEMINI_CLI_SYSTEM_/;
/** The system's keychain and Google Cloud's default credentials are found through these. */
const USER_SESSION_VARIABLE = /^(HOME|USERPROFILE|APPDATA|USER|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/i;
const GENERATION_SYSTEM_PROMPT = 'Follow the instructions at the start of the message.';
/** The automatic choices select a model for each query with a further request, so scores would mix two models. */
const PINNED_MODELS: Record<string, string> = {
  auto: 'pro',
  'auto-gemini-3': 'pro',
  'auto-gemini-2.5': 'gemini-2.5-pro',
};

function writeFile(directory: string, path: string, content: string): string {
  const file = prepareFilePath(directory, path);
  writeFileSync(file, content);
  return file;
}

/** The CLI runs a hook with PowerShell on Windows, and with Bash elsewhere. */
function formatHookCommand(scriptFile: string): string {
  const isWindows = process.platform === 'win32';
  const words = [process.execPath, scriptFile].map((word) => `'${word.replaceAll("'", isWindows ? "''" : "'\\''")}'`);
  return [...(isWindows ? ['&'] : []), ...words].join(' ');
}

function createSettings(connection: UserConnection, isLoopback: boolean, hookFile: string): object {
  const { authType, settings, instructionFileNames } = connection;
  const hooks = [{ type: 'command', command: formatHookCommand(hookFile) }];
  return {
    security: {
      auth: isLoopback ? { selectedType: API_KEY_AUTH_TYPE } : { ...settings.security?.auth, selectedType: authType },
    },
    // A run must not spend the account's credits when its quota is exhausted.
    billing: { overageStrategy: 'never', vertexAi: settings.billing?.vertexAi },
    context: { fileName: [...new Set([...instructionFileNames, 'GEMINI.md'])] },
    // The job executor retries, with a bounded count and a lower concurrency.
    general: { maxAttempts: 1, enableAutoUpdate: false, enableAutoUpdateNotification: false },
    // The stopping rules bound a run. On repetitive text, the CLI would add a prompt of its own and request a new response.
    model: { disableLoopDetection: true },
    privacy: { usageStatisticsEnabled: false },
    advanced: { ignoreLocalEnv: true },
    hooks: {
      BeforeModel: [{ hooks }],
      BeforeTool: [{ hooks }],
      AfterTool: [{ matcher: SEARCH_TOOLS.join('|'), hooks }],
    },
  };
}

function createHome(temporaryDirectory: string, connection: UserConnection, isLoopback: boolean): ConfigurationHome {
  const directory = mkdtempSync(join(temporaryDirectory, 'g'));
  const settings = createSettings(connection, isLoopback, writeFile(directory, 'hook.cjs', HOOK_SCRIPT));
  writeFile(directory, `${CONFIGURATION_DIRECTORY}/settings.json`, JSON.stringify(settings));
  const synchronizeLogin = isLoopback
    ? () => {}
    : createLoginSynchronizer(connection.configurationDirectory, join(directory, CONFIGURATION_DIRECTORY));
  return { directory, synchronizeLogin };
}

function getLoginEnv({ env, authType }: UserConnection, userEnv: Env): Env {
  const isSelfContained =
    authType === GOOGLE_AUTH_TYPE
      ? env.GEMINI_FORCE_ENCRYPTED_FILE_STORAGE !== 'true'
      : authType === API_KEY_AUTH_TYPE && Boolean(env.GEMINI_API_KEY);
  return { ...env, ...(!isSelfContained && filterKeys(userEnv, (name) => USER_SESSION_VARIABLE.test(name))) };
}

function renderSession(priorMessages: PriorMessage[]): string {
  const messages = priorMessages.map(({ role, content }, index) => ({
    id: `message-${index}`,
    type: role === 'user' ? 'user' : 'gemini',
    content,
  }));
  return JSON.stringify({ sessionId: randomUUID(), projectHash: 'imported', messages });
}

function createLaunch(request: ProcessRequest, model: string, home: ConfigurationHome, loginEnv: Env): Launch {
  const { purpose, priorMessages, homeDirectory, loopbackUrl } = request;
  const isGeneration = purpose === 'generation';
  const approvalToken = randomUUID();
  const policy = isGeneration ? NO_TOOLS_POLICY : createPolicy(approvalToken);
  return {
    approvalToken,
    synchronizeLogin: home.synchronizeLogin,
    args: [
      ...['--output-format', 'stream-json', `--model=${model}`],
      ...['--policy', writeFile(homeDirectory, 'policy.toml', policy)],
      // System settings can declare servers.
      ...['--allowed-mcp-server-names', approvalToken],
      ...(priorMessages.length > 0
        ? ['--session-file', writeFile(homeDirectory, 'session.json', renderSession(priorMessages))]
        : []),
    ],
    env: {
      ...(loopbackUrl ? { GEMINI_API_KEY: 'placeholder', GOOGLE_GEMINI_BASE_URL: loopbackUrl } : loginEnv),
      GEMINI_CLI_HOME: home.directory,
      ...(isGeneration && { GEMINI_SYSTEM_MD: writeFile(homeDirectory, 'system.md', GENERATION_SYSTEM_PROMPT) }),
    },
  };
}

export async function openConnection(context: ConnectionContext): Promise<HostConnection> {
  const { temporaryDirectory, env, addNote, simulation } = context;
  const connection = await readUserConnection(context);
  const loginEnv = getLoginEnv(connection, env);
  const homes = new Map<string, ConfigurationHome>();
  // The CLI loads the first such file above the workspace, and the temporary directory can be in the user's home.
  writeFile(temporaryDirectory, `${CONFIGURATION_DIRECTORY}/.env`, '');
  const getModelName = (model: string | undefined) => model || connection.model || 'auto';
  const pinnedModel = PINNED_MODELS[getModelName(context.model)];
  if (pinnedModel && !simulation)
    addNote?.(
      `Gemini CLI would select a model for each query, so all runs use ${pinnedModel}. Pass --model for another.`,
    );
  return {
    login: describeLogin(connection),
    identity: getEndpointIdentity(connection),
    secrets: listSecretValues(connection.env),
    env: {
      ...filterKeys(env, (name) => SYSTEM_SETTINGS_VARIABLE.test(name)),
      ...FIXED_ENV,
      // Otherwise each process compiles the CLI's bundle again.
      NODE_COMPILE_CACHE: join(temporaryDirectory, 'gemini-compile-cache'),
    },
    startProcess(request) {
      const isLoopback = request.loopbackUrl !== undefined;
      const home = homes.getOrInsertComputed(`${isLoopback}\n${request.workspace.directory}`, () =>
        createHome(temporaryDirectory, connection, isLoopback),
      );
      const modelName = getModelName(request.model);
      return startGeminiProcess(request, createLaunch(request, PINNED_MODELS[modelName] ?? modelName, home, loginEnv));
    },
  };
}
