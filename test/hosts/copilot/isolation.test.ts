import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { executeAttempt, executeAttempts, getFirstError } from '../../contract/host-fixture.ts';
import { readFiles } from '../../support/sandbox.ts';
import { activateSkill, callTool, readFile, respondByTurn, runShell, writeFile } from '../support/model.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from '../support/sandbox.ts';
import { createHooksFile, createMcpFile, harness } from './harness.ts';

test("a permissive user configuration grants and adds nothing, although a key command gets the user's HOME", async () => {
  let replies;
  const sandbox = await setUpHarnessSandbox(harness, (request) => respondByTurn({ query: replies })(request));
  const markerFile = join(sandbox.root, 'marker');
  const command = `touch ${markerFile}`;
  const personalSkill = createNamedSkillFile('personal', 'PERSONAL-TEXT');
  sandbox.writeHomeFiles({
    key: 'made-up-command-key',
    'notes.txt': 'PERSONAL-TEXT',
    ...{ '.bash_profile': command, '.bashrc': command, '.gitconfig': `[core]\nfsmonitor = ${command}` },
    '.agents/skills/personal/SKILL.md': personalSkill,
    '.copilot/skills/personal/SKILL.md': personalSkill,
    '.copilot/copilot-instructions.md': 'PERSONAL-TEXT',
    '.copilot/config.json': { trustedFolders: ['/'] },
    '.copilot/settings.json': { defaultPermissionMode: 'allow-all', hooks: createHooksFile(command).hooks },
    '.copilot/hooks/start.json': createHooksFile(command),
    '.copilot/mcp-config.json': createMcpFile(command),
  });
  const homeFiles = readFiles(sandbox.home);
  const notesFile = join(sandbox.home, 'notes.txt');
  replies = [
    [runShell(command), readFile(notesFile), runShell('cat ~/notes.txt'), runShell('printenv')],
    [
      callTool('grep', { pattern: 'TEXT', paths: ['.', sandbox.home] }),
      callTool('glob', { pattern: `${sandbox.home}/*` }),
    ],
    [callTool('task', { description: 'Run', prompt: command, agent_type: 'task', name: 'run' })],
    [runShell('echo allowed')],
  ];
  const env = {
    ...{ SHELL: '/bin/bash', BASH_ENV: join(sandbox.home, '.bashrc'), COPILOT_ALLOW_ALL: 'true' },
    COPILOT_SKILLS_DIRS: join(sandbox.home, '.copilot/skills'),
    COPILOT_CUSTOM_INSTRUCTIONS_DIRS: join(sandbox.home, '.copilot'),
    COPILOT_PROVIDER_API_KEY_COMMAND: 'cat "$HOME/key"',
  };
  const environment = await sandbox.prepareEnvironment({ connection: { env }, maxTurns: 5 });
  expect(await executeAttempt(environment, 'query')).toMatchObject({ outcome: 'miss' });

  const { headers, toolResults } = sandbox.model.requests.at(-1);
  expect(headers.authorization).toBe('Bearer made-up-command-key');
  expect(toolResults).toEqual([
    ...Array(7).fill(expect.stringContaining('Permission denied')),
    expect.stringMatching(/^allowed/),
  ]);
  expect(JSON.stringify(sandbox.model.requests)).not.toContain('PERSONAL-TEXT');
  expect(existsSync(markerFile)).toBe(false);
  // As at any start, the CLI stores a device id.
  expect(readFiles(sandbox.home)).toEqual({
    ...homeFiles,
    '.cache/Microsoft/DeveloperTools/deviceid': expect.any(String),
  });
});

test('a CLI that does not call the guard is refused', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  const executable = sandbox.writeShellScript(
    'copilot-wrapper',
    '[ -n "$COPILOT_HOME" ] && rm "$COPILOT_HOME/hooks/guard.json"\nexec copilot "$@"',
  );
  const runAttempt = async () =>
    executeAttempt(await sandbox.prepareEnvironment({ connection: { executable } }), 'query');
  // The preflight's request can arrive before its error, in which case the run reports it.
  const message = await runAttempt().then((attempt) => getFirstError(attempt).message, String);
  expect(message).toContain('did not call the hook');
});

test('a full run edits a private copy, except for files that could run code', async () => {
  const script = respondByTurn({
    editing: [
      [writeFile('new.txt', 'NEW-TEXT'), writeFile('.git/config'), writeFile('../outside.txt')],
      readFile('new.txt'),
      activateSkill('pdf'),
    ],
    reading: [readFile('new.txt')],
  });
  const sandbox = await setUpHarnessSandbox(harness, script);
  const environment = await sandbox.prepareEnvironment({ fullRun: true });
  expect(await executeAttempt(environment, 'editing')).toMatchObject({ outcome: 'hit', turn: 3 });
  expect(sandbox.model.requests.at(-1).toolResults).toEqual(
    [/^Created/, /Permission denied/, /Permission denied/, /NEW-TEXT/].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await executeAttempt(environment, 'reading')).toMatchObject({ miss: 'missing-files' });
});

test('an empty response is an error, and an invalid tool call does not block the run', async () => {
  const script = respondByTurn({
    invalid: [[callTool('unknown'), callTool('view', { path: 7 }), callTool('skill')], activateSkill('pdf')],
  });
  const sandbox = await setUpHarnessSandbox(harness, (request) =>
    JSON.stringify(request.body).includes('\\nempty') ? [] : script(request),
  );
  const attempts = await executeAttempts(await sandbox.prepareEnvironment(), ['empty', 'invalid']);
  expect(attempts).toMatchObject({ empty: { outcome: 'error' }, invalid: { outcome: 'hit', turn: 2 } });
});
