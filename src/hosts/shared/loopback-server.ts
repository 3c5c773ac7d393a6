import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { createZstdDecompress } from 'node:zlib';

export interface LoopbackServer extends Disposable {
  url: string;
  close(): void;
}

/** Listens on a free loopback port, and passes the JSON body of each POST whose URL matches `modelPath` to `handleRequest`. */
export async function startLoopbackServer<Body>(
  modelPath: RegExp,
  handleRequest: (body: Body, response: ServerResponse) => unknown,
): Promise<LoopbackServer> {
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== 'POST' || !modelPath.test(incoming.url ?? '')) {
      // After status 426, a client that prefers a WebSocket falls back to HTTP.
      response.writeHead(incoming.headers.upgrade ? 426 : 404).end();
      return;
    }
    try {
      const stream = incoming.headers['content-encoding'] === 'zstd' ? incoming.pipe(createZstdDecompress()) : incoming;
      await handleRequest((await json(stream)) as Body, response);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close,
    [Symbol.dispose]: close,
  };
}
