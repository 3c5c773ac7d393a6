import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill, replyWithText } from '../../support/model.ts';
import { spyOnClaude } from '../../support/processes.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';
import { useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

const HELPER_KEY = 'gw7Kq2mXv9Lp4Rt8Zb3Nc6Hd';
const HEADER_KEY = 'header-secret-for-tests';
const NO_LOGIN = { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' };

async function setUpGatewaySandbox(queries, script) {
  const sandbox = await setUpEvalSandbox(queries, script);
  sandbox.writeHomeFiles({
    '.claude/settings.json': {
      apiKeyHelper: `echo ${HELPER_KEY}`,
      env: { ANTHROPIC_BASE_URL: sandbox.model.url, ANTHROPIC_CUSTOM_HEADERS: `x-team: ${HEADER_KEY}` },
    },
  });
  return sandbox;
}

test('a gateway and an apiKeyHelper in user settings work, and no secret reaches argv, results or the cache', async () => {
  const sandbox = await setUpGatewaySandbox(['merge these'], () => [
    replyWithText(`I saw ${HEADER_KEY}.`),
    callSkill('pdf'),
  ]);
  const spy = spyOnClaude(sandbox);
  const { requests, stdout, stderr, exitCode } = await sandbox.runEval(
    { 'claude-path': spy.path, 'cache-dir': 'cache', verbose: true },
    { env: NO_LOGIN },
  );
  expect(exitCode, stderr).toBe(0);
  expect(requests).toMatchObject([{ headers: { 'x-api-key': HELPER_KEY, 'x-team': HEADER_KEY } }]);
  const allOutput = JSON.stringify([
    stdout,
    stderr,
    readFiles(sandbox.cwd),
    spy.listProcesses().map(({ args }) => args),
  ]);
  expect(allOutput).toContain('I saw [redacted]');
  expect(allOutput).not.toMatch(new RegExp(`${HELPER_KEY}|${HEADER_KEY}`));
});

test('the secrets that a gateway quotes in an error are not shown', async () => {
  const sandbox = await setUpGatewaySandbox(['merge these'], ({ headers }) => ({
    status: 400,
    message: `Refused key ${headers['x-api-key']} of team ${headers['x-team']}`,
  }));
  const { stdout, stderr } = await sandbox.runEval({ 'max-runs': 1 }, { env: NO_LOGIN });
  expect(stderr).toContain('Refused key [redacted] of team [redacted]');
  expect(stdout + stderr).not.toMatch(new RegExp(`${HELPER_KEY}|${HEADER_KEY}`));
});

test("the user's model and effort are inherited, also from CLAUDE_CONFIG_DIR, and flags override them", async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const settings = { model: 'sonnet', env: { CLAUDE_CODE_EFFORT_LEVEL: 'low', MAX_MCP_OUTPUT_TOKENS: 50000 } };
  writeFiles(sandbox.root, { 'config/settings.json': `\ufeff${JSON.stringify(settings)}` });
  const options = { env: { CLAUDE_CONFIG_DIR: join(sandbox.root, 'config') } };
  for (const [flags, model, effort] of [
    [{}, /sonnet/, 'low'],
    [{ model: 'opus', effort: 'max' }, /opus/, 'max'],
  ]) {
    const { requests, result, stderr } = await sandbox.runEval(flags, options);
    expect(result?.stamp, stderr).toMatchObject({ model: expect.stringMatching(model), effort, simulated: false });
    expect(requests[0].request).toMatchObject({ model: result.stamp.requested_model, output_config: { effort } });
  }
});

test('a gateway in .claude.json works, and user settings override it', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  sandbox.writeHomeFiles({
    '.claude.json': { env: { ANTHROPIC_BASE_URL: sandbox.model.url, ANTHROPIC_AUTH_TOKEN: 'older' } },
    '.claude/settings.json': { env: { ANTHROPIC_AUTH_TOKEN: 'newer' } },
  });
  const { requests } = await sandbox.runEval({}, { env: NO_LOGIN });
  expect(requests).toMatchObject([{ headers: { authorization: 'Bearer newer' } }]);
});

test('invalid user settings stop the command with the line number, and are not quoted', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  sandbox.writeHomeFiles({
    '.claude/settings.json': `{\n"env": { "ANTHROPIC_API_KEY": "${HELPER_KEY}" }\n"model": "opus" }`,
  });
  const { stderr, exitCode, requests } = await sandbox.runEval();
  expect(stderr).toMatch(/settings\.json, line 3: this is not valid JSON/);
  expect(stderr).not.toContain(HELPER_KEY);
  expect({ exitCode, requests }).toEqual({ exitCode: 2, requests: [] });
});
