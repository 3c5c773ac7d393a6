import { redactText } from '../../util/secrets.ts';

export type Env = Record<string, string | undefined>;

export const SYSTEM_VARIABLE =
  /^(PATH|PATHEXT|SHELL|LANG|LC_ALL|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|COMSPEC|CLAUDE_CODE_GIT_BASH_PATH)$/i;
/** Selects the proxy and the trusted certificates. */
export const NETWORK_VARIABLE = /^((HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|SSL_CERT_(FILE|DIR))$/i;
const SECRET_VARIABLE = /KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIAL|HEADERS/i;
const MIN_SECRET_LENGTH = 12;

export function filterKeys<T>(record: Record<string, T>, predicate: (name: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([name]) => predicate(name)));
}

/** The loopback server at `url` rejects proxy requests, so no request leaves the machine. */
export function createLoopbackProxyEnv(url: string): Env {
  return { HTTPS_PROXY: url, NO_PROXY: '127.0.0.1', no_proxy: '127.0.0.1' };
}

export function listSecretValues(env: Env): string[] {
  return Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_VARIABLE.test(name) ? [value, ...value.split(/\s/)] : [],
  );
}

/** Removes `secrets`, and any other opaque value. */
export function redactSecretValues(text: string, secrets: string[]): string {
  const placeholder = '[redacted]';
  const cleanText = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .reduce((clean, secret) => clean.replaceAll(secret, placeholder), text);
  return redactText(cleanText, { minConfidence: 'low', placeholder });
}
