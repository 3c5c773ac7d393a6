import { join } from 'node:path';
import { omitRepositoryVariables } from '../../util/git.ts';
import { type Env, filterKeys, listSecretValues, redactSecretValues } from '../shared/variables.ts';
import {
  getConfigDirectory,
  getReadDenyRules,
  getSettingsEnv,
  readGlobalEnv,
  readSettings,
  type Settings,
} from './settings.ts';

/** How `claude` reaches a model. Secrets are passed in `env` or in a private settings file, never in arguments. */
export interface Connection {
  env: Env;
  settings: Settings;
  /** The organization's settings, from files, MDM or the server. The CLI loads them itself, with any setting sources. */
  managedSettings?: Settings;
  /** Set when the endpoint is a loopback server of this process, and the credentials are placeholders. */
  isLoopback?: boolean;
}

export const LOGIN_SETTINGS = [
  'apiKeyHelper',
  'customHeadersHelper',
  'proxyAuthHelper',
  'awsAuthRefresh',
  'awsCredentialExport',
  'gcpAuthRefresh',
  'forceLoginMethod',
  'forceLoginOrgUUID',
  'forceLoginGatewayUrl',
];
const MODEL_SETTINGS = [
  'model',
  'modelOverrides',
  'modelSettings',
  'effortLevel',
  'alwaysThinkingEnabled',
  'promptCacheTtl',
  'skillListingMaxDescChars',
  'skillListingBudgetFraction',
  'disableBundledSkills',
];

/** A parent Claude Code process sets variables under these prefixes, and new ones with each release. */
const CLAUDE_VARIABLE = /^(CLAUDE|AI_AGENT$)/;
const INHERITED_SUFFIXES = [
  'USE_\\w+|SKIP_\\w+_AUTH|SKIP_AWS_CRED_CACHE|AWS_\\w+|PROVIDER_MANAGED_BY_HOST|ENABLE_GATEWAY_MODEL_DISCOVERY',
  'OAUTH_(TOKEN|REFRESH_TOKEN|SCOPES|CLIENT_ID)|CUSTOM_OAUTH_URL|SUBSCRIPTION_TYPE|RATE_LIMIT_TIER',
  'FORCE_WINDOWS_CREDMAN|FEDERATION_CACHE_DIR|\\w+_HELPER_TTL_MS',
  'CLIENT_\\w+|CERT_STORE|PROXY_\\w+|HTTPS?_PROXY|ENABLE_PROXY_AUTH_HELPER|CONNECT_TIMEOUT_MS',
  'EFFORT_LEVEL|ALWAYS_ENABLE_EFFORT|MAX_(OUTPUT|CONTEXT)_TOKENS|EXTRA_(BODY|METADATA)|ATTRIBUTION_HEADER',
  'DISABLE_\\w+|PROMPT_CACHE_TTL|GIT_BASH_PATH|SHELL|SHELL_PREFIX|SUBPROCESS_ENV_SCRUB',
];
const INHERITED_VARIABLE = new RegExp(`^CLAUDE_((SECURESTORAGE_)?CONFIG_DIR|CODE_(${INHERITED_SUFFIXES.join('|')}))$`);
/** Selects the endpoint, the proxy or the account. */
export const LOGIN_VARIABLE =
  /^(ANTHROPIC_(?!.*MODEL|BETAS)|(HTTPS?|ALL)_PROXY$|CLAUDE_SECURESTORAGE_|CLAUDE_CODE_(USE_(?!POWERSHELL|NATIVE|COWORK)|SKIP_\w+_AUTH|(CUSTOM_)?OAUTH_|CLIENT_|HTTPS?_PROXY|PROVIDER_MANAGED))/i;
/** Selects the account of a cloud provider. Without one, only the user's own tools read these. */
export const CLOUD_VARIABLE = /^(AWS_|GOOGLE_|GCLOUD_|CLOUD_ML_|VERTEX_|AZURE_)/;
const CLOUD_PROVIDER_VARIABLE = /^CLAUDE_CODE_USE_(BEDROCK|MANTLE|VERTEX|FOUNDRY|ANTHROPIC_\w+)$/;
/** Keys and tokens are excluded, so that rotating one keeps the cached runs. */
const ENDPOINT_VARIABLE = /^(ANTHROPIC_(?!\w*(KEY|TOKEN)$)|CLAUDE_CODE_(USE_|EXTRA_|DISABLE_EXPERIMENTAL_BETAS))/;
const CLOUD_ENDPOINT_VARIABLE =
  /^(AWS_(\w*REGION|PROFILE|ENDPOINT_URL)|CLOUD_ML_REGION|VERTEX_REGION_|\w*CLOUD_PROJECT$)/;

export const isInheritedVariable = (name: string) => !CLAUDE_VARIABLE.test(name) || INHERITED_VARIABLE.test(name);

export function usesCloudProvider(env: Env): boolean {
  return Object.entries(env).some(
    ([name, value = '']) => CLOUD_PROVIDER_VARIABLE.test(name) && /^(1|true|yes|on)$/i.test(value),
  );
}

/** Reads the user's login, provider, gateway, model and effort, and none of their other configuration. */
export function readUserConnection(processEnv: Env): Connection {
  const settings = readSettings(join(getConfigDirectory(processEnv), 'settings.json'));
  const globalEnv = readGlobalEnv(processEnv);
  const configuredEnv = { ...globalEnv, ...getSettingsEnv(settings) };
  const env = { ...omitRepositoryVariables(processEnv), ...configuredEnv };
  return {
    env: filterKeys(env, isInheritedVariable),
    settings: {
      ...filterKeys(settings, (key) => LOGIN_SETTINGS.includes(key) || MODEL_SETTINGS.includes(key)),
      permissions: { deny: getReadDenyRules(settings) },
      // Only settings take precedence over the variables in `.claude.json`.
      env: filterKeys(configuredEnv, (name) => name in globalEnv),
    },
  };
}

/** Returns the variables that the CLI applies, by precedence: managed settings, other settings, the process. */
export function getEffectiveEnv({ env, settings, managedSettings = {} }: Connection): Env {
  return { ...env, ...getSettingsEnv(settings), ...getSettingsEnv(managedSettings) };
}

/** Returns the values that select the backend. They can contain secrets, so use them only as hash input. */
export function getEndpointIdentity(connection: Connection): unknown {
  const { customHeadersHelper } = { ...connection.settings, ...connection.managedSettings };
  const variables = filterKeys(getEffectiveEnv(connection), (name) => ENDPOINT_VARIABLE.test(name));
  const cloudVariables = usesCloudProvider(variables)
    ? filterKeys(getEffectiveEnv(connection), (name) => CLOUD_ENDPOINT_VARIABLE.test(name))
    : {};
  return [Object.entries({ ...variables, ...cloudVariables }).sort(), customHeadersHelper];
}

/** Gateways quote credentials in their errors. The output of an `apiKeyHelper` is unknown, so any opaque value is removed. */
export function redactCredentials(text: string, connection: Connection): string {
  return redactSecretValues(text, [connection.env, getEffectiveEnv(connection)].flatMap(listSecretValues));
}
