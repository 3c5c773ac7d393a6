import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { createCommandHook, createHookSettings, formatResponseCommand } from '../../support/hooks.ts';
import { callBash, callTool, getToolResults, getWorkspaceDirectory, respondByTurn } from '../../support/model.ts';
import { setUpSandbox, useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

const SKILL_PATH = '.claude/skills/pdf';
const SKILL_FILES = { [`${SKILL_PATH}/SKILL.md`]: createSkillFile('Merge PDFs') };

test('with --installed --hooks, the request equals that of the plain CLI', async () => {
  const sandbox = await setUpSandbox({
    ...SKILL_FILES,
    '.claude/hooks/prompt.sh': '#!/bin/sh\necho "$TOPIC in $CLAUDE_PROJECT_DIR: $(grep -o "linear[a-z]*")"\n',
    '.claude/settings.json': {
      ...createHookSettings({
        'SessionStart:clear': ['echo after clear'],
        // The CLI orders outputs by the time at which their hooks exit.
        UserPromptSubmit: ['sleep 0.3; echo slow', '"$CLAUDE_PROJECT_DIR"/.claude/hooks/prompt.sh'],
      }),
      env: { TOPIC: 'scans' },
    },
  });
  chmodSync(join(sandbox.cwd, '.claude/hooks/prompt.sh'), 0o755);
  const marketplace = join(sandbox.home, 'shop');
  sandbox.writeHomeFiles({
    '.claude/skills/notes/SKILL.md': createSkillFile('Take notes'),
    '.claude/settings.json': {
      ...createHookSettings({ SessionStart: [formatResponseCommand('SessionStart', { additionalContext: 'mine' })] }),
      enabledPlugins: { 'tips@shop': true },
    },
    '.claude/plugins/known_marketplaces.json': {
      shop: { source: { source: 'directory', path: marketplace }, installLocation: marketplace, lastUpdated: '' },
    },
    '.claude/plugins/installed_plugins.json': {
      version: 2,
      plugins: { 'tips@shop': [{ scope: 'user', installPath: join(marketplace, 'tips') }] },
    },
    'shop/.claude-plugin/marketplace.json': {
      name: 'shop',
      owner: { name: 'shop' },
      plugins: [{ name: 'tips', source: './tips' }],
    },
    'shop/tips/.claude-plugin/plugin.json': { name: 'tips' },
    'shop/tips/tip.txt': 'a tip',
    'shop/tips/hooks/hooks.json': createHookSettings({
      'SessionStart:startup|clear': [`cat "\${CLAUDE_PLUGIN_ROOT}/tip.txt"; echo " $CLAUDE_PLUGIN_DATA"`],
    }),
  });
  const { actual, expected } = await captureRequestPair(sandbox, { args: [SKILL_PATH, '--installed', '--hooks'] });
  expect(actual).toEqual(expected);
  expect(JSON.stringify(actual.messages)).toMatch(/a tip.*context: mine.*scans in ROOT: linearized.*success: slow/);
});

test('with --hook-text, the request equals that of a prompt hook that prints the text', async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'text.md': 'Check `$(skills)` "first".\n\n- <pdf> é\n' });
  const { actual, expected } = await captureRequestPair(sandbox, {
    args: [SKILL_PATH, '--hook-text', 'text.md'],
    preparePlain: () =>
      sandbox.writeFiles({ '.claude/settings.json': createHookSettings({ UserPromptSubmit: ['cat text.md'] }) }),
  });
  expect(actual).toEqual(expected);
  expect(JSON.stringify(actual.messages)).toContain('hook success: Check `$(skills)`');
});

test('tool hooks decide about restored files as in the plain CLI, and cannot override the guard', async () => {
  const comparedCalls = [
    ...['open', 'secret', 'asked', 'moved'].map((file_path) => callTool('Read', { file_path })),
    callBash('cat secret'),
    callBash('head secret'),
  ];
  const calls = [...comparedCalls, callTool('Read', { file_path: 'broken' }), callBash('touch written')];
  const files = ['open', 'secret', 'asked', 'moved', 'broken'].map((path) => [path, `contents of ${path}`]);
  const sandbox = await setUpSandbox(
    { ...SKILL_FILES, ...Object.fromEntries(files) },
    respondByTurn({ read: [calls] }),
  );
  const respond = (rule, output) => createCommandHook(formatResponseCommand('PreToolUse', output), { if: rule });
  sandbox.writeFiles({
    '.claude/settings.json': createHookSettings({
      'PreToolUse:Read': [
        `if grep -q ${sandbox.cwd}/secret; then echo private >&2; exit 2; fi`,
        respond('Read(asked)', { permissionDecision: 'ask', permissionDecisionReason: 'confirm' }),
        respond('Read(moved)', { updatedInput: { file_path: join(sandbox.cwd, 'open') } }),
        createCommandHook('exit 1', { if: 'Read(broken)' }),
      ],
      'PreToolUse:Bash': [
        respond('Bash(head *)', { permissionDecision: 'deny', permissionDecisionReason: 'no head' }),
        respond('Bash(touch:*)', { permissionDecision: 'allow' }),
      ],
    }),
  });
  const { stderr } = await sandbox.runCli(['run-eval', SKILL_PATH, '--fixture', '.', '--hooks', '--query', 'read']);
  expect(existsSync(join(sandbox.cwd, 'written'))).toBe(false);
  await sandbox.runClaude(['-p', 'read']);
  // The CLI omits this prefix when a callback denies a Read.
  const prefix = 'PreToolUse:Read hook error: ';
  const [actual, expected] = sandbox.model.requests
    .filter(({ turn }) => turn === 2)
    .map((request) =>
      getToolResults(request).map((text) => text.replaceAll(getWorkspaceDirectory(request), '.').replace(prefix, '')),
    );
  const [open, secret, asked, moved, cat, head, broken, touch] = actual;
  expect(actual.slice(0, comparedCalls.length)).toEqual(expected.slice(0, comparedCalls.length));
  expect([open, moved, cat]).toEqual(['1\tcontents of open', '1\tcontents of open', 'contents of secret']);
  expect([secret, asked, head, broken].join()).not.toContain('contents');
  expect(touch).toContain('has been denied');
  expect(stderr.replace(/\s+/g, ' ')).toContain('settings.json: the PreToolUse hook `exit 1` failed with exit code 1');
});

test('a dry run executes no hook, repeats share one execution, and equal output reuses cached runs', async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'set.json': [{ query: 'hum', should_trigger: false }] });
  sandbox.writeHomeFiles({
    text: 'first',
    '.claude/settings.json': createHookSettings({ UserPromptSubmit: ['echo run >> ~/log; cat ~/text; pwd'] }),
  });
  const args = ['run-eval', SKILL_PATH, '--eval-set', 'set.json', '--hooks'];
  const countExecutions = () => sandbox.readFile(join(sandbox.home, 'log')).split('\n').length - 1;
  expect((await sandbox.runCli([...args, '--dry-run'])).exitCode).toBe(0);
  expect(existsSync(join(sandbox.home, 'log'))).toBe(false);

  await sandbox.runCli(args);
  const [first, second] = sandbox.model.requests.map(({ request }) => JSON.stringify(request.messages));
  expect([countExecutions(), sandbox.model.requests.length, second]).toEqual([1, 2, first]);
  await sandbox.runCli(args);
  expect([countExecutions(), sandbox.model.requests.length]).toEqual([2, 2]);
});
