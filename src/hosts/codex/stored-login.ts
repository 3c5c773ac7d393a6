import { existsSync } from 'node:fs';
import { UserError } from '../../util/errors.ts';
import type { ConnectionContext } from '../shared/definition.ts';
import { spawnJsonLineProcess } from '../shared/json-line-process.ts';
import { lockLogin } from '../shared/login-lock.ts';
import { type AppServer, AppServerError, initializeServer, sendRequest } from './app-server.ts';
import { LOGIN_REMEDY } from './errors.ts';
import type { UserConfig } from './user-config.ts';

/** The parameters of `account/login/start`. They contain no refresh token, so a run cannot consume the user's. */
export type Credential =
  | { type: 'apiKey'; apiKey: string }
  | { type: 'chatgptAuthTokens'; accessToken: string; chatgptAccountId: string; chatgptPlanType?: string };

export interface StoredLogin {
  credential: Credential;
  /** The account's default, which can differ from that of the catalog in the executable. */
  defaultModel?: string;
}

interface TokenClaims {
  exp?: number;
  'https://api.openai.com/auth'?: { chatgpt_account_id?: string; chatgpt_plan_type?: string };
}

/** Codex refreshes a token from five minutes before it expires. */
const REFRESH_MARGIN_MS = 4 * 60_000;

function decodeClaims(token: string): TokenClaims {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) as TokenClaims;
  } catch {
    return {};
  }
}

/** Has the type and the plan of `credential`, because the request can depend on them. */
export function createPlaceholderCredential(credential: Credential): Credential {
  if (credential.type === 'apiKey') return { type: 'apiKey', apiKey: 'placeholder' };
  const accessToken = [{ alg: 'none' }, {}, {}]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return { ...credential, accessToken, chatgptAccountId: 'placeholder' };
}

async function requestLogin(server: AppServer, forcesRefresh: boolean): Promise<StoredLogin | undefined> {
  await initializeServer(server);
  const { authMethod, authToken } = await sendRequest<{ authMethod: string | null; authToken: string | null }>(
    server,
    'getAuthStatus',
    { includeToken: true, refreshToken: forcesRefresh },
  );
  if (authMethod && authMethod !== 'apikey' && authMethod !== 'chatgpt')
    throw new UserError(`Codex's login type "${authMethod}" is not supported. ${LOGIN_REMEDY}`);
  if (!authToken) return undefined;
  if (authMethod === 'apikey') return { credential: { type: 'apiKey', apiKey: authToken } };
  const { chatgpt_account_id = '', chatgpt_plan_type } = decodeClaims(authToken)['https://api.openai.com/auth'] ?? {};
  const { data } = await sendRequest<{ data: { model: string; isDefault: boolean }[] }>(server, 'model/list', {});
  return {
    defaultModel: data.find(({ isDefault }) => isDefault)?.model,
    credential: {
      ...{ type: 'chatgptAuthTokens', accessToken: authToken },
      ...{ chatgptAccountId: chatgpt_account_id, chatgptPlanType: chatgpt_plan_type },
    },
  };
}

/**
 * Asks a process in the user's own `CODEX_HOME`, so Codex itself stores a refreshed token in its file or keychain. The
 * process starts no thread, and so no hook or MCP server.
 */
export async function readStoredLogin(
  { executable, temporaryDirectory, signal }: ConnectionContext,
  { directory, env }: UserConfig,
  forcesRefresh = false,
): Promise<StoredLogin> {
  const missingLoginError = new UserError(`Codex has no valid login. ${LOGIN_REMEDY} --offline needs no login.`);
  if (!existsSync(directory)) throw missingLoginError;
  using _lock = await lockLogin(directory, signal);
  // A refresh token is single-use, so ending the process before it has stored the new one would log the user out.
  const { promise: terminationBarrier, resolve: allowTermination } = Promise.withResolvers<void>();
  await using server: AppServer = spawnJsonLineProcess('codex', {
    ...{ executable, signal, terminationBarrier, cwd: temporaryDirectory },
    args: ['app-server', '--disable', 'plugins', '--disable', 'apps'],
    env: { ...env, CODEX_HOME: directory },
  });
  const login = await requestLogin(server, forcesRefresh)
    .finally(allowTermination)
    .catch((error) => {
      signal.throwIfAborted();
      throw error instanceof AppServerError ? new UserError(`Cannot read the login of Codex: ${error.message}`) : error;
    });
  if (!login) throw missingLoginError;
  return login;
}

/** Gives all runs of a command the current credential. Only one refresh runs at a time. */
export class CredentialSource {
  /** Receives every credential, for redaction. */
  readonly #secrets: string[];
  readonly #readCredential: (forcesRefresh: boolean) => Promise<Credential>;
  readonly #replacements = new WeakMap<Credential, Promise<Credential>>();
  #credential: Credential;

  constructor(
    credential: Credential,
    secrets: string[],
    readCredential: (forcesRefresh: boolean) => Promise<Credential>,
  ) {
    this.#secrets = secrets;
    this.#readCredential = readCredential;
    this.#credential = this.#storeCredential(credential);
  }

  async getCredential(): Promise<Credential> {
    const credential = this.#credential;
    const { exp = Infinity } = credential.type === 'apiKey' ? {} : decodeClaims(credential.accessToken);
    return exp * 1000 - Date.now() < REFRESH_MARGIN_MS ? this.replaceCredential(credential, false) : credential;
  }

  /** Concurrent runs whose `credential` has expired or was rejected get the same replacement. */
  replaceCredential(credential: Credential, forcesRefresh = true): Promise<Credential> {
    return this.#replacements.getOrInsertComputed(credential, async () =>
      this.#storeCredential(await this.#readCredential(forcesRefresh)),
    );
  }

  #storeCredential(credential: Credential): Credential {
    this.#secrets.push(credential.type === 'apiKey' ? credential.apiKey : credential.accessToken);
    this.#credential = credential;
    return credential;
  }
}
