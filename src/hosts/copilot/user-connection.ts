import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Login } from '../../runner/host.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import { type Env, filterKeys, NETWORK_VARIABLE } from '../shared/variables.ts';
import { listStoredSecrets, readConfigurationFile, readStoredLogin } from './stored-login.ts';

const TOKEN_VARIABLES = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];
/** Selects the model and its limits, on which the request depends. */
export const MODEL_VARIABLE = /^COPILOT_(MODEL|PROVIDER_(MODEL_ID|WIRE_MODEL|MAX_\w+_TOKENS))$/;
const CONNECTION_VARIABLE =
  /^(COPILOT_(PROVIDER_\w+|MODEL|AUTO_TIER|OFFLINE|GITHUB_TOKEN|GH_HOST|API_URL|DEBUG_GITHUB_API_URL|DISABLE_KEYTAR)|GH_(TOKEN|HOST)|GITHUB_TOKEN)$/;
/** These grant permissions, add skills or instructions, run code, or change the listing or a search. */
const CONFIGURATION_VARIABLE =
  /^((GITHUB_)?COPILOT_|OTEL_|USE_|TGREP_|RIPGREP_|GIT_|BASH_)|^(SKILL_CHAR_BUDGET|ENV|NODE_OPTIONS|PWD)$/i;
const CONNECTION_SETTING =
  /^(model|effortLevel|contextTier|autoTier|storeTokenPlaintext|proxyUrl|proxyKerberosServicePrincipal)$/;

export type UserConnection = ReturnType<typeof readUserConnection>;

interface ProviderRegistry {
  providers?: { name?: string; type?: string; baseUrl?: string; apiKey?: string; bearerToken?: string }[];
}

const getEndpointHost = (url: string) => URL.parse(url)?.host ?? 'an invalid URL';

function describeLogin(env: Env, userName: string | undefined, providerUrl: string | undefined): Login {
  if (providerUrl)
    return { type: 'api-key', provider: 'custom', description: `your own provider at ${getEndpointHost(providerUrl)}` };
  const variable = TOKEN_VARIABLES.find((name) => env[name]);
  if (!variable) return { type: 'subscription', provider: 'github', description: 'your GitHub Copilot subscription' };
  const warning = `${variable} overrides your Copilot CLI login, so the account of that token pays. Unset it to use the login.`;
  return {
    ...{ type: 'token', provider: 'github', description: `the GitHub token in ${variable}` },
    ...(userName && { warning }),
  };
}

/** Reads the login, the provider and the model. Starts no process. */
export function readUserConnection(userEnv: Env, requestedModel: string | undefined) {
  const directory = resolve(userEnv.COPILOT_HOME || join(getHomeDirectory(userEnv), '.copilot'));
  const configFile = join(directory, 'config.json');
  const storedLogin = readStoredLogin(configFile);
  const settings = filterKeys(readConfigurationFile(join(directory, 'settings.json')), (key) =>
    CONNECTION_SETTING.test(key),
  ) as { model?: string; effortLevel?: string };
  const model = userEnv.COPILOT_MODEL || userEnv.COPILOT_PROVIDER_MODEL_ID || settings.model;
  const providersFile = resolve(userEnv.COPILOT_PROVIDERS_CONFIG || join(directory, 'providers.json'));
  const { providers = [] }: ProviderRegistry = readConfigurationFile(providersFile);
  const provider = providers.find(({ name }) => (requestedModel ?? model)?.startsWith(`${name}/`));
  const providerUrl = provider?.baseUrl ?? userEnv.COPILOT_PROVIDER_BASE_URL;
  const login = describeLogin(userEnv, storedLogin.lastLoggedInUser?.login, providerUrl);
  const storedSecrets = listStoredSecrets(storedLogin);
  // A credential store, the GitHub CLI and a command that prints a key depend on HOME and on unknown variables.
  const hasExternalCredential =
    Boolean(userEnv.COPILOT_PROVIDER_API_KEY_COMMAND) ||
    providers.length > 0 ||
    (login.type === 'subscription' && storedSecrets.length === 0);
  const isPassed = (name: string) =>
    CONNECTION_VARIABLE.test(name) ||
    NETWORK_VARIABLE.test(name) ||
    (hasExternalCredential && !CONFIGURATION_VARIABLE.test(name));
  const env: Env = {
    ...filterKeys(userEnv, isPassed),
    ...(existsSync(providersFile) && { COPILOT_PROVIDERS_CONFIG: providersFile }),
  };
  return {
    ...{ env, configFile, settings, model, login },
    identity: [
      ...[login.provider, providerUrl, providers.map(({ name, type, baseUrl }) => [name, type, baseUrl])],
      ...['PROVIDER_TYPE', 'PROVIDER_WIRE_API', 'API_URL', 'AUTO_TIER'].map((name) => env[`COPILOT_${name}`]),
      env.COPILOT_GH_HOST ?? env.GH_HOST ?? storedLogin.lastLoggedInUser?.host,
    ],
    secrets: [...storedSecrets, ...providers.flatMap(({ apiKey = '', bearerToken = '' }) => [apiKey, bearerToken])],
  };
}
