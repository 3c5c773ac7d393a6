import { join } from 'node:path';
import type { Login } from '../../runner/host.ts';
import { type Env, filterKeys } from '../shared/variables.ts';
import { type Connection, getEffectiveEnv, usesCloudProvider } from './connection.ts';
import { getConfigDirectory, getStateFile, readSettings } from './settings.ts';

/** The `account` of the `initialize` response. */
export interface Account {
  apiProvider?: string;
  apiKeySource?: string;
  tokenSource?: string;
  /** Such as `Claude Pro`. Set only for a stored subscription that is in use. */
  subscriptionType?: string;
}

const OAUTH_TOKEN_VARIABLE = 'CLAUDE_CODE_OAUTH_TOKEN';
const FIRST_PARTY_HOST = 'api.anthropic.com';
/** The keys of `.claude.json` that shape the request: cached feature flags, the account's profile and usage counts. */
const REQUEST_STATE_KEY = /^cached|Cache$|^(oauthAccount|skillUsage)$/;

/** The CLI repairs an invalid file, and until then treats it as empty. */
export function readStateFile(file: string): Record<string, unknown> {
  try {
    return readSettings(file, 500);
  } catch {
    return {};
  }
}

export function readRequestState(env: Env): Record<string, unknown> {
  return filterKeys(readStateFile(getStateFile(env)), (key) => REQUEST_STATE_KEY.test(key));
}

/** Infers the account from variables and files, in the CLI's order of precedence. Starts no process and no helper. */
export function readStoredAccount(connection: Connection): Account {
  const env = getEffectiveEnv(connection);
  if (usesCloudProvider(env)) return { apiProvider: 'cloud' };
  if (env.ANTHROPIC_AUTH_TOKEN) return { tokenSource: 'ANTHROPIC_AUTH_TOKEN' };
  if (env.ANTHROPIC_API_KEY) return { apiKeySource: 'ANTHROPIC_API_KEY' };
  if (connection.managedSettings?.apiKeyHelper ?? connection.settings.apiKeyHelper)
    return { apiKeySource: 'apiKeyHelper' };
  if (env[OAUTH_TOKEN_VARIABLE]) return { tokenSource: OAUTH_TOKEN_VARIABLE };
  const { oauthAccount, primaryApiKey } = readStateFile(getStateFile(env));
  if (primaryApiKey) return { apiKeySource: '/login managed key' };
  const credentialsFile = join(env.CLAUDE_SECURESTORAGE_CONFIG_DIR || getConfigDirectory(env), '.credentials.json');
  const { claudeAiOauth } = readStateFile(credentialsFile);
  if (claudeAiOauth) return { subscriptionType: Object(claudeAiOauth).subscriptionType ?? '' };
  // On macOS the credentials are in the keychain, and only the profile is in a file.
  const { organizationType } = Object(oauthAccount);
  return /^claude_/.test(organizationType) ? { subscriptionType: organizationType } : {};
}

/** Returns a value such as `pro`, `''` for an unknown plan, or undefined if the login is not a subscription. */
export function getSubscriptionPlan({ subscriptionType, tokenSource, apiKeySource }: Account): string | undefined {
  if (apiKeySource) return undefined;
  if (subscriptionType === undefined && tokenSource !== OAUTH_TOKEN_VARIABLE) return undefined;
  return /pro|max|team|enterprise/.exec(subscriptionType?.toLowerCase() ?? '')?.[0] ?? '';
}

function describeCredential(account: Account): Omit<Login, 'provider'> {
  const { apiKeySource, tokenSource = 'none' } = account;
  const plan = getSubscriptionPlan(account);
  if (plan !== undefined)
    return {
      type: 'subscription',
      description: `Claude subscription (${plan || account.tokenSource || 'unknown plan'})`,
    };
  if (!apiKeySource && tokenSource === 'none') return { type: 'none', description: 'none' };
  if (!apiKeySource || tokenSource === 'ANTHROPIC_AUTH_TOKEN')
    return { type: 'token', description: `token from ${tokenSource}` };
  const hasSubscription = tokenSource === 'claude.ai' || tokenSource === OAUTH_TOKEN_VARIABLE;
  const warning = `The API key from ${apiKeySource} takes precedence over your Claude subscription, even if you declined it in Claude Code. Remove it to use the subscription.`;
  return {
    type: 'api-key',
    description: `API key from ${apiKeySource}, billed per token`,
    ...(hasSubscription && { warning }),
  };
}

export function describeLogin(account: Account, connection: Connection): Login {
  const { apiProvider: provider = 'firstParty' } = account;
  if (provider !== 'firstParty') return { type: 'cloud', provider, description: `${provider} credentials` };
  const credential = describeCredential(account);
  const hostname = URL.parse(getEffectiveEnv(connection).ANTHROPIC_BASE_URL ?? '')?.hostname ?? FIRST_PARTY_HOST;
  if (hostname === FIRST_PARTY_HOST) return { ...credential, provider: 'anthropic' };
  return { ...credential, provider: 'gateway', description: `${credential.description}; gateway ${hostname}` };
}
