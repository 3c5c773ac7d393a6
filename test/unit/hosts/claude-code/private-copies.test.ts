import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { authorizeToolCall } from '../../../../src/hosts/claude-code/guard.ts';
import { CasePreparations } from '../../../../src/hosts/shared/case-preparation.ts';
import { copyWorkspace } from '../../../../src/hosts/shared/workspace-copy.ts';
import { readFiles } from '../../../support/sandbox.ts';
import { setUpSandbox } from '../../../support/setup.ts';

const createPreparations = (prepare) =>
  new CasePreparations(
    [{ affectsFingerprint: true, appliesTo: ({ query }) => query !== 'plain', prepare }],
    {},
    'environment',
    new AbortController().signal,
  );

test('a case is prepared once and on demand, and its result is in its fingerprint', async () => {
  const prepare = vi.fn(async ({ query }, previous) => ({ ...previous, fingerprintInputs: [query] }));
  const preparations = createPreparations(prepare);
  const listFingerprints = () => ['plain', 'a', 'b'].map((query) => preparations.getFingerprint({ query }));
  expect(listFingerprints()).toEqual(['environment', undefined, undefined]);

  await Promise.all(['plain', 'a', 'a', 'b'].map((query) => preparations.prepareCase({ query })));
  expect(prepare).toHaveBeenCalledTimes(2);
  expect(new Set(listFingerprints().filter(Boolean)).size).toBe(3);
});

test('after a preparation fails, the queued ones do not start', async () => {
  const prepare = vi.fn(() => sleep(1).then(() => Promise.reject(new Error('timeout'))));
  const preparations = createPreparations(prepare);
  const results = await Promise.allSettled(
    Array.from({ length: 1000 }, (_, index) => preparations.prepareCase({ query: `${index}` })),
  );
  expect(new Set(results.map(({ reason }) => reason.message))).toEqual(new Set(['timeout']));
  expect(prepare.mock.calls.length).toBeLessThan(1000);
});

test('a copy of a workspace includes its plugins, shares no file with it, and is removed on disposal', async () => {
  const { cwd } = await setUpSandbox({ 'w/project/a.txt': 'original', 'w/plugins/0/b.txt': 'plugin' });
  const directory = join(cwd, 'w/project');
  const pluginDirectories = [join(cwd, 'w/plugins/0')];
  const copy = await copyWorkspace(cwd, { directory, rootDirectory: directory, pluginDirectories });
  writeFileSync(join(copy.directory, 'a.txt'), 'edited');

  expect(readFiles(directory)).toEqual({ 'a.txt': 'original' });
  expect(readFiles(copy.pluginDirectories[0])).toEqual({ 'b.txt': 'plugin' });
  await copy[Symbol.asyncDispose]();
  expect([copy.directory, ...copy.pluginDirectories].filter((path) => existsSync(path))).toEqual([]);
});

test('the guard allows edits only in a private copy, and none that could run code', async () => {
  const { cwd, home } = await setUpSandbox({ 'a.txt': '', 'bare/HEAD': '', 'src/b.txt': '' });
  symlinkSync(home, join(cwd, 'outer-link'));
  symlinkSync(join(cwd, 'src'), join(cwd, 'inner-link'));
  symlinkSync(join(home, 'missing'), join(cwd, 'dangling-link'));
  const getDecision = (tool_name, tool_input, allowsEdits = true) =>
    authorizeToolCall(
      { hook_event_name: 'PreToolUse', tool_name, tool_input },
      { workspaceDirectory: cwd, allowsEdits },
    ).hookSpecificOutput.permissionDecision;
  const allowedPaths = ['a.txt', join(cwd, 'new/c.ts'), '.gitignore', '.github/ci.yml', 'CLAUDE.md', 'head/a.html'];
  const deniedPaths = [
    ...['../a.txt', join(home, 'a.txt'), '~/a.txt', ' ~/a.txt', '.', 'src', 'a.txt/b', 'a\0', 'x'.repeat(300), 7],
    ...['.git/config', 'src/.git', '.GIT/config', '.git./config', 'GIT~1/config', 'src/../.claude/settings.json'],
    ...['.mcp.json', 'src/.mcp.json', '.mcp.json::$DATA', 'src/HEAD', 'bare/config'],
    ...['outer-link/a.txt', 'inner-link/b.txt', 'dangling-link'],
  ];

  for (const tool of ['Write', 'Edit'])
    expect(
      [...allowedPaths, ...deniedPaths].filter((file_path) => getDecision(tool, { file_path }) !== 'deny'),
    ).toEqual(allowedPaths);
  expect(getDecision('NotebookEdit', { notebook_path: 'a.ipynb' })).toBe('allow');
  expect(getDecision('NotebookEdit', { notebook_path: '../a.ipynb', file_path: 'a.txt' })).toBe('deny');
  expect(getDecision('Bash', { command: 'touch a.txt' })).toBe('deny');
  expect(getDecision('Write', { file_path: 'a.txt' }, false)).toBe('deny');
});
