import type { PriorMessage } from '../../formats/eval-case.ts';
import { UserError } from '../../util/errors.ts';
import type { ProcessRequest } from '../shared/definition.ts';
import { type AppServer, initializeServer, sendRequest } from './app-server.ts';
import type { Credential } from './stored-login.ts';

const ENDPOINT_KEYS = ['model_provider', 'openai_base_url'] as const;

type EndpointConfig = Partial<Record<(typeof ENDPOINT_KEYS)[number], string | null>>;

export interface ThreadOptions {
  /** The `config.toml` of the process. */
  config: EndpointConfig;
  credential?: Credential;
}

interface ThreadStartResponse {
  thread: { id: string };
  approvalPolicy: unknown;
  approvalsReviewer: string;
}

/** A managed configuration takes precedence, and could send a preflight or an `--offline` run to a real model. */
async function validateEndpoint(server: AppServer, expected: EndpointConfig): Promise<void> {
  const { config } = await sendRequest<{ config: EndpointConfig }>(server, 'config/read', {});
  const key = ENDPOINT_KEYS.find((name) => expected[name] && config[name] !== expected[name]);
  if (key)
    throw new UserError(
      `The managed configuration of Codex sets ${key}, so its request cannot be recorded on this machine, and no query was run. Use another machine or host.`,
    );
}

const toResponseItem = ({ role, content }: PriorMessage) => ({
  type: 'message',
  role,
  content: [{ type: role === 'user' ? 'input_text' : 'output_text', text: content }],
});

/** With the policy `untrusted`, Codex waits for an approval before every command and patch. Returns the thread's id. */
export async function startThread(
  server: AppServer,
  request: ProcessRequest,
  { config, credential }: ThreadOptions,
): Promise<string> {
  await initializeServer(server);
  await validateEndpoint(server, config);
  if (credential) await sendRequest(server, 'account/login/start', credential);
  const { thread, approvalPolicy, approvalsReviewer } = await sendRequest<ThreadStartResponse>(server, 'thread/start', {
    ...{ cwd: request.workspace.directory, ephemeral: true, disableMcp: true, experimentalRawEvents: true },
    ...{ sandbox: 'read-only', approvalPolicy: 'untrusted', approvalsReviewer: 'user' },
  });
  if (approvalPolicy !== 'untrusted' || approvalsReviewer !== 'user')
    throw new UserError(
      'The managed requirements of Codex do not let skill-trigger approve each command, so no query was run. Ask your administrator to allow the approval policy "untrusted".',
    );
  const items = request.priorMessages.map(toResponseItem);
  if (items.length > 0) await sendRequest(server, 'thread/inject_items', { threadId: thread.id, items });
  return thread.id;
}
