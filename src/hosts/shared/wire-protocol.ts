import type { ServerResponse } from 'node:http';
import type { PriorMessage } from '../../formats/eval-case.ts';
import type { SimulatedAction } from '../../simulator/turn.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';

/** One request of a host to its model, independent of the API. */
export interface ModelRequest {
  model: string;
  effort?: string;
  /** The query, without the text that the host adds to it. */
  prompt: string;
  /** The conversation before `prompt`, without the messages that the host adds. */
  priorMessages: PriorMessage[];
  /** Starts at 1 after the prompt. */
  turn: number;
  /** Has the host's own names. `path` is the absolute path of the skill's file, if the listing names it. */
  listing: (ListingEntry & { path?: string })[];
  /** The texts of the instruction files. */
  contextTexts: string[];
  /** The results of the tool calls that follow the prompt. */
  toolResults: string[];
  hasActivatedSkill: boolean;
  /** Set if the host knows the model's prices. See `Preflight.estimatedRunCostUsd`. */
  estimatedCostUsd?: number;
  /** The parsed JSON. */
  body: unknown;
}

/** One block of a response. The simulated model uses only `SimulatedAction`, and the contract suite all of them. */
export type ModelAction =
  | SimulatedAction
  | { type: 'run-shell'; command: string }
  | { type: 'read-file'; path: string }
  | { type: 'write-file'; path: string; content: string }
  | { type: 'call-tool'; toolName: string; input: Record<string, unknown> };

export interface TokenCounts {
  input: number;
  output: number;
}

/** The server side of a host's model API, for the preflight, the simulated model and tests. */
export interface WireProtocol {
  /** Matches the end of the URL of a model request. */
  modelPath: RegExp;
  parseRequest(body: unknown, url: string): ModelRequest;
  /** Returns complete server-sent events. Those of `actions` come first, and without the later ones the stream is incomplete. */
  createEvents(actions: ModelAction[], request: ModelRequest, tokens: TokenCounts): string[];
  /** Returns `body` without values that differ between equal runs. Temporary paths, UUIDs and ISO dates are removed later. */
  getStableBody?(body: unknown): unknown;
}

export function sendEvents(response: ServerResponse, events: string[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
}
