import { join } from 'node:path';
import { createLoopbackProxyEnv, type Env, filterKeys, SYSTEM_VARIABLE } from '../shared/variables.ts';
import { mergeSettings, pickRoutingValues } from './configuration/routing-settings.ts';
import { CLOUD_VARIABLE, type Connection, LOGIN_SETTINGS, LOGIN_VARIABLE } from './connection.ts';
import { type Account, getSubscriptionPlan } from './login.ts';
import { getSettingsEnv, type Settings } from './settings.ts';

/** The managed settings that affect the listing, and that the CLI ignores in other sources. */
const MANAGED_ONLY_KEYS = ['strictPluginOnlyCustomization', 'availableModels', 'enforceAvailableModels'];
const SUBSCRIPTION_SCOPES = 'user:inference user:profile user:sessions:claude_code user:mcp_servers';

const isRetainedVariable = (name: string) => !LOGIN_VARIABLE.test(name) && !CLOUD_VARIABLE.test(name);

/** The listing depends on the login type and the plan, so the placeholder has those of `account`. */
function createPlaceholderLogin(account: Account): Env {
  const plan = getSubscriptionPlan(account);
  if (plan === undefined) return { ANTHROPIC_API_KEY: 'placeholder' };
  return {
    CLAUDE_CODE_OAUTH_TOKEN: 'placeholder',
    ...(plan && { CLAUDE_CODE_SUBSCRIPTION_TYPE: plan, CLAUDE_CODE_OAUTH_SCOPES: SUBSCRIPTION_SCOPES }),
  };
}

/**
 * Replaces the credentials of a connection with placeholders, and its configuration directory with `configDirectory`.
 * The loopback server at `url` is its endpoint and its proxy, and rejects proxy requests, so no request leaves the machine.
 */
export function redirectConnection(
  { env, settings, managedSettings }: Connection,
  url: string,
  configDirectory: string,
  account: Account = {},
): Connection {
  const endpoint = { ANTHROPIC_BASE_URL: url, ...createLoopbackProxyEnv(url) };
  return {
    env: {
      ...filterKeys(env, isRetainedVariable),
      ...createPlaceholderLogin(account),
      ...endpoint,
      CLAUDE_CONFIG_DIR: configDirectory,
    },
    settings: {
      ...filterKeys(settings, (key) => !LOGIN_SETTINGS.includes(key)),
      // Settings take precedence over the variables that a wrapper script sets.
      env: { ...filterKeys(getSettingsEnv(settings), isRetainedVariable), ...endpoint },
    },
    managedSettings,
    isLoopback: true,
  };
}

/** Creates an empty configuration in `home` that can reach only the loopback server. */
export function createOfflineConnection(processEnv: Env, home: string, url: string, account?: Account): Connection {
  const env = { ...filterKeys(processEnv, (name) => SYSTEM_VARIABLE.test(name)), HOME: home, USERPROFILE: home };
  return redirectConnection({ env, settings: {} }, url, join(home, '.claude'), account);
}

export const hasManagedSettings = ({ managedSettings = {} }: Pick<Connection, 'managedSettings'>) =>
  Object.keys(managedSettings).length > 0;

/** Makes the CLI take its endpoint, login and model only from the process, so that managed settings cannot redirect it. */
export const FIXED_PROVIDER_ENV = { CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1' };

/**
 * A loopback process does not receive server-managed settings, and `FIXED_PROVIDER_ENV` disables the model variables of
 * all settings, so both are passed again. Other connections need no overrides.
 */
export function getLoopbackOverrides(connection: Connection): { args: string[]; env: Env; settings: Settings } {
  const { isLoopback, managedSettings = {} } = connection;
  if (!isLoopback || !hasManagedSettings(connection)) return { args: [], env: {}, settings: connection.settings };
  const settings = mergeSettings(connection.settings, pickRoutingValues(managedSettings));
  const managedOnlySettings = filterKeys(managedSettings, (key) => MANAGED_ONLY_KEYS.includes(key));
  return {
    args: ['--managed-settings', JSON.stringify(managedOnlySettings)],
    env: { ...getSettingsEnv(settings), ...FIXED_PROVIDER_ENV },
    settings,
  };
}
