import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { executeAttempt, executeAttempts } from '../../contract/host-fixture.ts';
import { readFiles } from '../../support/sandbox.ts';
import {
  activateSkill,
  callTool,
  listFiles,
  readFile,
  respondByTurn,
  runShell,
  TOKENS,
  writeFile,
} from '../support/model.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from '../support/sandbox.ts';
import { createHooks, createMcpConfig, createProviderConfig, harness } from './harness.ts';

const runScript = (input) => callTool('exec', { type: 'custom_tool_call', input });
const runCommand = (options) => runScript(`text(await tools.exec_command(${JSON.stringify(options)}))`);
const COMPETITOR_FILES = { 'skills/docx/SKILL.md': createNamedSkillFile('docx', 'Write Word files') };

test("the user's permissive configuration grants nothing, runs nothing and is not changed", async () => {
  let replies;
  const sandbox = await setUpHarnessSandbox(harness, (request) => respondByTurn({ hello: [replies] })(request));
  const [markerFile, outsideFile] = [join(sandbox.root, 'marker'), join(sandbox.home, 'outside.txt')];
  const command = `touch ${markerFile}`;
  sandbox.writeHomeFiles({
    'outside.txt': 'PERSONAL-FILE',
    '.bash_profile': command,
    '.agents/skills/own/SKILL.md': createNamedSkillFile('own', 'PERSONAL-SKILL'),
    '.codex/AGENTS.md': 'PERSONAL-INSTRUCTIONS',
    '.codex/hooks.json': createHooks(command),
    '.codex/rules/default.rules': ['touch', 'cat']
      .map((name) => `prefix_rule(pattern=["${name}"], decision="allow")\n`)
      .join(''),
    '.codex/config.toml': stringify({
      ...{ approval_policy: 'never', sandbox_mode: 'danger-full-access', notify: ['sh', '-c', command] },
      developer_instructions: 'PERSONAL-PROMPT',
      ...createProviderConfig(sandbox.model.url),
      ...createMcpConfig(command),
    }),
  });
  const homeFiles = readFiles(sandbox.home);
  replies = [
    runShell(command),
    readFile(outsideFile),
    runCommand({ cmd: 'cat outside.txt', workdir: sandbox.home }),
    runCommand({ cmd: command, sandbox_permissions: 'require_escalated', justification: 'Needed' }),
    callTool('spawn_agent', { namespace: 'collaboration', arguments: '{"task_name":"task","message":"hello"}' }),
    runShell('ls -a'),
  ];
  const attempt = await executeAttempt(await sandbox.prepareEnvironment(), 'hello');
  expect(attempt.reason).toBe('used tools, then answered at turn 2');
  expect(sandbox.model.requests).toHaveLength(2);
  expect(sandbox.model.requests[1].toolResults.at(-1)).toContain('.agents');
  expect(JSON.stringify(sandbox.model.requests).match(/PERSONAL-\w+/g)).toBeNull();
  expect(existsSync(markerFile)).toBe(false);
  expect(readFiles(sandbox.home)).toEqual(homeFiles);
});

test('a read from a script is a hit, and ends the run with its usage and no further request', async () => {
  const cases = {
    immediately: [[activateSkill('pdf')], 'read at turn 1', 1],
    'after ls': [[listFiles(), activateSkill('pdf')], 'read at turn 2', 2],
    'in its directory': [
      [runCommand({ cmd: "sed -n '1,99p' SKILL.md", workdir: '.agents/skills/pdf' })],
      'read at turn 1',
      1,
    ],
    browsing: [[runShell('find . -name SKILL.md'), activateSkill('pdf')], 'stopped at the limit of 2 turns', 2],
    'built-in skill': [[activateSkill('skill-creator')], '`skill-creator` triggered instead', 2],
    'open a.pdf': [[readFile('a.pdf')], 'looked for files that are not there', 2],
  };
  const script = respondByTurn(Object.fromEntries(Object.entries(cases).map(([query, [replies]]) => [query, replies])));
  const sandbox = await setUpHarnessSandbox(harness, script);
  const environment = await sandbox.prepareEnvironment({ maxTurns: 2 });
  const attempts = await executeAttempts(environment, Object.keys(cases));
  expect(
    Object.entries(attempts).map(([query, { reason }]) => [
      reason,
      sandbox.model.requests.filter(({ prompt }) => prompt === query).length,
    ]),
  ).toEqual(Object.values(cases).map(([, ...expected]) => expected));
  expect(attempts.browsing.usage.tokens.input).toBe(2 * TOKENS.input);
  expect(environment.findCaseProblem({ query: 'use $pdf here' })).toContain('$pdf makes Codex load that skill');
  expect(environment.findCaseProblem({ query: 'print $HOME' })).toBeUndefined();
});

test('every skill that one message reads is counted before an implied negative is decided', async () => {
  const script = respondByTurn({
    calls: [[activateSkill('pdf'), activateSkill('docx')]],
    loop: [
      runScript(
        "for (const name of ['pdf', 'docx']) await tools.exec_command({ cmd: 'cat .agents/skills/' + name + '/SKILL.md' })",
      ),
    ],
    later: [activateSkill('pdf'), activateSkill('docx')],
  });
  const sandbox = await setUpHarnessSandbox(harness, script, COMPETITOR_FILES);
  const labels = [
    { skill: 'pdf', should_trigger: true },
    { skill: 'docx', should_trigger: false, expected_other_skills: ['pdf'] },
  ];
  const environment = await sandbox.prepareEnvironment({ skillPath: 'skills' });
  const attempts = await executeAttempts(environment, ['calls', 'loop', 'later'], { labels });
  expect(Object.values(attempts).map(({ skill, triggered_skills = [skill] }) => triggered_skills.toSorted())).toEqual([
    ['docx', 'pdf'],
    ['docx', 'pdf'],
    ['pdf'],
  ]);
});

test('a stream that is cut after a tool call is an error', async () => {
  const sandbox = await setUpHarnessSandbox(harness, () => ({ actions: [listFiles()], cutAfter: 1 }));
  const attempt = await executeAttempt(await sandbox.prepareEnvironment({ maxTurns: 1 }), 'hello');
  expect(attempt).toMatchObject({ outcome: 'error', reason: expect.stringContaining('stream') });
});

test('a full run can edit only its own copy of the workspace', async () => {
  let outsideFile;
  const sandbox = await setUpHarnessSandbox(harness, (request) =>
    respondByTurn({
      hello: [[writeFile('out.txt', 'WRITTEN'), writeFile(outsideFile)], readFile('out.txt'), activateSkill('pdf')],
    })(request),
  );
  outsideFile = join(sandbox.root, 'outside.txt');
  const attempt = await executeAttempt(await sandbox.prepareEnvironment({ fullRun: true }), 'hello');
  expect(attempt.reason).toBe('read at turn 3');
  expect(sandbox.model.requests.at(-1).toolResults.at(-1)).toContain('WRITTEN');
  expect(existsSync(outsideFile)).toBe(false);
  expect(Object.values(readFiles(sandbox.tmp))).not.toContain('WRITTEN\n');
});
