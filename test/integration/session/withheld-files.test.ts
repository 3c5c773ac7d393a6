import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { createWorkspace } from '../../../src/hosts/claude-code/workspace.ts';
import { copyFixture } from '../../../src/session/fixture.ts';
import { prepareFilePath } from '../../../src/util/file-tree.ts';
import { labelQueries } from '../../support/eval-data.ts';
import { callTool } from '../../support/model.ts';
import { setUpProjectSandbox } from '../../support/project-sandbox.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

vi.mock('../../../src/util/file-tree.ts', { spy: true });

const createFiles = (...paths) => Object.fromEntries(paths.map((path) => [path, 'text']));
const denyReads = (...paths) => ({ permissions: { deny: paths.map((path) => `Read(${path})`) } });
const createHook = (matcher, keys = {}) => ({
  hooks: { PreToolUse: [{ matcher, hooks: [{ type: 'command', command: 'exit 2', ...keys }] }] },
});

/** Copies a directory of `sandbox`, and returns the `fixture`, its `contents` by path, and the `notes`. */
async function copyDirectory(sandbox, path = '.', options = {}) {
  const notes = [];
  const fixture = await sandbox.runInProcess(() =>
    copyFixture(join(sandbox.cwd, path), {
      ...{ adapter: claudeCodeAdapter, temporaryDirectory: sandbox.tmp, targetSkills: [], excludedPaths: [] },
      addNote: (note) => notes.push(note),
      ...options,
    }),
  );
  return { fixture, notes, contents: readFiles(fixture.copyDirectory) };
}

test('the deny and ask rules of every settings file omit files, and links to them', async () => {
  const sandbox = await setUpSandbox({
    ...createFiles('user', 'project', 'local', 'managed', 'asked', 'kept', 'own', 'shop/own', 'shop/kept'),
    '.claude/settings.json': { permissions: { deny: ['Read(project)', 'Edit(kept)'], ask: ['Read(./asked)'] } },
    '.claude/settings.local.json': denyReads('/local', '!user'),
    'shop/.claude/settings.local.json': denyReads('./own'),
    '.gitignore': 'settings.local.json\n',
  });
  sandbox.writeHomeFiles({ '.claude/settings.json': denyReads('user') });
  symlinkSync('shop/own', join(sandbox.cwd, 'link'));
  const { fixture, notes } = await copyDirectory(sandbox, '.', { managedSettings: denyReads('managed') });
  expect(fixture.files).toEqual(['.gitignore', 'kept', 'own', 'shop/kept']);
  expect(notes).toContain('The fixture omits 2 files, because of the permission rules in .claude/settings.json.');
  expect(notes).toContain('The fixture omits 1 file, because of the permission rules in the managed settings.');
});

test.each([
  ['~/work/app/keys/**', ['a.pem', 'b']],
  ['~/work/app/a.pem', ['b', 'keys/c']],
  ['~/work/**', []],
  ['//**/keys/**', ['a.pem', 'b']],
  ['//**/*.pem', ['b', 'keys/c']],
  ['/CWD/*/keys', ['a.pem', 'b']],
  ['/CWD/app/', []],
  ['/CWD/app-two/**', ['a.pem', 'b', 'keys/c']],
  ['~/*.pem', ['a.pem', 'b', 'keys/c']],
  ['/keys/**', ['a.pem', 'b', 'keys/c']],
  ['./**', []],
  ['//**', []],
])("with the user's rule Read(%s), the copy of ~/work/app has %j", async (path, expectedFiles) => {
  const sandbox = await setUpSandbox(createFiles('app/a.pem', 'app/b', 'app/keys/c'));
  symlinkSync(sandbox.cwd, join(sandbox.home, 'work'));
  sandbox.writeHomeFiles({ '.claude/settings.json': denyReads(path.replace('CWD', sandbox.cwd)) });
  expect((await copyDirectory(sandbox, 'app')).fixture.files).toEqual(expectedFiles);
});

test("the rules of the repository apply to a subdirectory, and the main checkout's local rules to a worktree", async () => {
  const sandbox = await setUpSandbox({
    ...createFiles('main/src/a', 'main/src/b'),
    'main/.claude/settings.json': denyReads('/src/a'),
  });
  const runGit = (...args) =>
    sandbox.runProgram('git', ['-C', 'main', '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args]);
  for (const args of ['init', 'add .', 'commit -m first', 'worktree add ../linked']) await runGit(...args.split(' '));
  expect((await copyDirectory(sandbox, 'main/src')).fixture.files).toEqual(['b']);
  expect((await copyDirectory(sandbox, 'linked')).fixture.files).toEqual(['src/b']);
  sandbox.writeFiles({ 'main/.claude/settings.local.json': denyReads('b') });
  expect((await copyDirectory(sandbox, 'linked')).fixture.files).toEqual([]);
});

test('a package with invalid settings is omitted, with a note', async () => {
  const sandbox = await setUpSandbox({ ...createFiles('a', 'template/b'), 'template/.claude/settings.json': '{{x}}' });
  const { fixture, notes } = await copyDirectory(sandbox);
  expect(fixture.files).toEqual(['a']);
  expect(notes).toEqual([expect.stringContaining('a settings file in template/.claude is invalid')]);
});

test.each([
  [createHook('Read'), ''],
  [createHook('Edit|Grep'), ''],
  [createHook('^R.*'), ''],
  [createHook(undefined), ''],
  [createHook('*', { if: 'Read(*.pem)' }), ''],
  [createHook('*', { if: 'Bash(git *)' }), 'text'],
  [createHook('Edit|Write|ReadMcpResource'), 'text'],
  [{ ...createHook('Read'), disableAllHooks: true }, 'text'],
  [{ hooks: { PostToolUse: createHook('Read').hooks.PreToolUse } }, 'text'],
])('with the settings %j, a file contains %j', async (settings, content) => {
  const sandbox = await setUpSandbox({ a: 'text', '.claude/settings.json': settings });
  expect((await copyDirectory(sandbox)).contents).toEqual({ a: content });
});

test("a package's hook empties only its files and the links to them", async () => {
  const sandbox = await setUpSandbox({
    ...createFiles('a', 'shop/b'),
    'shop/.claude/settings.json': createHook('Read'),
  });
  symlinkSync('shop/b', join(sandbox.cwd, 'link'));
  expect((await copyDirectory(sandbox)).contents).toEqual({ a: 'text', link: '', 'shop/b': '' });
});

test("an enabled plugin's hook empties the files, apart from the instructions and their imports", async () => {
  const instructions = {
    'CLAUDE.md': 'See @docs/a.md, and not `@b`. @docs/a.md',
    'docs/a.md': '@c.md',
    'docs/c.md': 'text',
  };
  const sandbox = await setUpSandbox({ ...instructions, ...createFiles('b', 'keys/CLAUDE.md') });
  sandbox.writeHomeFiles({
    '.claude/settings.json': { enabledPlugins: { 'guard@shop': true } },
    '.claude/plugins/installed_plugins.json': { plugins: { 'guard@shop': [{ installPath: `${sandbox.home}/guard` }] } },
    'guard/hooks/hooks.json': createHook('Read'),
  });
  const { contents, notes } = await copyDirectory(sandbox);
  expect(contents).toEqual({ ...instructions, b: '', 'keys/CLAUDE.md': '' });
  expect(notes).toEqual([expect.stringMatching(/2 files without contents, because a hook in .*hooks\.json/)]);
});

test("a separate directory on the command line keeps its contents despite the project's hook", async () => {
  const sandbox = await setUpProjectSandbox(
    { a: 'The project', 'sample/a': 'The sample', '.claude/settings.json': createHook('Read') },
    [callTool('Read', { file_path: 'a' })],
  );
  await sandbox.runGit('init');
  const readFile = async (flags) =>
    (await sandbox.listWorkspace({ 'skill-path': 'app/.claude/skills/pdf', fresh: true, ...flags })).toolResults[0];
  expect(await readFile({})).toBe('');
  expect(await readFile({ fixture: 'app' })).toBe('');
  expect(await readFile({ fixture: 'app/sample' })).toBe('The sample');
  sandbox.writeFiles({ 'skill-trigger.config.yaml': 'fixture: app/sample' });
  expect(await readFile({})).toBe('');
});

test('names that differ only in case are copied once to a case-insensitive disk', async ({ onTestFinished }) => {
  const sandbox = await setUpSandbox(createFiles('README.md', 'readme.md', 'Docs', 'docs/a'));
  const actual = await vi.importActual('../../../src/util/file-tree.ts');
  vi.mocked(prepareFilePath).mockImplementation((root, path) => actual.prepareFilePath(root, path.toLowerCase()));
  onTestFinished(() => vi.mocked(prepareFilePath).mockReset());
  const { fixture, contents } = await copyDirectory(sandbox);
  expect(fixture.files).toEqual(['Docs', 'README.md']);
  const files = fixture.files.map((path) => path.toLowerCase());
  expect(readFiles(createWorkspace(sandbox.tmp, [], { ...fixture, files }).directory)).toMatchObject(contents);
});

test('a baseline written under a personal rule and hook is current on a machine without them', async () => {
  const sandbox = await setUpProjectSandbox(createFiles('denied', 'other'));
  await sandbox.runGit('init');
  sandbox.writeFiles({ 'set.json': labelQueries(['hum', 'sing']) });
  const runCheck = (flag) => sandbox.runCli(['check', 'app/.claude/skills/pdf', '--eval-set', 'set.json', flag]);
  sandbox.writeHomeFiles({ '.claude/settings.json': { ...denyReads('denied'), ...createHook('Read') } });
  expect((await runCheck('--update')).stderr).toContain('The fixture omits 1 file');
  sandbox.writeHomeFiles({ '.claude/settings.json': {} });
  const { exitCode, stderr } = await runCheck('--frozen');
  expect(exitCode, stderr).toBe(0);
});
