import type { ServerResponse } from 'node:http';
import { type LoopbackServer, startLoopbackServer } from '../../shared/loopback-server.ts';
import type { MessagesRequest } from '../protocol.ts';

/** Listens on a free loopback port and passes each Messages API request to `handleRequest`. */
export function startMockApiServer(
  handleRequest: (request: MessagesRequest, response: ServerResponse) => unknown,
): Promise<LoopbackServer> {
  return startLoopbackServer(/\/v1\/messages(\?|$)/, handleRequest);
}
