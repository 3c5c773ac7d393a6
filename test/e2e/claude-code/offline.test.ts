import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { spyOnClaude } from '../../support/processes.ts';
import { readFiles } from '../../support/sandbox.ts';

const QUERIES = ['merge and split these PDF files', 'tell a joke'];
const OFFLINE = { offline: true, 'cache-dir': 'cache' };

test("--offline receives none of the user's credentials or provider settings, and labels the result as simulated", async () => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const spy = spyOnClaude(sandbox);
  const markerFile = join(sandbox.root, 'marker');
  sandbox.writeHomeFiles({
    '.claude/settings.json': { apiKeyHelper: `touch ${markerFile}`, model: 'users-own', env: { TEAM: 'users-own' } },
    '.claude.json': { env: { TEAM: 'users-own' } },
  });
  const originalFiles = readFiles(sandbox.home);
  const loginVariables = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_MODEL', 'CLAUDE_CODE_OAUTH_TOKEN'];
  const otherVariables = [
    'CLAUDE_CODE_USE_BEDROCK',
    'AWS_SECRET_ACCESS_KEY',
    'GITHUB_TOKEN',
    'HTTP_PROXY',
    'CLAUDE_CONFIG_DIR',
  ];
  const env = Object.fromEntries([...loginVariables, ...otherVariables].map((name) => [name, 'users-own']));

  const { result, stderr, exitCode, requests } = await sandbox.runEval(
    { ...OFFLINE, 'claude-path': spy.path },
    { env },
  );

  expect({ exitCode, requests, hasMarker: existsSync(markerFile) }).toEqual({
    exitCode: 0,
    requests: [],
    hasMarker: false,
  });
  expect(spy.listProcesses()).toHaveLength(4);
  for (const userValue of ['users-own', sandbox.home, `${sandbox.model.url}\n`]) {
    expect(spy.listProcesses().filter(({ env, args }) => (env + args).includes(userValue))).toEqual([]);
  }
  expect(readFiles(sandbox.home)).toEqual(originalFiles);
  expect(result).toMatchObject({ stamp: { simulated: true, model: 'simulated' }, spend: { cost_usd: 0 } });
  expect(stderr).toContain('Simulated: ');
});
