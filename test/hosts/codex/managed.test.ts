import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { setUpManagedSettings } from '../../support/managed-settings.ts';
import { activateSkill, listFiles, runShell } from '../support/model.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { createProviderConfig, harness } from './harness.ts';

const ARGS = ['run-eval', '--host', 'codex', '--skill-path', 'skills/pdf', '--query', 'hello'];

test("the system's provider is used, and a command that its rules allow still needs an approval", async (context) => {
  const script = (request) =>
    [runShell(`touch ${sandbox.home}/first`), runShell(`mkdir ${sandbox.home}/second`), listFiles()][
      request.turn - 1
    ] ?? activateSkill('pdf');
  const sandbox = await setUpHarnessSandbox(harness, script);
  sandbox.writeHomeFiles({ '.codex/config.toml': '' });
  const files = {
    'config.toml': stringify(createProviderConfig(sandbox.model.url)),
    'rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow", match=["touch file"])\r\n',
    'rules/team.rules': 'PROGRAMS = ["mkdir", "ls"]\nprefix_rule([PROGRAMS])\n',
  };
  const { exitCode, stderr } = await setUpManagedSettings(context, sandbox, files, 'codex').runCli(ARGS);
  expect(['first', 'second'].filter((name) => existsSync(join(sandbox.home, name)))).toEqual([]);
  expect(exitCode, stderr).toBe(0);
  expect(sandbox.model.requests.map(({ turn }) => turn)).toEqual([1, 2, 3, 4]);
});

test.for([
  ['managed_config.toml', (url) => stringify(createProviderConfig(url, {})), 'sets model_provider'],
  ['requirements.toml', () => 'allowed_approval_policies = ["never"]', 'approval policy "untrusted"'],
])(
  'no request is sent when %s overrides the configuration of a run',
  async ([name, createText, expectedText], context) => {
    const sandbox = await setUpHarnessSandbox(harness);
    const managed = setUpManagedSettings(context, sandbox, { [name]: createText(sandbox.model.url) }, 'codex');
    const { exitCode, stderr } = await managed.runCli([...ARGS, '--offline']);
    expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(expectedText) });
    expect(sandbox.model.requests).toEqual([]);
  },
);
