import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { describeLogin, getEndpointIdentity, readUserConnection } from '../../../../src/hosts/gemini/connection.ts';
import { classifyFailure } from '../../../../src/hosts/gemini/errors.ts';
import { createLoginSynchronizer } from '../../../../src/hosts/gemini/stored-login.ts';
import { createSandbox } from '../../../support/sandbox.ts';

function setUpUser(homeFiles = {}, projectFiles = {}) {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  sandbox.writeHomeFiles(homeFiles);
  sandbox.writeFiles(projectFiles);
  const readConnection = ({ env, ...context } = {}) =>
    readUserConnection({ env: { HOME: sandbox.home, ...env }, contentPaths: [sandbox.cwd], ...context });
  return { ...sandbox, readConnection };
}

test("the user's key and model are read from files with comments, a BOM and CRLF, and no other variable is", async () => {
  const { readConnection } = setUpUser({
    '.gemini/.env': '\ufeffGEMINI_API_KEY="own-key"\r\nGEMINI_SANDBOX=docker\r\n',
    '.gemini/settings.json': '\ufeff{\r\n// A comment\r\n"model": { "name": "flash" }\r\n}',
  });
  const connection = await readConnection({ env: { GEMINI_SYSTEM_MD: 'true' } });
  expect([connection.env, connection.model]).toEqual([{ GEMINI_API_KEY: 'own-key' }, 'flash']);
  expect(describeLogin(connection)).toMatchObject({ type: 'api-key', provider: 'google' });
  const readIdentity = async (env) => getEndpointIdentity(await readConnection({ env }));
  expect(await readIdentity({ GEMINI_API_KEY: 'rotated-key' })).toEqual(getEndpointIdentity(connection));
  expect(await readIdentity({ GOOGLE_GEMINI_BASE_URL: 'http://127.0.0.1' })).not.toEqual(
    getEndpointIdentity(connection),
  );
});

test('invalid settings are reported with their file and line', async () => {
  const { readConnection } = setUpUser({ '.gemini/settings.json': '{\n"model": secret\n}' });
  await expect(readConnection()).rejects.toThrow(/settings\.json, line 2: this is not valid JSON/);
});

test("a project's key is followed from an untracked file only, and never replaces the key of the process", async () => {
  const { readConnection, runProgram } = setUpUser({}, { '.env': 'GEMINI_API_KEY=project-key' });
  expect((await readConnection()).env.GEMINI_API_KEY).toBe('project-key');
  await runProgram('git', ['init']);
  await runProgram('git', ['add', '.env']);
  await expect(readConnection()).rejects.toThrow('.env sets its own endpoint or login (GEMINI_API_KEY)');
  expect((await readConnection({ env: { GEMINI_API_KEY: 'own-key' } })).env.GEMINI_API_KEY).toBe('own-key');
});

test.for([
  ['.gemini/.env', 'GOOGLE_GEMINI_BASE_URL=http://127.0.0.1', { env: { GOOGLE_GEMINI_BASE_URL: 'http://127.0.0.1' } }],
  ['.gemini/settings.json', { security: { auth: { selectedType: 'vertex-ai' } } }, { authType: 'vertex-ai' }],
])("a project's endpoint in %s needs --project-settings, except offline", async ([path, content, expected]) => {
  const { readConnection } = setUpUser({}, { [path]: content });
  await expect(readConnection()).rejects.toThrow('pass --project-settings');
  expect(await readConnection({ allowsProjectSettings: true })).toMatchObject(expected);
  expect(await readConnection({ simulation: { seed: 1 } })).not.toMatchObject(expected);
});

test('projects with different logins are refused', async () => {
  const { readConnection, cwd } = setUpUser({}, { 'a/.env': 'GEMINI_API_KEY=a', 'b/.env': 'GEMINI_API_KEY=b' });
  await expect(readConnection({ contentPaths: [join(cwd, 'a'), join(cwd, 'b')] })).rejects.toThrow('sets another');
});

test("a refreshed token is stored, but never undoes the user's new login or logout", () => {
  const name = 'oauth_creds.json';
  const { home, cwd, readFile, writeFiles, writeHomeFiles } = setUpUser({ [name]: 'first' });
  const synchronizeLogin = createLoginSynchronizer(home, cwd);
  function synchronizeTexts(privateText, userText) {
    writeFiles({ [name]: privateText });
    if (userText) writeHomeFiles({ [name]: userText });
    synchronizeLogin();
    return readFile(join(home, name));
  }
  synchronizeLogin();
  expect(readFile(name)).toBe('first');
  expect(synchronizeTexts('refreshed')).toBe('refreshed');
  expect(synchronizeTexts('')).toBe('refreshed');
  expect(synchronizeTexts('refreshed again', 'new login')).toBe('new login');
  expect(readFile(name)).toBe('new login');
  rmSync(join(home, name));
  synchronizeLogin();
  expect([home, cwd].filter((directory) => existsSync(join(directory, name)))).toEqual([]);
});

test.for([
  [144, 'API key not valid. Please pass a valid API key.', [{ isRetryable: false }]],
  [1, 'You have exhausted your daily quota on this model.', [{ isRetryable: false }]],
  [173, 'Quota exceeded. Please retry in 2.5s.', [{ type: 'throttled', retryAfterMs: 2500 }, { isRetryable: true }]],
  [148, 'Requested entity was not found.', [{ message: expect.stringContaining('--model') }]],
  [1, 'fetch failed', [{ isRetryable: true }]],
])('exit code %i with "%s" is classified', ([exitCode, message, expectedEvents]) => {
  expect(classifyFailure(`gemini exited with exit code ${exitCode}`, message)).toMatchObject(expectedEvents);
});
