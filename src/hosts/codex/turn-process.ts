import type { HostEvent, HostProcess } from '../../runner/host.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { type AppServer, AppServerError, type FileChange, type ServerMessage } from './app-server.ts';
import { EventTranslator } from './event-translator.ts';
import { isAllowedCommand, isAllowedPatch } from './guard.ts';
import type { CredentialSource } from './stored-login.ts';
import { startThread, type ThreadOptions } from './thread.ts';

interface TurnOptions extends ThreadOptions {
  /** Replaces a `credential` that the API rejects. */
  credentials?: CredentialSource;
}

/** How long an interrupted process may take to complete its response, which has the token counts. */
const USAGE_TIMEOUT_MS = 500;
/** Codex reports a failed stream only after its tools have finished, so an approval cannot wait without limit. */
const RESPONSE_END_TIMEOUT_MS = 1000;

const UNAPPROVED_COMMAND: HostEvent = {
  type: 'error',
  isRetryable: false,
  message:
    'Codex ran a command without an approval, so runs are not isolated. Ask your administrator to remove the allow rules from the system configuration of Codex.',
};

/** Starts a thread, which then waits for its prompt. */
export async function startTurnProcess(
  server: AppServer,
  request: ProcessRequest,
  options: TurnOptions,
): Promise<HostProcess> {
  const { credential, credentials } = options;
  const threadId = await startThread(server, request, options).catch((error) => {
    if (error instanceof AppServerError) return error;
    throw error;
  });
  const translator = new EventTranslator(request);
  const pendingApprovals: object[] = [];
  const changesByItemId = new Map<string, FileChange[] | undefined>();
  const reviewedItemIds = new Set<string>();
  let isInterrupted = false;
  let timer: NodeJS.Timeout | undefined;

  function sendApprovals(): void {
    clearTimeout(timer);
    timer = undefined;
    for (const approval of pendingApprovals.splice(0)) server.sendLine(approval);
  }

  function queueApproval(id: number | undefined, isAllowed: boolean | undefined): void {
    pendingApprovals.push({ id, result: { decision: isAllowed ? 'accept' : 'decline' } });
  }

  async function answerRequest({ id, method, params }: ServerMessage): Promise<void> {
    const { directory } = request.workspace;
    if ('itemId' in params) reviewedItemIds.add(String(params.itemId));
    if (method === 'item/commandExecution/requestApproval') queueApproval(id, isAllowedCommand(params, directory));
    else if (method === 'item/fileChange/requestApproval')
      queueApproval(id, request.allowsEdits && isAllowedPatch(changesByItemId.get(params.itemId) ?? [], directory));
    else if (method === 'account/chatgptAuthTokens/refresh' && credential && credentials)
      server.sendLine({ id, result: await credentials.replaceCredential(credential) });
    else server.sendLine({ id, error: { code: -32601, message: 'That is not available here. Carry on.' } });
  }

  function hasBypassedApproval({ method, params }: ServerMessage): boolean {
    // Only a command that has started has a process.
    return method === 'item/completed' && Boolean(params.item.processId) && !reviewedItemIds.has(params.item.id);
  }

  async function* streamTurn(): AsyncGenerator<HostEvent> {
    const input = [{ type: 'text', text: request.prompt }];
    server.sendLine({ id: 'turn', method: 'turn/start', params: { threadId, input } });
    for (let line = await server.readLine(); line; line = await server.readLine()) {
      if (line.method === undefined) {
        if (line.error) return yield { type: 'error', isRetryable: true, message: line.error.message };
        continue;
      }
      if (!isInterrupted && hasBypassedApproval(line)) return yield UNAPPROVED_COMMAND;
      for (const event of translator.translateMessage(line)) if (!isInterrupted) yield event;
      if (line.method === 'turn/completed' || (isInterrupted && !translator.isStreaming)) return;
      if (isInterrupted) continue;
      if (line.method === 'item/started') changesByItemId.set(line.params.item.id, line.params.item.changes);
      if (line.id !== undefined) await answerRequest(line);
      // An unanswered approval blocks the next request until the consumer has seen the end of the message.
      if (!translator.isStreaming) sendApprovals();
      else if (pendingApprovals.length > 0) timer ??= setTimeout(sendApprovals, RESPONSE_END_TIMEOUT_MS);
    }
    if (!isInterrupted) yield { type: 'error', isRetryable: true, message: await server.terminate() };
  }

  return {
    async *streamEvents() {
      if (threadId instanceof Error) return yield { type: 'error', isRetryable: true, message: threadId.message };
      yield* streamTurn();
      server.requestExit();
      yield { type: 'usage', usage: translator.usage };
    },
    interrupt() {
      if (isInterrupted) return;
      isInterrupted = true;
      clearTimeout(timer);
      if (translator.isStreaming) timer = setTimeout(server.requestExit, USAGE_TIMEOUT_MS);
      else server.requestExit();
    },
    async [Symbol.asyncDispose]() {
      clearTimeout(timer);
      await server.terminate();
    },
  };
}
