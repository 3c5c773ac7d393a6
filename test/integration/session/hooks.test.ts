import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { matchesToolCall } from '../../../src/hosts/claude-code/hooks/conditions.ts';
import { createHookPreparer } from '../../../src/hosts/claude-code/hooks/prompt-hooks.ts';
import { readHooks } from '../../../src/hosts/claude-code/hooks/read-hooks.ts';
import { createToolHookRunner, listHookFingerprintInputs } from '../../../src/hosts/claude-code/hooks/tool-hooks.ts';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { createWorkspace } from '../../../src/hosts/claude-code/workspace.ts';
import { copyFixture } from '../../../src/session/fixture.ts';
import { createSkillFile, labelQueries } from '../../support/eval-data.ts';
import { createCommandHook, createHookSettings } from '../../support/hooks.ts';
import { isProcessAlive } from '../../support/processes.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

/** Creates a project with hooks. `prepareCase` runs them in a new environment of one command. */
async function setUpHooks(hooksByEvent, files = {}) {
  const sandbox = await setUpSandbox({ '.claude/settings.json': createHookSettings(hooksByEvent), ...files });
  const controller = new AbortController();
  const context = { temporaryDirectory: sandbox.tmp, signal: controller.signal, connection: {} };
  const project = { rootDirectory: sandbox.cwd, workingDirectory: sandbox.cwd };
  const notes = [];
  const createSpec = (usesHooks = true) =>
    sandbox.runInProcess(async () => {
      const hooks = usesHooks ? readHooks({ project, skills: [] }) : undefined;
      const fixture = await copyFixture(sandbox.cwd, {
        ...{ adapter: claudeCodeAdapter, temporaryDirectory: sandbox.tmp, targetSkills: [], excludedPaths: [] },
        ...{ hooks, addNote: (message) => notes.push(message) },
      });
      return { project, hooks, fixture };
    });
  async function prepareCase(query) {
    const spec = await createSpec();
    const workspace = createWorkspace(sandbox.tmp, [], spec.fixture);
    return await sandbox.runInProcess(() =>
      createHookPreparer(context, spec).prepare({ query }, { workspace, fingerprintInputs: [] }),
    );
  }
  const readHomeFile = (name) => sandbox.readFile(join(sandbox.home, name));
  return { ...sandbox, controller, context, notes, createSpec, prepareCase, readHomeFile };
}

test('each hook that can affect a run is one item with its file', async () => {
  const sandbox = await setUpHooks({
    SessionStart: ['shared', 'project', createCommandHook('background', { async: true })],
    'SessionStart:compact': ['compaction'],
    UserPromptSubmit: [{ type: 'prompt', prompt: 'Is it safe?' }],
    Stop: ['stop'],
  });
  sandbox.writeHomeFiles({ '.claude/settings.json': createHookSettings({ SessionStart: ['personal', 'shared'] }) });
  expect((await sandbox.createSpec()).hooks.map(({ command, file }) => [command, file])).toEqual([
    ['personal', join(sandbox.home, '.claude/settings.json')],
    ['shared', join(sandbox.cwd, '.claude/settings.json')],
    ['project', join(sandbox.cwd, '.claude/settings.json')],
  ]);
  sandbox.writeFiles({ '.claude/settings.local.json': { disableAllHooks: true } });
  expect((await sandbox.createSpec()).hooks).toEqual([]);
});

test('the environments of one command share an execution for each query', async () => {
  const sandbox = await setUpHooks({ UserPromptSubmit: ['echo run >> ~/log; grep -o "prompt.:.*"'] });
  const inputs = [];
  for (const query of ['hum', 'sing', 'hum']) inputs.push((await sandbox.prepareCase(query)).fingerprintInputs);
  expect(sandbox.readHomeFile('log')).toBe('run\nrun\n');
  expect(inputs[2]).toEqual(inputs[0]);
  expect(inputs[1]).not.toEqual(inputs[0]);
});

test("a hook's writes reach the next event of its query, and no other query, run or project file", async () => {
  const sandbox = await setUpHooks(
    { SessionStart: ['./append.sh'], UserPromptSubmit: ['cat a .claude/link'] },
    { a: 'a', b: 'b', 'append.sh': '#!/bin/sh\nprintf + | tee -a a >> "$CLAUDE_PROJECT_DIR/.claude/link"\n' },
  );
  chmodSync(join(sandbox.cwd, 'append.sh'), 0o755);
  symlinkSync(join(sandbox.cwd, 'b'), join(sandbox.cwd, '.claude/link'));
  for (const query of ['hum', 'sing']) {
    const { workspace, fingerprintInputs } = await sandbox.prepareCase(query);
    expect(fingerprintInputs).toEqual([expect.stringContaining('"a+b+"')]);
    for (const directory of [workspace.directory, sandbox.cwd])
      expect(readFiles(directory)).toMatchObject({ a: 'a', b: 'b' });
  }
});

test('a link from .claude to the project leads to the private copy, and is not copied recursively', async () => {
  const sandbox = await setUpHooks(
    { SessionStart: ['printf + >> .claude/root/a; printf %s "$(cat a)" "$(find . -name a | grep -c .)"'] },
    { a: 'a' },
  );
  symlinkSync('..', join(sandbox.cwd, '.claude/root'));
  expect((await sandbox.prepareCase('hum')).fingerprintInputs).toEqual([expect.stringContaining('"a+1"')]);
  expect(sandbox.readFile('a')).toBe('a');
});

test("a hook can read the project's packages, and its writes to their cache stay private", async () => {
  const sandbox = await setUpHooks(
    { SessionStart: ['cd node_modules; mkdir -p .cache; echo new > .cache/state; cat tool/index.js'] },
    { '.gitignore': 'node_modules/', 'node_modules/tool/index.js': 'code', 'node_modules/.cache/state': 'old' },
  );
  expect((await sandbox.prepareCase('hum')).fingerprintInputs).toEqual([expect.stringContaining('"code"')]);
  expect(sandbox.readFile('node_modules/.cache/state')).toBe('old');
});

test.each([
  ['SessionStart', 'echo broken >&2; exit 2', 'failed with exit code 2 (broken)'],
  ['UserPromptSubmit', './missing.sh', 'failed with exit code 127'],
  ['UserPromptSubmit', 'echo "{a}"', 'printed invalid JSON'],
  ['UserPromptSubmit', 'exit 2', 'blocked the prompt'],
  ['UserPromptSubmit', `echo '{"decision":"block","reason":"rude"}'`, 'blocked the prompt (rude)'],
])('the error of the %s hook %j names its file and command', async (event, command, problem) => {
  const sandbox = await setUpHooks({ [event]: [command] });
  await expect(sandbox.prepareCase('hum')).rejects.toThrow(
    `settings.json: the ${event} hook \`${command}\` ${problem}`,
  );
});

test.each([
  ['exits', 'echo done', {}, /done/],
  ['reaches its timeout', 'wait', { timeout: 0.3 }, /did not finish within its timeout of 0.3 s/],
  ['is aborted', 'wait', {}, /abort/],
])('no process remains after a hook %s', async (name, lastCommand, keys, expected) => {
  const command = `trap "" TERM; sleep 60 & echo $! > ~/new; mv ~/new ~/pid; ${lastCommand}`;
  const sandbox = await setUpHooks({ SessionStart: [createCommandHook(command, keys)] });
  const outcome = sandbox.prepareCase('hum').then(({ fingerprintInputs }) => fingerprintInputs.join(), String);
  await vi.waitUntil(() => existsSync(join(sandbox.home, 'pid')), 10_000);
  if (name === 'is aborted') sandbox.controller.abort();
  expect(await outcome).toMatch(expected);
  await vi.waitUntil(() => !isProcessAlive(Number(sandbox.readHomeFile('pid'))), 5000);
});

test.each([
  ['Bash(git commit *)', 'Bash', { command: 'ls && A=1 git commit -m x' }, true],
  ['Bash(git commit:*)', 'Bash', { command: 'git commit' }, true],
  ['Bash(git commit *)', 'Bash', { command: 'git status' }, false],
  ['Bash(cat *)', 'Bash', { command: 'echo $(cat a)' }, true],
  ['Read(*.pem)', 'Read', { file_path: '/app/keys/a.pem' }, true],
  ['Read(*.pem)', 'Read', { file_path: '/app/a.txt' }, false],
  ['Read(*.pem)', 'Bash', { command: 'cat a.pem' }, false],
])('the condition %s, for %s with %j, is %s', (rule, toolName, input, expected) => {
  expect(matchesToolCall({ event: 'PreToolUse', definition: { if: rule } }, toolName, input, '/app')).toBe(expected);
});

test('files are restored only under hooks that run, which then cannot be removed', async () => {
  const sandbox = await setUpHooks(
    { 'PreToolUse:Read': ['sh .claude/guard.sh'] },
    {
      ...{ a: 'text', 'shop/b': 'text', '.claude/guard.sh': 'exit 2' },
      'shop/.claude/settings.json': createHookSettings({ 'PreToolUse:Read': ['sh .claude/guard.sh'] }),
    },
  );
  expect(readFiles((await sandbox.createSpec(false)).fixture.copyDirectory)).toEqual({ a: '', 'shop/b': '' });
  expect(sandbox.notes.map((note) => note.includes('--hooks'))).toEqual([true, false]);

  const spec = { ...(await sandbox.createSpec()), hooks: [] };
  expect(readFiles(spec.fixture.copyDirectory)).toEqual({ a: 'text', 'shop/b': '' });
  const runToolHooks = createToolHookRunner(sandbox.context, spec, createWorkspace(sandbox.tmp, [], spec.fixture));
  const input = { hook_event_name: 'PreToolUse', tool_name: 'Read', tool_input: { file_path: 'a' } };
  const decision = await sandbox.runInProcess(() => runToolHooks(input, sandbox.controller.signal));
  expect(decision.denialReason).toContain('guard.sh');

  sandbox.writeFiles({ '.claude/guard.sh': 'exit 0' });
  expect(listHookFingerprintInputs(await sandbox.createSpec())).not.toEqual(listHookFingerprintInputs(spec));
});

test('a read hook that needs a model keeps the files empty', async () => {
  const sandbox = await setUpHooks({ 'PreToolUse:Read': ['true', { type: 'prompt', prompt: 'Safe?' }] }, { a: 'text' });
  expect(readFiles((await sandbox.createSpec()).fixture.copyDirectory)).toEqual({ a: '' });
});

test('a baseline stores no hook content, requires its flags, and detects a changed project hook', async () => {
  const sandbox = await setUpSandbox({
    '.claude/skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
    '.claude/skills/pdf/evals/triggers.json': labelQueries(['hum', 'sing']),
    '.claude/settings.json': createHookSettings({ SessionStart: ['sh .claude/start.sh'] }),
    '.claude/start.sh': 'echo old',
    'a.md': 'confidential text',
    'b.md': 'other text',
  });
  sandbox.writeHomeFiles({ '.claude/settings.json': createHookSettings({ SessionStart: ['echo confidential'] }) });
  const runCheck = (...flags) => sandbox.runCli(['check', '.claude/skills/pdf', ...flags]);
  const flags = ['--hooks', '--hook-text', 'a.md'];
  expect((await runCheck('--update', ...flags)).stderr).toMatch(
    /Hooks +from .*\.claude\/settings\.json\nHook text +17 /s,
  );
  expect(sandbox.readFile('.claude/skills/pdf/evals/triggers.baseline.json')).not.toContain('confidential');
  expect((await runCheck('--hook-text', 'a.md')).stderr).toContain('measured with --hooks');
  expect((await runCheck('--hooks', '--hook-text', 'b.md')).stderr).toContain('--hook-text and a different text');
  sandbox.writeHomeFiles({ '.claude/settings.json': {} });
  expect((await runCheck('--frozen', ...flags)).exitCode).toBe(0);
  sandbox.writeFiles({ '.claude/start.sh': 'echo new' });
  expect(await runCheck('--frozen', ...flags)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('.claude/settings.json'),
  });
});

test.each(['hooks: true', 'hook-text: a.md', 'instructions: a.md'])(
  'a found config file cannot set %s',
  async (line) => {
    const sandbox = await setUpSandbox({
      'SKILL.md': createSkillFile('Merge PDFs'),
      'skill-trigger.config.yaml': line,
    });
    expect((await sandbox.runCli(['run-eval', '--query', 'hum'])).stderr).toContain(
      'can only be set on the command line',
    );
  },
);

test('a baseline that was measured with --instructions requires the same text, and does not store it', async () => {
  const sandbox = await setUpSandbox({
    'pdf/SKILL.md': createSkillFile('Merge PDFs'),
    'pdf/evals/triggers.json': [{ query: 'hum', should_trigger: false }],
    'a.md': 'confidential text',
    'b.md': 'other text',
  });
  const runCheck = (...flags) => sandbox.runCli(['check', 'pdf', ...flags]);
  expect((await runCheck('--update', '--instructions', 'a.md')).stderr).toMatch(/Instructions +17 characters added/);
  expect(sandbox.readFile('pdf/evals/triggers.baseline.json')).not.toContain('confidential');
  expect((await runCheck()).stderr).toContain('measured with --instructions');
  expect((await runCheck('--instructions', 'b.md')).stderr).toContain('--instructions and a different text');
  expect((await runCheck('--instructions', 'a.md')).exitCode).toBe(0);
});
