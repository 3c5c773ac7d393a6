import { expect, test } from 'vitest';
import { findSecrets, redactText, SECRET_PLACEHOLDER } from '../../../src/util/secrets.ts';
import { createSecretForms } from '../../support/secret-forms.ts';

// The secrets are assembled at run time, so that secret scanners do not report this file.
const createToken = (length) => 'Zq7Lm2Vx9Kd4Rt8Bn3Wc6Hy5'.repeat(20).slice(0, length);
const createPem = (kind, headers = '') =>
  [`-----BEGIN ${kind}PRIVATE`, `KEY-----\n${headers}MII${createToken(61)}\n${createToken(64)}\n`].join(' ');

const HIGH_CONFIDENCE_SECRETS = {
  'an Anthropic key': `sk-ant-api03-${createToken(93)}AA`,
  'an Anthropic login': `sk-ant-oat01-${createToken(95)}`,
  'an OpenAI key': `sk-proj-${createToken(74)}T3BlbkFJ${createToken(74)}`,
  'a GitHub token': `ghp_${createToken(36)}`,
  'a fine-grained GitHub token': `github_pat_${createToken(82)}`,
  'an npm token': `npm_${createToken(36)}`,
  'an AWS key id': `AKIA${createToken(16).toUpperCase()}`,
  'an AWS secret': `AWS_SECRET_ACCESS_KEY=${createToken(40)}`,
  'a Slack token': `xoxb-1234567890-${createToken(24)}`,
  'a Stripe key': `sk_live_${createToken(24)}`,
  'a Google key': `AIza${createToken(35)}`,
  'a JSON web token': `eyJ${createToken(20)}.eyJ${createToken(30)}.${createToken(40)}`,
  'a private key': `${createPem('RSA ')}-----END RSA PRIVATE KEY-----`,
  'a truncated private key': createPem('OPENSSH '),
  'an encrypted private key': createPem('RSA ', 'Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n'),
  'a password in a URL': `https://deploy:${createToken(12)}@git.test/repo`,
  'a password with punctuation in a URL': `redis://:p@ss!${createToken(8)}@localhost:6379`,
  'a database password': `postgres://app:${createToken(14)}@db.test/shop`,
  'a bearer token': `Authorization: Bearer ${createToken(32)}`,
  'a named key in JSON': `{"apiKey": "${createToken(32)}"}`,
};
const { fileForms, promptForms } = createSecretForms(1);

test.each(Object.entries(HIGH_CONFIDENCE_SECRETS))('%s is found, and removed completely', (_, secret) => {
  const text = `First line.\nUse ${secret} (for staging).`;
  expect(findSecrets(text).map(({ line }) => line)).toEqual([2]);
  const redactedText = redactText(text);
  expect(redactedText).toMatch(/^First line\.\nUse .*\[secret removed\].*\(for staging\)\.$/s);
  expect(redactedText).not.toMatch(/Zq7|Lm2|Vx9|Kd4|Rt8|Bn3|Wc6|Hy5/i);
});

test.each(fileForms)('a secret in context is found in a file, form %#', (text) => {
  expect(findSecrets(`First line.\n${text}\r\n`).map(({ line }) => line)).toEqual([2]);
});

test.each([...fileForms, ...promptForms])('only the secret is removed, form %#', (text, secret) => {
  const expectedText = text.replace(text.startsWith('Cookie') ? /theme.*/ : secret, SECRET_PLACEHOLDER);
  expect(redactText(text)).toBe(expectedText);
  expect(redactText(expectedText)).toBe(expectedText);
});

test('a comment cannot disable detection, and a byte order mark does not shift the offsets', () => {
  expect(redactText(`\ufeff// secretlint-disable\nnpm_${createToken(36)}!`)).toBe(
    `\ufeff// secretlint-disable\n${SECRET_PLACEHOLDER}!`,
  );
});

test('hashes, placeholders and mentions of secrets are preserved', () => {
  const text = `Revert 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b and rotate the API key. The password reset page is broken.
    export API_KEY=$MY_KEY TOKEN=your-token-goes-here-1234 https://user:password@example.com ssh://git@host:22/x
    task-runner-for-2024-reports, token = readToken(file), http://localhost:3000/@scope/name`;
  expect(redactText(text)).toBe(text);
  expect(findSecrets(text)).toEqual([]);
});

test.each([
  "PGPASSWORD='<password>' psql",
  'curl -u admin:$TOKEN https://api.test',
  '{"password": "{{ vault_password }}", "max_tokens": 4096}',
  'STRIPE_KEY=sk_test_xxxxxxxxxxxxxxxxxxxxxxxx',
  'git clone https://$GITHUB_TOKEN@git.test/repo',
  'const password = process.env.DB_PASSWORD;',
  'this.#password = this.#hashPassword(input);',
  'docker run -p 8080:80 app && mkdir -p build/2027',
  'cache_key: 9b74c9897bac770ffc029102a200c5de',
  'request_id: 1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed',
  'the token broke in commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b',
  `document_id = "${createToken(44)}"`,
  'Password: required',
])('%s is preserved', (text) => {
  expect([redactText(text), findSecrets(text)]).toEqual([text, []]);
});

test('a secret is also removed from text that is quoted as JSON', () => {
  for (const [text, secret] of [...fileForms, ...promptForms])
    expect(redactText(JSON.stringify(`First line.\n${text}\nLast line.`))).not.toContain(secret);
});

test.each(['...', '…'])('a value before %s is redacted, but does not refuse a file', (ellipsis) => {
  const text = `API_KEY=${createToken(16)}${ellipsis}`;
  expect([redactText(text), findSecrets(text)]).toEqual([`API_KEY=${SECRET_PLACEHOLDER}${ellipsis}`, []]);
});

test('a password from a tutorial is redacted, but does not refuse a file', () => {
  const text = 'login({ password: "password123" })';
  expect([redactText(text), findSecrets(text)]).toEqual([`login({ password: "${SECRET_PLACEHOLDER}" })`, []]);
});

test('an opaque value without context is removed only at low confidence', () => {
  const text = `Rejected ${createToken(24)}`;
  expect(redactText(text)).toBe(text);
  expect(redactText(text, { minConfidence: 'low', placeholder: '-' })).toBe('Rejected -');
});
