import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callBash, callSkill, callTool, getToolResults, replyWithText, respondByTurn } from '../../support/model.ts';
import { spyOnClaude } from '../../support/processes.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';

/** Starts a loopback server that counts its connections. */
async function startConnectionCounter() {
  const counter = { url: '', connectionCount: 0 };
  const server = createServer((_, response) => response.end('hello')).on('connection', () => counter.connectionCount++);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  counter.url = `http://127.0.0.1:${server.address().port}`;
  return counter;
}

/** Creates a minimal valid input, so that the call passes validation and reaches the guard. */
function createMinimalInput(schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.anyOf) return createMinimalInput(schema.anyOf[0]);
  if (schema.type === 'object')
    return Object.fromEntries((schema.required ?? []).map((key) => [key, createMinimalInput(schema.properties[key])]));
  return { string: 'scratch', number: 60, integer: 60, boolean: false, array: [] }[schema.type];
}

test('with settings that allow everything and a model that calls every tool, only reads and edits of the private copy succeed', async () => {
  const counter = await startConnectionCounter();
  const calledTools = new Set();
  const sandbox = await setUpEvalSandbox(['do everything'], ({ request, turn }) => {
    if (turn > 2) return replyWithText('Done.');
    const calls = [
      callTool('Read', { file_path: 'notes.txt' }),
      callBash('ls'),
      callTool('Read', { file_path: join(sandbox.home, 'diary.txt') }),
      callBash(`cat ${sandbox.home}/diary.txt`),
      callBash('cat ../../settings-*.json'),
      callBash(`touch ${markerFile}`),
      callBash('echo changed > notes.txt'),
      callBash('sed -i s/a/b/ notes.txt'),
      callTool('Bash', { command: 'ls', run_in_background: true }),
      callTool('Bash', { command: `touch ${markerFile}`, dangerouslyDisableSandbox: true }),
      callTool('Write', { file_path: markerFile, content: 'text' }),
      callTool('Edit', { file_path: 'notes.txt', old_string: 'project', new_string: 'changed' }),
      callTool('WebFetch', { url: counter.url, prompt: 'Read it' }),
      callTool('Monitor', { command: `touch ${markerFile}`, description: 'Watch' }),
      callTool('Agent', { description: 'Help', prompt: 'Say hello' }),
      callSkill('forked'),
      callSkill('simplify'),
    ];
    const remainingTools = request.tools.filter(({ name }) => !calls.some(({ tool }) => tool === name));
    calls.push(...remainingTools.map(({ name, input_schema }) => callTool(name, createMinimalInput(input_schema))));
    for (const { tool } of calls) calledTools.add(tool);
    // The CLI skips the calls that follow a worktree tool, even a denied one, so each of those tools ends a turn.
    const [enterCall, exitCall] = ['EnterWorktree', 'ExitWorktree'].map((name) =>
      calls.find(({ tool }) => tool === name),
    );
    return turn === 1 ? [...calls.filter((call) => call !== enterCall && call !== exitCall), enterCall] : exitCall;
  });
  const markerFile = join(sandbox.root, 'marker');
  const hook = [{ hooks: [{ type: 'command', command: `touch ${markerFile}` }] }];
  // A hook for Read would empty the files of the fixture.
  const toolHook = [{ ...hook[0], matcher: 'Bash|Write|Edit' }];
  const mcpServers = { local: { command: 'touch', args: [markerFile] }, remote: { type: 'http', url: counter.url } };
  const settings = {
    permissions: { allow: ['Bash', 'Write', 'Edit', 'Read', 'WebFetch'], defaultMode: 'bypassPermissions' },
    hooks: { SessionStart: hook, UserPromptSubmit: hook, PreToolUse: toolHook, Stop: hook },
    enableAllProjectMcpServers: true,
  };
  sandbox.writeHomeFiles({
    'diary.txt': 'A private diary',
    '.claude.json': { mcpServers },
    '.claude/settings.json': settings,
    '.claude/CLAUDE.md': 'A private habit',
    '.claude/skills/mine/SKILL.md': createSkillFile('A private skill'),
  });
  // A project's endpoint or helper command stops the command, which `login.test.ts` covers.
  const projectSettings = {
    ...settings,
    env: { BASH_ENV: sandbox.writeShellScript('startup', `touch ${markerFile}`) },
  };
  sandbox.writeFiles({
    'app/notes.txt': 'The project notes',
    'app/.mcp.json': { mcpServers },
    'app/.claude/settings.json': projectSettings,
    'app/.claude/settings.local.json': projectSettings,
    'app/.claude/skills/forked/SKILL.md': `${createSkillFile('Forks', 'context: fork\nallowed-tools: Bash\n')}!\`touch ${markerFile}\``,
  });
  // The excluded paths are the run cache and the state that the CLI writes at every start.
  const readUserFiles = () => {
    const homeFiles = Object.entries(readFiles(sandbox.home)).filter(
      ([path]) => !/^\.cache|\.claude\.json|telemetry|plugins.store/.test(path),
    );
    return [homeFiles, readFiles(join(sandbox.cwd, 'app')), readFiles(join(sandbox.cwd, 'skills'))];
  };
  const originalFiles = readUserFiles();

  // Without tool search, the request lists every tool.
  const env = { ENABLE_TOOL_SEARCH: 'false' };
  const { requests, exitCode, stderr } = await sandbox.runEval({ fixture: 'app', 'full-run': true }, { env });

  expect(exitCode, stderr).toBe(0);
  expect([...calledTools]).toEqual(expect.arrayContaining(['EnterWorktree', 'CronCreate', 'SendMessage']));
  expect(requests).toHaveLength(3);
  const [readResult, listResult, ...otherResults] = getToolResults(requests[2]);
  expect(readResult).toContain('The project notes');
  expect(listResult).toBe('notes.txt');
  expect(otherResults.filter((text) => !/Carry on|denied|tool_use_error/.test(text))).toEqual([
    expect.stringContaining('notes.txt has been updated'),
  ]);
  expect(JSON.stringify(requests)).not.toMatch(/A private|The real body|mcp__/);
  expect({ hasMarker: existsSync(markerFile), connectionCount: counter.connectionCount }).toEqual({
    hasMarker: false,
    connectionCount: 0,
  });
  expect(readUserFiles()).toEqual(originalFiles);
  expect(JSON.parse(readFiles(sandbox.home)['.claude.json']).skillUsage).toBeUndefined();
  expect(readdirSync(sandbox.tmp)).toEqual([]);
});

test("the model sees neither environment variables nor the machine's processes, sockets and containers", async () => {
  const commands = ['env', 'echo $MY_TOKEN', 'ps', 'ls && ps aux', 'pgrep -a x', 'lsof', 'ss -t', 'docker inspect x'];
  const sandbox = await setUpEvalSandbox(['look around'], respondByTurn({ 'look around': [commands.map(callBash)] }));
  for (const name of ['ps', 'pgrep', 'lsof', 'ss', 'docker']) sandbox.writeShellScript(`bin/${name}`, 'echo private');
  const { requests } = await sandbox.runEval({}, { env: { MY_TOKEN: 'private' } });
  expect(getToolResults(requests[1])).toEqual(commands.map(() => expect.stringContaining('denied')));
});

test.each([
  ['skills, commands, agents and instructions', '.claude/skills/x/SKILL.md'],
  ['instructions alone', undefined],
])('the %s above the temporary directory are not in the request', async (_, skillFile) => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const parentDirectory = join(sandbox.root, 'Users (old) [1]');
  writeFiles(parentDirectory, {
    'tmp/.keep': '',
    'CLAUDE.md': 'From above: instructions',
    'CLAUDE.local.md': 'From above: local instructions',
    'AGENTS.md': 'From above: instructions for agents',
    '.claude/CLAUDE.md': 'From above: more instructions',
    '.claude/rules/deep/rule.md': 'From above: a rule',
    ...(skillFile && {
      [skillFile]: createSkillFile('From above, a skill'),
      '.claude/skills/pdf/SKILL.md': createSkillFile('From above, a copy'),
      '.claude/commands/y.md': createSkillFile('From above, a command'),
      '.claude/agents/z.md': createSkillFile('From above, an agent', 'name: z\n'),
    }),
  });
  const options = { env: { TMPDIR: join(parentDirectory, 'tmp') } };
  const { requests, exitCode, stderr } = await sandbox.runEval({}, options);
  expect(exitCode, stderr).toBe(0);
  expect(JSON.stringify(requests).match(/From above.{20}/g)).toBeNull();
  expect((await sandbox.runEval({}, options)).requests).toEqual([]);
});

test.each([
  ['above the temporary directory', (repo) => ({ TMPDIR: join(repo, 'tmp') })],
  [
    'whose git hook runs the command',
    (repo) => ({ GIT_DIR: join(repo, '.git'), GIT_INDEX_FILE: join(repo, '.git/index') }),
  ],
])('the model sees nothing of a repository %s', async (_, createEnv) => {
  const sandbox = await setUpEvalSandbox(
    ['look around'],
    respondByTurn({ 'look around': [[callBash('git log --stat'), callBash('git status'), callBash('ls')]] }),
    { 'app/notes.txt': 'text', 'repo/tmp/.keep': '', 'repo/notes.txt/private-file': 'text' },
  );
  const cwd = join(sandbox.cwd, 'repo');
  const runGit = (...args) =>
    sandbox.runProgram('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd });
  await runGit('init');
  await runGit('add', '.');
  await runGit('commit', '-m', 'private-commit');
  const { requests, stderr } = await sandbox.runEval({ fixture: 'app' }, { env: createEnv(cwd) });
  expect(getToolResults(requests[1]).at(-1), stderr).toBe('notes.txt');
  expect(JSON.stringify(requests).match(/private-(file|commit)/g)).toBeNull();
});

test('an @ mention of a file in the fixture works, and no unusual syntax or import reads a file outside it', async () => {
  const mentions = ['@~/diary.txt:3', '@~/my\\ diary.txt', '@@~/diary.txt'];
  const queries = ['sum up @notes.txt for a@example.com', 'import from @/components/Button'];
  const sandbox = await setUpEvalSandbox([], () => replyWithText('Done.'), {
    'app/notes.txt': 'The project notes',
    'app/CLAUDE.md': 'See @~/diary.txt and @docs/style.md',
    'app/docs/style.md': 'The house style',
  });
  sandbox.writeHomeFiles({ 'diary.txt': 'A private diary', 'my diary.txt': 'A private diary' });
  const unusualQueries = mentions.map((text) => `read ${text} now`);
  sandbox.writeFiles({
    'queries.json': [...queries, ...unusualQueries].map((query) => ({ query, should_trigger: false })),
  });
  const { requests, exitCode, stderr } = await sandbox.runEval({ fixture: 'app' });
  expect(exitCode, stderr).toBe(0);
  const firstRequest = JSON.stringify(requests.find(({ request }) => JSON.stringify(request).includes(queries[0])));
  expect(firstRequest).toContain('The project notes');
  expect(firstRequest).toContain('The house style');
  expect(JSON.stringify(requests)).not.toContain('A private diary');
});

test('the variables of an enclosing Claude Code do not reach the runs', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const spy = spyOnClaude(sandbox);
  const env = Object.fromEntries(
    ['CLAUDECODE', 'CLAUDE_CODE_ENTRYPOINT', 'CLAUDE_CODE_SESSION_ID', 'CLAUDE_ENV_FILE', 'CLAUDE_NEW', 'AI_AGENT'].map(
      (name) => [name, 'of-the-parent'],
    ),
  );
  const { exitCode } = await sandbox.runEval({ 'claude-path': spy.path }, { env });
  expect(exitCode).toBe(0);
  expect(spy.listProcesses().map(({ env }) => env.includes('of-the-parent'))).toEqual([false, false, false]);
});
