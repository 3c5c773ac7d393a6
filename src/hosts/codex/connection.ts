import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify } from 'smol-toml';
import type { Login } from '../../runner/host.ts';
import { UserError } from '../../util/errors.ts';
import { prepareFilePath } from '../../util/file-tree.ts';
import type { ConnectionContext, HostConnection } from '../shared/definition.ts';
import { type Env, filterKeys } from '../shared/variables.ts';
import type { AppServer } from './app-server.ts';
import { createLaunchConfig, DESCRIPTIONS_FEATURE } from './launch-config.ts';
import { createTokenReader } from './provider-token.ts';
import {
  type Credential,
  CredentialSource,
  createPlaceholderCredential,
  readStoredLogin,
  type StoredLogin,
} from './stored-login.ts';
import { createApprovalRules } from './system-rules.ts';
import { startTurnProcess } from './turn-process.ts';
import { readUserConfig, SYSTEM_CONFIG_FILE, type UserConfig } from './user-config.ts';

const EFFORT_LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
/** The built-in providers whose login is a key, or that have none. */
const SUPPORTED_PROVIDER_IDS = ['openai', 'ollama', 'lmstudio'];
const ENDPOINT_VARIABLE = /^(CODEX_OSS_\w+|CODEX_CA_CERTIFICATE|OPENAI_(BASE_URL|ORGANIZATION|PROJECT))$/;
const TOKEN_VARIABLE = 'CODEX_PROVIDER_TOKEN';

function validateProvider({ providerId, provider, env, directory }: UserConfig): void {
  if (!provider?.base_url && !SUPPORTED_PROVIDER_IDS.includes(providerId))
    throw new UserError(
      `Codex's provider "${providerId}" is not supported, because a run has no access to the files of a cloud login. Use the provider openai, or one with a base_url in model_providers.`,
    );
  if (provider?.env_key && !env[provider.env_key])
    throw new UserError(
      `Codex's provider "${providerId}" needs the variable ${provider.env_key}. Set it in the environment or in ${directory}/.env.`,
    );
}

/** Returns undefined for a provider that does not use an OpenAI login. */
async function readLogin(context: ConnectionContext, userConfig: UserConfig): Promise<StoredLogin | undefined> {
  const { provider, providerId, env } = userConfig;
  if (!(provider ? provider.requires_openai_auth : providerId === 'openai')) return undefined;
  const apiKey = context.simulation ? 'placeholder' : env.CODEX_API_KEY;
  return apiKey ? { credential: { type: 'apiKey', apiKey } } : await readStoredLogin(context, userConfig);
}

function describeLogin({ providerId: provider, provider: settings }: UserConfig, credential?: Credential): Login {
  if (credential?.type === 'chatgptAuthTokens')
    return {
      type: 'subscription',
      provider,
      description: `ChatGPT subscription (${credential.chatgptPlanType ?? 'unknown plan'})`,
    };
  const hasKey = credential || settings?.env_key || settings?.auth || settings?.experimental_bearer_token;
  return hasKey
    ? { type: 'api-key', provider, description: `API key for the provider ${provider}` }
    : { type: 'none', provider, description: `none; provider ${provider}` };
}

/** Returns the variables that select the endpoint, and those that the provider's settings name. */
function selectProviderEnv({ env, provider }: UserConfig): Env {
  const names = [provider?.env_key, ...Object.values(provider?.env_http_headers ?? {})];
  return filterKeys(env, (name) => ENDPOINT_VARIABLE.test(name) || names.includes(name));
}

export async function openConnection(context: ConnectionContext): Promise<HostConnection> {
  if (context.effort !== undefined && !EFFORT_LEVELS.includes(context.effort))
    throw new UserError(`--effort must be one of ${EFFORT_LEVELS.join(', ')} for Codex.`);
  const userConfig = readUserConfig(context.env, context.simulation ? undefined : SYSTEM_CONFIG_FILE);
  validateProvider(userConfig);
  const { provider, providerId, settings } = userConfig;
  const storedLogin = await readLogin(context, userConfig);
  const providerEnv = selectProviderEnv(userConfig);
  const endpointEnv = filterKeys(providerEnv, (name) => ENDPOINT_VARIABLE.test(name));
  const secrets = [
    ...Object.values(filterKeys(providerEnv, (name) => !(name in endpointEnv))),
    ...[provider?.experimental_bearer_token, ...Object.values(provider?.http_headers ?? {})],
  ].filter((secret) => secret !== undefined);
  const readCredential = async (forcesRefresh: boolean) =>
    (await readStoredLogin(context, userConfig, forcesRefresh)).credential;
  const credentials = storedLogin && new CredentialSource(storedLogin.credential, secrets, readCredential);
  const readToken = provider?.auth && createTokenReader(provider.auth, userConfig, secrets);
  const launchUserConfig: UserConfig = {
    ...userConfig,
    settings: { model: storedLogin?.defaultModel, ...settings },
    ...(readToken && { provider: { ...provider, auth: undefined, env_key: TOKEN_VARIABLE } }),
  };
  const login = describeLogin(userConfig, storedLogin?.credential);

  return {
    login,
    secrets,
    identity: [
      ...[login.type, providerId, provider?.base_url, provider?.query_params, endpointEnv],
      ...[settings.openai_base_url, settings.chatgpt_base_url],
    ],
    omittedDescriptions: { hostOption: `${DESCRIPTIONS_FEATURE}=false` },
    async startProcess(request) {
      const { loopbackUrl, homeDirectory } = request;
      const configFile = prepareFilePath(homeDirectory, '.codex/config.toml');
      const config = createLaunchConfig(launchUserConfig, request, context.hostOptions);
      writeFileSync(configFile, stringify(config));
      for (const [index, rules] of createApprovalRules().entries())
        writeFileSync(prepareFilePath(homeDirectory, `.codex/rules/system-${index}.rules`), rules);
      const loginEnv = loopbackUrl ? {} : { ...providerEnv, ...(readToken && { [TOKEN_VARIABLE]: await readToken() }) };
      const credential = loopbackUrl
        ? storedLogin && createPlaceholderCredential(storedLogin.credential)
        : await credentials?.getCredential();
      const server: AppServer = request.spawn(['app-server'], {
        env: { ...loginEnv, CODEX_HOME: dirname(configFile), NO_COLOR: '1' },
      });
      return startTurnProcess(server, request, {
        config,
        credential,
        credentials: loopbackUrl ? undefined : credentials,
      });
    },
  };
}
