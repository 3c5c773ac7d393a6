import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readStoredLogin, saveRefreshedTokens } from '../../../../src/hosts/copilot/stored-login.ts';
import { readUserConnection } from '../../../../src/hosts/copilot/user-connection.ts';
import { createSandbox } from '../../../support/sandbox.ts';

const createLogin = (token) => ({ authTokens: { account: { token } }, lastLoggedInUser: { login: 'made-up' } });

function setUpHome(files) {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  sandbox.writeHomeFiles(files);
  return sandbox.home;
}

test.each([
  ['the process refreshed it', createLogin('initial'), createLogin('refreshed'), 'refreshed'],
  ['the process removed it', createLogin('initial'), {}, 'initial'],
  [
    'the process left an incomplete file',
    createLogin('initial'),
    '{"authTokens": {"account": {"token": "refr',
    'initial',
  ],
  ['the user logged in again', createLogin('newer'), createLogin('refreshed'), 'newer'],
  ['the user logged out', {}, createLogin('refreshed'), undefined],
])("the user's token is the valid one after %s", (_, userLogin, privateLogin, expectedToken) => {
  const home = setUpHome({ 'user.json': userLogin, 'private.json': privateLogin });
  saveRefreshedTokens(join(home, 'user.json'), join(home, 'private.json'), createLogin('initial'));
  expect(readStoredLogin(join(home, 'user.json')).authTokens?.account.token).toBe(expectedToken);
});

test("only a credential outside the files and variables gets the user's HOME", () => {
  const variables = { DBUS_SESSION_BUS_ADDRESS: 'made-up', COPILOT_ALLOW_ALL: 'true' };
  const readEnv = (files) => readUserConnection({ HOME: setUpHome(files), ...variables }, undefined).env;
  expect(readEnv({ '.copilot/config.json': createLogin('stored') })).toEqual({});
  expect(readEnv({})).toEqual({ HOME: expect.any(String), DBUS_SESSION_BUS_ADDRESS: 'made-up' });
});

test('a token variable that overrides the stored login is reported', () => {
  const env = { HOME: setUpHome({ '.copilot/config.json': createLogin('stored') }), GH_TOKEN: 'made-up' };
  expect(readUserConnection(env, undefined).login).toMatchObject({
    type: 'token',
    warning: expect.stringContaining('GH_TOKEN'),
  });
});

test('settings can have a byte order mark, CRLF and comments, and a syntax error names its line', () => {
  const readModel = (text) =>
    readUserConnection({ HOME: setUpHome({ '.copilot/settings.json': text }) }, undefined).model;
  expect(readModel('\ufeff// Comment\r\n{"model": "small",}\r\n')).toBe('small');
  expect(readModel('')).toBeUndefined();
  expect(() => readModel('{\n"model" "small"}')).toThrow(/settings\.json, line 2: invalid JSON/);
});
