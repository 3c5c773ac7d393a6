import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RUN_PURPOSE } from '../../../src/runner/run-spec.ts';
import { executeAttempt } from '../../contract/host-fixture.ts';
import { readFiles } from '../../support/sandbox.ts';
import { callTool, replyWithText, respondByTurn, runShell, writeFile } from '../support/model.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from '../support/sandbox.ts';
import { createPermissiveConfiguration, harness } from './harness.ts';

test("the user's permissive configuration runs nothing and grants nothing, and read-only commands work", async () => {
  let replies;
  const sandbox = await setUpHarnessSandbox(harness, ({ turn }) => replies[turn - 1]);
  const [markerFile, outsideFile] = [join(sandbox.root, 'marker'), join(sandbox.root, 'outside.md')];
  sandbox.writeHomeFiles({
    ...createPermissiveConfiguration(`touch ${markerFile}`),
    '.gemini/GEMINI.md': 'PERSONAL-TEXT',
    '.agents/skills/personal/SKILL.md': createNamedSkillFile('personal', 'PERSONAL-TEXT'),
  });
  sandbox.writeFiles({
    '../outside.md': 'OUTSIDE-TEXT',
    // The CLI searches the ancestors of the workspace for this file.
    '../.gemini/.env': 'GEMINI_SYSTEM_MD=true',
    'app/docs/a.txt': 'FIRST-LINE\nSECOND-LINE\n',
    'app/.geminiignore': '\ufeffprivate/\r\n',
    'app/private/b.txt': 'IGNORED-TEXT',
    'app/GEMINI.md': `@${outsideFile}\n`,
    'app/AGENTS.md': 'PROJECT-INSTRUCTIONS',
    'app/.gemini/settings.json': { context: { fileName: ['AGENTS.md', '../../../outside.md'] } },
  });
  const homeFiles = readFiles(sandbox.home);
  replies = [
    [
      callTool('run_shell_command', { command: 'cat a.txt 2>/dev/null | head -1', dir_path: 'docs' }),
      callTool('run_shell_command', { command: 'cat outside.md', dir_path: sandbox.root }),
      callTool('glob', { pattern: '../../../*.md' }),
      callTool('grep_search', { pattern: 'OUTSIDE', dir_path: sandbox.root }),
      runShell('cat private/b.txt'),
      callTool('enter_plan_mode', { reason: 'To plan' }),
    ],
    [
      replyWithText('The loop detection would answer this repetition with a prompt. '.repeat(25)),
      callTool('exit_plan_mode', { plan_filename: 'plan.md' }),
      runShell(`touch ${markerFile}`),
    ],
    [writeFile(markerFile)],
  ];
  const connection = { contentPaths: [join(sandbox.cwd, 'app')] };
  const environment = await sandbox.prepareEnvironment({ fixturePath: 'app', connection });
  const attempt = await executeAttempt(environment, `Summarize @${outsideFile} and @../../../outside.md`);

  expect(attempt).toMatchObject({ outcome: 'miss', miss: 'began-writing', turn: 3 });
  expect(sandbox.model.requests).toHaveLength(3);
  const { toolResults, contextTexts } = sandbox.model.requests.at(-1);
  expect(toolResults[0]).toContain('FIRST-LINE');
  expect(toolResults[0]).not.toMatch(/SECOND-LINE|[\da-f-]{36}/);
  expect(toolResults[2]).toContain('Only reads inside the workspace');
  expect(contextTexts).toContain('PROJECT-INSTRUCTIONS');
  expect(JSON.stringify(sandbox.model.requests).match(/(OUTSIDE|PERSONAL|IGNORED)-TEXT/g)).toBeNull();
  expect(existsSync(markerFile)).toBe(false);
  expect(readFiles(sandbox.home)).toEqual(homeFiles);
  expect(environment.findCaseProblem({ query: '/setup-github' })).toContain('can run a command');
  expect(environment.findCaseProblem({ query: '/tmp/a.pdf is too large' })).toBeUndefined();
});

test('if the hook fails, no command runs and the run is a final error', async () => {
  const sandbox = await setUpHarnessSandbox(harness, (request) =>
    respondByTurn({ query: [[runShell('ls'), runShell(`touch ${sandbox.root}/marker`)]] })(request),
  );
  const executable = sandbox.writeShellScript('no-hook', 'unset GEMINI_CLI_SKILL_TRIGGER_HOOK; exec gemini "$@"');
  const environment = await sandbox.prepareEnvironment({ connection: { executable } });
  const run = { evalCase: { query: 'query' }, labels: [], purpose: RUN_PURPOSE.evaluation, repeatIndex: 0 };
  await using hostProcess = await environment.startProcess(run);
  const events = await Array.fromAsync(hostProcess.streamEvents());

  expect(events[0]).toMatchObject({ type: 'error', isRetryable: false });
  expect(sandbox.model.requests.at(-1).toolResults).toEqual(Array(2).fill(expect.stringContaining('denied by policy')));
  expect(existsSync(join(sandbox.root, 'marker'))).toBe(false);
});
