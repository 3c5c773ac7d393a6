import { VERSION } from '../../util/version.ts';
import type { JsonLineProcess } from '../shared/json-line-process.ts';

export interface TurnError {
  message: string;
  /** A code, or an object whose only key is the code. */
  codexErrorInfo?: string | Record<string, { httpStatusCode?: number | null }> | null;
  additionalDetails?: string | null;
}

/** An item of the Responses API, as the model sent or receives it. */
export interface ResponseItem {
  type?: string;
  role?: string;
  name?: string;
  /** The script of `exec`, or the patch of `apply_patch`. */
  input?: string;
  content?: { text?: string }[];
  output?: string | { text?: string }[];
  tools?: { name?: string }[];
}

export interface FileChange {
  path: string;
  kind?: { move_path?: string | null };
}

/** The app server's own view of a message or a tool call. */
export interface ThreadItem {
  type: string;
  id: string;
  text?: string;
  command?: string;
  cwd?: string;
  processId?: string | null;
  aggregatedOutput?: string | null;
  changes?: FileChange[];
}

export interface CommandApproval {
  kind?: string;
  command?: string | null;
  cwd?: string | null;
  networkApprovalContext?: object | null;
  additionalPermissions?: object | null;
}

export interface TokenUsage {
  /** Includes the cached tokens. */
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens: number;
  outputTokens: number;
}

export type RateLimits = Partial<Record<'primary' | 'secondary', { usedPercent: number } | null>>;

interface ParamsByMethod {
  'rawResponseItem/completed': { item: ResponseItem };
  'rawResponse/completed': { usage: TokenUsage | null };
  'item/started': { item: ThreadItem };
  'item/completed': { item: ThreadItem };
  'item/agentMessage/delta': { delta: string };
  'item/reasoning/textDelta': object;
  'item/reasoning/summaryTextDelta': object;
  'item/commandExecution/requestApproval': CommandApproval;
  'item/fileChange/requestApproval': { itemId: string };
  'account/chatgptAuthTokens/refresh': object;
  'account/rateLimits/updated': { rateLimits: RateLimits };
  'model/rerouted': { toModel: string };
  'turn/completed': { turn: { status: string; error?: TurnError | null } };
  error: { error: TurnError; willRetry: boolean };
}

/** A notification, or with an `id` a request that the server waits for. Only the methods that are used are declared. */
export type ServerMessage = {
  [Method in keyof ParamsByMethod]: { method: Method; id?: number; params: ParamsByMethod[Method] };
}[keyof ParamsByMethod];

type ServerResponse = { method?: undefined; id: string; result?: unknown; error?: { message: string } };

/** A `codex app-server` process, which speaks JSON-RPC. */
export type AppServer = JsonLineProcess<ServerMessage | ServerResponse>;

export class AppServerError extends Error {}

const REQUEST_TIMEOUT_MS = 60_000;

/** Discards the messages that precede the response, so use it only before a turn. Rejects with an `AppServerError`. */
export async function sendRequest<Result>(server: AppServer, method: string, params: object): Promise<Result> {
  using _timer = setTimeout(server.requestExit, REQUEST_TIMEOUT_MS);
  server.sendLine({ id: method, method, params });
  for (let line = await server.readLine(); line; line = await server.readLine()) {
    if (line.method !== undefined || line.id !== method) continue;
    if (line.error) throw new AppServerError(line.error.message);
    return line.result as Result;
  }
  throw new AppServerError(await server.terminate());
}

export async function initializeServer(server: AppServer): Promise<void> {
  await sendRequest(server, 'initialize', {
    clientInfo: { name: 'skill-trigger', version: VERSION },
    capabilities: { experimentalApi: true },
  });
  server.sendLine({ method: 'initialized' });
}
