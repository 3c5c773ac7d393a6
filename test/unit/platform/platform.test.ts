import { expect, test } from 'vitest';
import {
  detectShell,
  getHomeDirectory,
  getProcessPolicy,
  getTemporaryDirectoryVariable,
  listPathDirectories,
  resolveFromRoot,
} from '../../../src/util/platform.ts';

test.each(['linux', 'darwin'])('the choices for %s', (platform) => {
  expect(getProcessPolicy(platform)).toEqual({ isDetached: true, signalDelayMs: 0, needsWatchdog: true });
  expect(detectShell({}, platform)).toBe('posix');
  expect(getHomeDirectory({ HOME: '/home/a', USERPROFILE: '/other' }, platform)).toBe('/home/a');
  expect(listPathDirectories({ PATH: '/a;b:/c', Path: '/other' }, platform)).toEqual(['/a;b', '/c']);
  expect(getTemporaryDirectoryVariable(platform)).toBe('TMPDIR');
  expect(resolveFromRoot('c/Users/', platform)).toBe('/c/Users');
});

test('the choices for Windows', () => {
  expect(getProcessPolicy('win32')).toEqual({ isDetached: false, signalDelayMs: 5000, needsWatchdog: false });
  expect([{}, { MSYSTEM: 'MINGW64' }].map((env) => detectShell(env, 'win32'))).toEqual(['powershell', 'posix']);
  expect(getHomeDirectory({ HOME: '/other', USERPROFILE: 'C:\\Users\\a' }, 'win32')).toBe('C:\\Users\\a');
  expect(listPathDirectories({ Path: 'C:\\a;"D:\\b c";' }, 'win32')).toEqual(['C:\\a', 'D:\\b c']);
  expect(listPathDirectories({ Path: 'C:\\inherited', PATH: 'C:\\configured' }, 'win32')).toEqual(['C:\\configured']);
  expect(getTemporaryDirectoryVariable('win32')).toBe('TEMP');
  expect(['c/Users/', 'd'].map((path) => resolveFromRoot(path, 'win32'))).toEqual(['c:\\Users', 'd:\\']);
});
