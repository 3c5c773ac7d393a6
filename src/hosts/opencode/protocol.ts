import type { PriorMessage } from '../../formats/eval-case.ts';

/** An entry of OpenCode's model catalogue. Prices are in dollars per million tokens. */
export interface Model {
  providerID: string;
  id: string;
  cost: { input: number; output: number };
  variants?: Record<string, unknown>;
}

export interface SessionError {
  name: string;
  data?: { message?: string; statusCode?: number; isRetryable?: boolean };
}

export type ToolInput = Record<string, unknown>;

export interface ToolPart {
  type: 'tool';
  tool: string;
  callID: string;
  state: { status: 'pending' | 'running' | 'completed' | 'error'; input: ToolInput; output?: string; error?: string };
}

export interface StepFinishPart {
  type: 'step-finish';
  reason: string;
  cost: number;
  tokens: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
}

export type Part =
  | ToolPart
  | StepFinishPart
  | { type: 'text'; id: string; text: string; time?: { end?: number } }
  | { type: 'step-start' | 'reasoning' };

export interface RetryStatus {
  type: 'retry';
  attempt: number;
  message: string;
  /** The time of the next attempt, in epoch milliseconds. */
  next: number;
  /** Set if a usage limit of the account is exhausted. */
  action?: object;
}

/** The events of OpenCode that the adapter reads. */
export type ServerEvent =
  | { type: 'http-error'; statusCode: number }
  | { type: 'message.part.updated'; part: Part }
  | { type: 'message.part.delta'; partID: string; delta: string }
  | { type: 'session.status'; status: RetryStatus | { type: 'busy' | 'idle' } }
  | { type: 'session.error'; error?: SessionError }
  | { type: 'permission.asked'; id: string; permission: string; tool?: { callID: string } };

/** OpenCode is about to send a request to the model. */
export interface RequestHook {
  type: 'request';
  model: Model;
  systemPrompt: string;
  variant?: string;
}

/** OpenCode waits for a `HookResponse` to each of these. */
export type Hook =
  | { type: 'config'; directory: string }
  | { type: 'history' }
  | RequestHook
  | { type: 'tool'; tool: string; callID: string; input: ToolInput };

export interface HookResponse {
  /** Prevents the request or the tool call. The model receives the text as the tool's result. */
  denial?: string;
  config?: object;
  priorMessages?: PriorMessage[];
  headers?: Record<string, string>;
}

/** One line that the plugin writes to stdout. */
export type PluginMessage = (ServerEvent | (Hook & { hookId: number })) & { sessionID?: string };
