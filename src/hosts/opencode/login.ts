import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import PQueue from 'p-queue';
import type { Login } from '../../runner/host.ts';
import { lockLogin } from '../shared/login-lock.ts';
import type { Env } from '../shared/variables.ts';
import { getUserDirectory, type ProviderConfig } from './user-config.ts';

interface Credential {
  type: 'oauth' | 'api' | 'wellknown';
  /** In epoch milliseconds. 0 for a token that does not expire. */
  expires?: number;
}

const CLOUD_PROVIDER = /^(amazon-bedrock|google-vertex|azure)/;
const SECRET_KEY = /key|token|secret|password|credential|authorization|^(access|refresh)$/i;
/** OpenCode refreshes a token up to 2 minutes before it expires. */
const REFRESH_MARGIN_MS = 150_000;
const REFRESH_TIMEOUT_MS = 30_000;

/** All connections of this process share the user's login file. */
const refreshQueue = new PQueue({ concurrency: 1 });

export const getLoginFile = (env: Env) => join(getUserDirectory(env, 'DATA'), 'auth.json');

/** Returns undefined for an invalid file, which OpenCode treats as empty. A file is invalid while OpenCode writes it. */
export function readJsonFile<Value>(file: string): Partial<Value> | undefined {
  try {
    return existsSync(file) ? Object(JSON.parse(readFileSync(file, 'utf8'))) : {};
  } catch {
    return undefined;
  }
}

export const readCredentials = (file: string) => readJsonFile<Record<string, Credential>>(file);

/** Moves the texts under keys that denote a secret, at any depth, from `value` to `secrets`. */
export function separateSecrets(value: unknown): { publicText: string; secrets: string[] } {
  const secrets: string[] = [];
  const publicText = JSON.stringify(value, (key, child) => {
    if (typeof child !== 'string' || !SECRET_KEY.test(key)) return child;
    secrets.push(child, ...child.split(/\s/));
    return undefined;
  });
  return { publicText, secrets };
}

export function describeLogin(provider: string, config: ProviderConfig, credential: Credential | undefined): Login {
  if (credential?.type === 'oauth') return { type: 'subscription', provider, description: `${provider} login` };
  const { apiKey, baseURL } = config.provider?.[provider]?.options ?? {};
  const hostname = URL.parse(String(baseURL))?.hostname;
  const suffix = hostname ? `; endpoint ${hostname}` : '';
  if (apiKey || credential) {
    const source = apiKey ? 'the OpenCode configuration' : 'auth.json';
    return { type: 'api-key', provider, description: `${provider} API key from ${source}${suffix}` };
  }
  const type = CLOUD_PROVIDER.test(provider) ? 'cloud' : 'api-key';
  return { type, provider, description: `${provider} credentials from the environment, if it needs any${suffix}` };
}

function canRefresh(loginFile: string, provider: string): boolean {
  const credentials = readCredentials(loginFile);
  const expires = credentials?.[provider]?.expires;
  return !credentials || (expires !== undefined && expires > 0 && expires < Date.now() + REFRESH_MARGIN_MS);
}

/**
 * A refresh token is single-use, and OpenCode refreshes separately for each working directory, so parallel requests
 * would log the user out. If the next request can refresh the token, this waits until no other one can, and returns a
 * lock that must be released at the first response.
 */
export async function acquireRefreshLock(loginFile: string, provider: string) {
  if (!canRefresh(loginFile, provider)) return undefined;
  const acquisition = Promise.withResolvers<void>();
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  refreshQueue
    .add(async () => {
      using _lock = await lockLogin(dirname(loginFile));
      acquisition.resolve();
      using _timer = setTimeout(release, REFRESH_TIMEOUT_MS);
      await released;
    })
    .catch(acquisition.reject);
  await acquisition.promise;
  if (!canRefresh(loginFile, provider)) release();
  return { released, release };
}

/** Terminating OpenCode before it has stored a refreshed token would log the user out. */
export const waitForRefresh = () => refreshQueue.onIdle();
