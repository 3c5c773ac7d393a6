import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Generates a self-signed certificate, which is both the test CA and the server certificate. */
function generateCertificate(directory, hosts) {
  const [keyFile, certificateFile] = ['test-ca.key', 'test-ca.pem'].map((name) => join(directory, name));
  const altNames = hosts.map((host) => `DNS:${host}`).join(',');
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test-ca'.split(' ');
  execFileSync(
    'openssl',
    [...args, '-addext', `subjectAltName=${altNames}`, '-keyout', keyFile, '-out', certificateFile],
    {
      stdio: 'pipe',
    },
  );
  return { certificateFile, key: readFileSync(keyFile), cert: readFileSync(certificateFile) };
}

/**
 * Makes a loopback proxy the HTTPS proxy of `sandbox`. `handleRequest` answers for `hosts`, and nothing is forwarded.
 * A Node.js client needs `handshakeDelayMs`: it resets a tunnel that has data before the request is assigned to it.
 */
export async function setUpHttpsProxy(sandbox, hosts, handleRequest, { handshakeDelayMs = 0 } = {}) {
  const { certificateFile, key, cert } = generateCertificate(sandbox.root, hosts);
  const tlsServer = createTlsServer({ key, cert }, handleRequest);
  const sockets = new Set();
  const proxy = createServer((_, response) => response.writeHead(404).end()).on('connect', (_, socket) => {
    sockets.add(socket.on('error', () => {}));
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    setTimeout(() => tlsServer.emit('connection', socket), handshakeDelayMs);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close().closeAllConnections();
  });
  sandbox.env.HTTPS_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  sandbox.env.NODE_EXTRA_CA_CERTS = certificateFile;
}
