import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { MAX_MEGABYTES } from '../../eval-sets/limits.ts';
import { createFileError, UserError } from '../../util/errors.ts';
import { PACKAGE_DIRECTORY } from '../../util/version.ts';

/** Keyed by method and path, such as `POST save`. A handler receives and returns JSON values. */
export type Routes = Record<string, (body: unknown) => unknown>;

type Response = [status: number, contentType: string, body: string];

const HOST = '127.0.0.1';
const HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy':
    "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};
/** The files in `templates/` that each path serves. */
const ASSETS: Record<string, [contentType: string, ...files: string[]]> = {
  'GET ': ['text/html', 'review/page.html'],
  'GET style.css': ['text/css', 'html/page.css', 'review/style.css'],
  'GET page.js': ['text/javascript', 'review/page.js'],
  'GET drafts.js': ['text/javascript', 'review/drafts.js'],
  'GET row-view.js': ['text/javascript', 'review/row-view.js'],
};

function createJsonResponse(status: number, value: unknown): Response {
  return [status, 'application/json', JSON.stringify(value)];
}

/** The Host check stops DNS rebinding, the Origin check other pages, and the token other local users. */
function isAuthorized({ method, headers, socket, url = '' }: IncomingMessage, pathPrefix: string): boolean {
  const hosts = [HOST, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  const isSameOrigin = headers.origin === `http://${headers.host}` || (method === 'GET' && !headers.origin);
  const receivedPrefix = Buffer.alloc(pathPrefix.length);
  receivedPrefix.write(url);
  return hosts.includes(headers.host ?? '') && isSameOrigin && timingSafeEqual(receivedPrefix, Buffer.from(pathPrefix));
}

async function handleRequest(request: IncomingMessage, pathPrefix: string, routes: Routes): Promise<Response> {
  if (!isAuthorized(request, pathPrefix))
    return [403, 'text/plain', 'Open the complete URL that skill-trigger review printed.'];
  const route = `${request.method} ${request.url?.slice(pathPrefix.length)}`;
  const [contentType, ...files] = ASSETS[route] ?? [];
  if (contentType)
    return [200, contentType, files.map((file) => readFileSync(join(PACKAGE_DIRECTORY, 'templates', file))).join('\n')];
  const handler = routes[route];
  if (!handler) return [404, 'text/plain', 'Not found.'];
  if (request.method === 'GET') return createJsonResponse(200, handler(undefined));
  if (!(Number(request.headers['content-length']) <= MAX_MEGABYTES * 1024 ** 2))
    throw new UserError(`The request must have a Content-Length of at most ${MAX_MEGABYTES} MB.`);
  return createJsonResponse(200, handler(await json(request)));
}

/** Serves the page and `routes` under a random path on loopback, until the result is disposed. */
export async function startServer(routes: Routes, port = 0): Promise<{ url: string } & AsyncDisposable> {
  const pathPrefix = `/${randomBytes(16).toString('hex')}/`;
  const server = createServer(async (request, response) => {
    const [status, contentType, body] = await handleRequest(request, pathPrefix, routes).catch((error: Error) =>
      createJsonResponse(error instanceof UserError ? 422 : 500, { error: error.message }),
    );
    response.writeHead(status, { ...HEADERS, 'Content-Type': `${contentType}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, HOST), 'listening').catch((error) => {
    throw createFileError(error, `${HOST}:${port}`, 'cannot listen on this port', 'Pass another with --port.');
  });
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}${pathPrefix}`,
    async [Symbol.asyncDispose]() {
      // The response to the last request is sent first.
      setImmediate(() => server.closeAllConnections());
      await server[Symbol.asyncDispose]();
    },
  };
}
