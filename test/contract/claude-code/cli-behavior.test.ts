import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { callSkill, callTool, listFiles, replyWithText, respondByTurn } from '../../support/model.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

// These tests run only the pinned CLI. If one fails after an upgrade, review the adapter code that depends on it.

const STREAM_ARGUMENTS = ['--output-format', 'stream-json', '--verbose', '--include-partial-messages'];

async function runPrompt(sandbox, args = [], options) {
  const { stdout, exitCode } = await sandbox.runClaude(['-p', 'go', ...STREAM_ARGUMENTS, ...args], options);
  const events = stdout.split('\n').map((line) => JSON.parse(line));
  const eventTypes = events.map(({ type, subtype, event }) => event?.type ?? (type === 'system' ? subtype : type));
  return { events, eventTypes, exitCode, result: events.at(-1) };
}

/** Creates a script whose first reply is `fault`. */
function failOnce(fault) {
  const faults = [fault];
  return () => faults.pop() ?? replyWithText('Done.');
}

test('a tool is named before its input streams, and an assistant event follows each complete block', async () => {
  const { events, eventTypes } = await runPrompt(
    await setUpSandbox({}, respondByTurn({ go: [[replyWithText('Hm.'), listFiles()]] })),
  );
  expect(eventTypes.join(' ')).toMatch(/(content_block_start content_block_delta assistant .*){2}message_delta/);
  expect(events.find(({ event }) => event?.index === 1).event.content_block).toMatchObject({ name: 'Bash', input: {} });
});

test('a stream that fails inside its first block is retried, and emits no assistant event', async () => {
  const { eventTypes } = await runPrompt(
    await setUpSandbox({}, failOnce({ blocks: [replyWithText('Once')], failAfter: 3 })),
  );
  expect(eventTypes.join(' ')).toMatch(/^((?!assistant|message_delta).)* api_retry .*message_start.* assistant /);
});

test('a stream that fails after a complete block can end in success, with no message_delta for that message', async () => {
  const { eventTypes, result } = await runPrompt(
    await setUpSandbox({}, failOnce({ blocks: [replyWithText('Once'), listFiles()], failAfter: 4 })),
  );
  expect(eventTypes.join(' ')).toMatch(/^((?!message_delta).)* assistant ((?!message_delta).)*message_stop/);
  expect(result).toMatchObject({ subtype: 'success', is_error: false });
});

test('an API error is retried in api_retry events, and ends in a synthetic message and a "success"', async () => {
  const sandbox = await setUpSandbox({}, () => ({ status: 401, type: 'authentication_error' }));
  const { events, result } = await runPrompt(sandbox, [], { env: { CLAUDE_CODE_MAX_RETRIES: '1' } });
  expect(events.filter(({ type, subtype }) => type === 'assistant' || subtype === 'api_retry')).toMatchObject([
    { attempt: 1, error: 'authentication_failed', error_status: 401 },
    { error: 'authentication_failed', message: { model: '<synthetic>' } },
  ]);
  expect(result).toMatchObject({ subtype: 'success', is_error: true });
});

test('the default model falls back to another on an error, unless CLAUDE_CODE_NO_MODEL_FALLBACK is set', async () => {
  const sandbox = await setUpSandbox({}, () => ({ status: 404, type: 'not_found_error', message: 'model: unknown' }));
  expect((await runPrompt(sandbox)).events).toContainEqual(
    expect.objectContaining({ subtype: 'model_fallback', trigger: 'model_not_found' }),
  );
  expect((await runPrompt(sandbox, [], { env: { CLAUDE_CODE_NO_MODEL_FALLBACK: '1' } })).eventTypes).not.toContain(
    'model_fallback',
  );
});

test('--max-turns ends in error_max_turns and exit 1', async () => {
  const sandbox = await setUpSandbox({}, listFiles);
  expect(await runPrompt(sandbox, ['--max-turns', '2'])).toMatchObject({
    exitCode: 1,
    result: { subtype: 'error_max_turns' },
  });
  expect(sandbox.model.requests).toHaveLength(2);
});

test("dontAsk alone applies the user's allow rules, and an executed skill is counted in skillUsage", async () => {
  const sandbox = await setUpSandbox(
    { '.claude/skills/pdf/SKILL.md': createSkillFile('Scans') },
    respondByTurn({ go: [[callTool('Bash', { command: 'touch marker' }), callSkill('pdf')]] }),
  );
  writeFiles(sandbox.home, { '.claude/settings.json': { permissions: { allow: ['Bash'] } } });
  await runPrompt(sandbox, ['--permission-mode', 'dontAsk']);
  expect(existsSync(join(sandbox.cwd, 'marker'))).toBe(true);
  expect(JSON.parse(readFiles(sandbox.home)['.claude.json']).skillUsage).toMatchObject({ pdf: { usageCount: 1 } });
});

test("the working directory's settings apply, and their env overrides the process environment", async () => {
  const sandbox = await setUpSandbox({
    '.claude/settings.json': {
      env: { ANTHROPIC_API_KEY: 'from-settings' },
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch marker' }] }] },
    },
  });
  await runPrompt(sandbox, ['--setting-sources', 'project']);
  expect(sandbox.model.requests[0].headers['x-api-key']).toBe('from-settings');
  expect(existsSync(join(sandbox.cwd, 'marker'))).toBe(true);
});

test('the instructions and skills of parent directories are loaded, and so is a mentioned file outside the working directory', async () => {
  const sandbox = await setUpSandbox({
    'CLAUDE.md': 'Instructions above',
    '.claude/skills/x/SKILL.md': createSkillFile('A skill above'),
    'outside.txt': 'A file above',
    'below/.keep': '',
  });
  await sandbox.runClaude(['-p', 'see @../outside.txt', '--setting-sources', 'project'], {
    cwd: join(sandbox.cwd, 'below'),
  });
  const request = JSON.stringify(sandbox.model.requests[0].request);
  for (const text of ['Instructions above', 'A skill above', 'A file above']) expect(request).toContain(text);
});
