import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { setUpManagedSettings } from '../../support/managed-settings.ts';
import { callBash, callTool, getToolResults, replyWithText } from '../../support/model.ts';
import { setUpProjectSandbox } from '../../support/project-sandbox.ts';
import { useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

test("the project's instruction files and rules reach the model", async () => {
  const sandbox = await setUpProjectSandbox({
    'AGENTS.md': 'Answer in French.',
    '.claude/rules/style.md': 'Use short words.',
  });
  symlinkSync('AGENTS.md', join(sandbox.cwd, 'app/CLAUDE.md'));
  await sandbox.runGit('init');
  const { paths, requests } = await sandbox.listWorkspace({ 'skill-path': 'app/.claude/skills/pdf' });
  expect(paths).toEqual(['.claude/rules/style.md', '.claude/skills/pdf/SKILL.md', 'AGENTS.md', 'CLAUDE.md']);
  expect(JSON.stringify(requests[0].request)).toMatch(/Answer in French.*Use short words/);
});

test('the fixture has exactly the files that the plain CLI lets the model read', async () => {
  const rules = {
    './a/**': ['a/x', 'sub/a/x'],
    '/b/**': ['b/x', 'sub/b/x'],
    'c/d/**': ['c/d/x', 'sub/c/d/x'],
    './e': ['e', 'sub/e'],
    'f/': ['f/x', 'sub/f'],
    '*.pem': ['G.PEM', 'public.pem'],
    '!public.pem': [],
    '*.{h,i}': ['x.h'],
    'j \\(1\\)/**': ['j (1)/x'],
    '#k': ['#k'],
    '/alias/**': ['l/x'],
  };
  const paths = [...Object.values(rules).flat(), 'asked/x', 'absolute/x', 'home/x', 'user/x', 'link'];
  const calls = [...paths.map((path) => callTool('Read', { file_path: path })), callBash('grep -rl "^The content" .')];
  const sandbox = await setUpProjectSandbox(
    {
      ...Object.fromEntries(paths.slice(0, -1).map((path) => [path, 'The content'])),
      'CLAUDE.md': 'Loaded despite an ask rule',
      '.claude/rules/private.md': 'Withheld by a deny rule',
      '.claude/settings.json': { permissions: { deny: Object.keys(rules).map((path) => `Read(${path})`) } },
      '.claude/settings.local.json': {
        permissions: { ask: ['Read(asked/**)', 'Read(CLAUDE.md)'], deny: ['Read(private.md)'] },
      },
    },
    calls,
  );
  const cwd = join(sandbox.cwd, 'app');
  const deny = [`Read(/${cwd}/absolute/**)`, 'Read(~/work/app/home/**)', 'Read(/user/**)'];
  sandbox.writeHomeFiles({ '.claude/settings.json': { permissions: { deny } } });
  symlinkSync(sandbox.cwd, join(sandbox.home, 'work'));
  symlinkSync('l', join(cwd, 'alias'));
  symlinkSync('a/x', join(cwd, 'link'));
  const listReadPaths = (results) => paths.filter((_, index) => results[index].includes('The content'));
  const listInstructions = ({ request }) => JSON.stringify(request).match(/Loaded despite|Withheld by/g);

  const { toolResults, requests } = await sandbox.listWorkspace({ fixture: 'app' });
  await sandbox.runClaude(['-p', 'list the files', '--permission-mode', 'dontAsk'], { cwd });
  const plainRequest = sandbox.model.requests.at(-1);

  const expectedPaths = listReadPaths(getToolResults(plainRequest).slice(1));
  expect(expectedPaths).toEqual(['sub/b/x', 'sub/c/d/x', 'sub/f', 'public.pem', 'x.h', 'user/x']);
  expect(listReadPaths(toolResults)).toEqual(expectedPaths);
  expect(toolResults.at(-1).replace(/^\.\//gm, '').split('\n').sort()).toEqual(expectedPaths.toSorted());
  expect([requests[0], plainRequest].map(listInstructions)).toEqual([['Loaded despite'], ['Loaded despite']]);
});

test('managed allow rules grant nothing, and managed deny rules omit files', async (context) => {
  const sandbox = await setUpEvalSandbox(['look around'], ({ turn }) => {
    const deniedCalls = [
      callBash(`git init ${sandbox.root}/repository`),
      callBash('echo changed > notes.txt'),
      callBash(`cat ${sandbox.home}/diary.txt`),
      callTool('Read', { file_path: join(sandbox.home, 'diary.txt') }),
    ];
    const replies = [[...deniedCalls, callBash('cd src && ls 2>/dev/null')], callBash('grep -rh "^A " .. | sort')];
    return replies[turn - 1] ?? replyWithText('Done.');
  });
  sandbox.writeHomeFiles({ 'diary.txt': 'A private diary' });
  sandbox.writeFiles({
    'app/src/notes.txt': 'A note',
    'app/managed.txt': 'A private file',
    'app/project.txt': 'A private file',
    'app/.claude/settings.json': { permissions: { deny: ['Read(project.txt)'] } },
  });
  const managed = setUpManagedSettings(context, sandbox, {
    'managed-settings.json': { allowManagedPermissionRulesOnly: true, permissions: { allow: ['Bash', 'Read'] } },
    'managed-settings.d/files.json': { permissions: { deny: ['Read(./managed.txt)'] } },
  });
  const args = ['run-eval', 'skills/pdf', '--query', 'look around', '--fixture', 'app'];
  const { stderr } = await managed.runCli(args);
  const denial = expect.stringContaining("has been denied because Claude Code is running in don't ask mode");
  expect(getToolResults(sandbox.model.requests.at(-1)), stderr).toEqual([
    ...Array(4).fill(denial),
    'notes.txt',
    'A note',
  ]);
  expect(existsSync(join(sandbox.root, 'repository'))).toBe(false);
});
