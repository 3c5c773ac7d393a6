import { globSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpCheckSandbox } from '../support/check-sandbox.ts';
import { createSkillFile } from '../support/eval-data.ts';
import { callSkill, getSchemaKey, replyWithStructuredOutput, replyWithText } from '../support/model.ts';
import { readFiles } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';
import { FAKE_TOKEN } from '../support/transcripts.ts';

const QUERY = 'yes, the second one';
const createHistory = (content) => [
  { role: 'user', content },
  { role: 'assistant', content: 'Which one?' },
];
const createRow = (topic, should_trigger, query = QUERY) => ({ query, history: createHistory(topic), should_trigger });
const SKILL = { 'pdf/SKILL.md': createSkillFile('Merge PDFs') };
const FILES = { ...SKILL, 'pdf/triggers.json': [createRow('two scans', true), createRow('two songs', false)] };
const routeByHistory = ({ priorMessages, turn }) =>
  turn === 1 && priorMessages.some(({ content }) => content.includes('scans')) ? callSkill('pdf') : replyWithText('OK');

/** `entries` are `[type, content, fields]`. Each record is the child of the preceding one. */
const createTranscript = (...entries) =>
  entries
    .map(([type, content, fields], index) =>
      JSON.stringify({ parentUuid: `r${index - 1}`, type, uuid: `r${index}`, message: { content }, ...fields }),
    )
    .join('\n');

async function runEval(sandbox, ...args) {
  const samplingArgs = args.some((arg) => arg.startsWith('--query')) ? [] : ['--runs-per-query=1'];
  const output = await sandbox.runCli(['run-eval', 'pdf', ...samplingArgs, ...args]);
  return { ...output, result: output.stdout ? JSON.parse(output.stdout) : undefined };
}

test('equal text after different messages is two cases in runs, the cache and shards', async () => {
  const sandbox = await setUpSandbox(FILES, routeByHistory);
  const { exitCode, result } = await runEval(sandbox);
  expect(exitCode).toBe(0);
  expect(result.results).toMatchObject([{ triggers: 1, run_details: [{ turn: 1 }] }, { triggers: 0 }]);
  expect((await runEval(sandbox, '--shard=2/2')).result.results).toMatchObject([
    { prior_messages: createHistory('two songs') },
  ]);
  expect(sandbox.model.requests).toHaveLength(2);
});

test('--after precedes the messages of a row, and is part of the cache key and the shard identity', async () => {
  const sandbox = await setUpSandbox({
    ...FILES,
    'a.json': createHistory('a'),
    'b.yaml': { messages: createHistory('b') },
  });
  const [first, second] = [
    await runEval(sandbox, '--shard=1/2', '--after=a.json'),
    await runEval(sandbox, '--shard=1/2', '--after=b.yaml'),
  ];
  expect(sandbox.model.requests.map(({ priorMessages }) => priorMessages)).toEqual(
    ['a', 'b'].map((topic) => [...createHistory(topic), ...createHistory('two scans')]),
  );
  expect(first.stderr).toMatch(/After +2 earlier messages/);
  expect(first.result.shard.of).not.toBe(second.result.shard.of);
});

test('reports and replay commands identify the conversation, without its secrets', async () => {
  const rows = [createRow(`two <b>songs</b> ${FAKE_TOKEN}`, true), createRow('two films', true)];
  const sandbox = await setUpSandbox({ ...SKILL, 'pdf/triggers.json': rows });
  const { stdout, stderr } = await runEval(sandbox);
  const files = readFiles(join(sandbox.cwd, 'reports'));
  const getFile = (suffix) => Object.entries(files).find(([path]) => path.endsWith(suffix))[1];
  expect(stderr).toContain('after "two films", "Which one?"');
  expect(getFile('failures.md')).toContain(`user: two films\n\nassistant: Which one?\n\nuser: ${QUERY}`);
  expect(getFile('.html')).toContain('two &lt;b&gt;songs');
  expect([stdout, stderr, ...Object.values(files)].join()).not.toContain(FAKE_TOKEN.slice(0, 12));

  const { case_id } = JSON.parse(stdout).results[1];
  expect(getFile('failures.md')).toContain(`--case=${case_id}`);
  await runEval(sandbox, `--case=${case_id}`, `--query=${QUERY}`);
  expect(sandbox.model.requests[2].priorMessages).toEqual(createHistory('two films'));
});

test('a transcript yields the texts of its last branch, without secrets', async () => {
  const transcript = createTranscript(
    ['user', 'before the compaction'],
    ['user', 'summary', { isCompactSummary: true }],
    ['assistant', [{ type: 'text', text: 'Looking.' }]],
    ['assistant', [{ type: 'tool_use', name: 'Read' }]],
    ['user', [{ type: 'tool_result', content: 'file content' }]],
    ['assistant', 'of a subagent', { isSidechain: true }],
    ['assistant', 'Found it.'],
    ['user', 'rewound'],
    ['assistant', 'also rewound'],
    ['user', `use ${FAKE_TOKEN}<system-reminder>old listing</system-reminder>`, { parentUuid: 'r6' }],
    ['assistant', 'Used.'],
    ['user', '<command-name>/model</command-name>'],
    ['user', '<local-command-stdout>Set</local-command-stdout>'],
  );
  const sandbox = await setUpSandbox({ ...SKILL, 'session.jsonl': `${transcript}\n{"type":"user","mess` });
  const { stderr } = await runEval(sandbox, '--query=next', '--after=session.jsonl');
  expect(sandbox.model.requests[0].priorMessages.map(({ content }) => content)).toEqual([
    'summary',
    'Looking.\n\nFound it.',
    'use [secret removed]',
    'Used.',
  ]);
  expect(stderr).toContain('1 unreadable line');
});

test.each([
  [
    'session.json',
    (lines) =>
      JSON.stringify(
        lines.map((line) => JSON.parse(line)),
        null,
        2,
      ),
  ],
  ['array.jsonl', (lines) => `[${lines.join(',')}]`],
  ['session.jsonl', (lines) => `\ufeff${lines.join('\r')}\r`],
])('a transcript that was saved again as %s yields the same messages', async (file, joinLines) => {
  const transcript = createTranscript(['user', `use ${FAKE_TOKEN}`], ['assistant', 'Which one?']);
  const lines = ['{"type":"summary"}', ...transcript.split('\n')];
  const sandbox = await setUpSandbox({ ...SKILL, [file]: joinLines(lines) });
  const { stderr } = await runEval(sandbox, '--query=next', `--after=${file}`);
  expect(sandbox.model.requests[0]?.priorMessages, stderr).toEqual(createHistory('use [secret removed]'));
});

test('a long transcript is limited to its last messages', async () => {
  const entries = Array.from({ length: 300 }, (_, index) => [index % 2 ? 'assistant' : 'user', `message ${index}`]);
  const sandbox = await setUpSandbox({ ...SKILL, 'session.jsonl': createTranscript(...entries) });
  const { stderr } = await runEval(sandbox, '--query=next', '--after=session.jsonl');
  expect(sandbox.model.requests[0].priorMessages[0].content).toBe('message 100');
  expect(stderr).toContain('exceeds the limit of 200 messages');
});

test.each([
  ['missing.json', undefined, 'missing.json: no such file'],
  ['empty.json', [], 'empty.json: the file has no messages'],
  ['notes.txt', 'text', 'notes.txt: --after requires a transcript'],
  ['system.json', [{ role: 'system', content: 'x' }], 'system.json, message 1: the role "system" is not supported'],
  ['long.json', createHistory('x'.repeat(200_001)), 'exceeds the limit of 200,000 characters'],
])('--after=%s is refused before any run', async (file, content, message) => {
  const sandbox = await setUpSandbox({ ...FILES, ...(content && { [file]: content }) });
  const { exitCode, stderr } = await runEval(sandbox, `--after=${file}`);
  expect([exitCode, sandbox.model.requests]).toEqual([2, []]);
  expect(stderr).toContain(message);
});

test('check retests with the conversation, stores no message, and refuses another --after', async () => {
  const script = (context) => (context.listing.includes('Merge') ? routeByHistory(context) : replyWithText('OK'));
  const sandbox = await setUpCheckSandbox({ ...FILES, 'after.json': createHistory('my diary') }, script);
  await sandbox.updateBaseline(['--after=after.json']);
  expect(sandbox.readFile(globSync('pdf/*.baseline.json', { cwd: sandbox.cwd })[0])).not.toMatch(/diary|Which one/);
  expect((await sandbox.runCheck(['--after=after.json', '--frozen'])).exitCode).toBe(0);
  expect((await sandbox.runCheck()).stderr).toContain('this baseline was measured with --after');

  sandbox.writeFiles({ 'pdf/SKILL.md': createSkillFile('Other') });
  const { findings } = await sandbox.runCheck(['--after=after.json']);
  expect(findings).toMatchObject([{ kind: 'regression', prior_messages: createHistory('two scans') }]);
  sandbox.writeFiles({ 'after.json': createHistory('changed') });
  expect((await sandbox.runCheck(['--after=after.json'])).stderr).toContain('with other messages in --after');
});

test('the rewriter sees the earlier messages of training queries, without held-out text', async () => {
  const heldOutQuery = 'please combine the quarterly reports';
  const rows = [
    { ...createRow(`${heldOutQuery} today`, true), split: 'train' },
    { ...createRow('two songs', false, 'the first'), split: 'train' },
    { query: heldOutQuery, should_trigger: true, split: 'test' },
    { query: 'play a song', should_trigger: false, split: 'test' },
  ];
  const sandbox = await setUpSandbox({ ...SKILL, 'pdf/triggers.json': rows }, (context) => {
    const key = getSchemaKey(context);
    return key
      ? replyWithStructuredOutput({ [key]: key === 'descriptions' ? ['Use for PDFs'] : [] })
      : replyWithText('OK');
  });
  await sandbox.runCli(['run-loop', 'pdf', '--max-iterations=2', '--runs-per-query=1']);
  const { query: prompt } = sandbox.model.requests.find((context) => getSchemaKey(context) === 'descriptions');
  expect(prompt).toContain(JSON.stringify({ earlier_messages: createHistory('… today'), query: QUERY }).slice(0, -1));
  expect(prompt).not.toContain(heldOutQuery);
});

test('harvest queries proposes a follow-up with its earlier messages, without secrets', async () => {
  const timestamp = '2026-01-01T00:00:00Z';
  const transcript = createTranscript(
    ['attachment', '', { attachment: { type: 'skill_listing', content: '- pdf: Merge PDFs', isInitial: true } }],
    ['user', `fetch my two scans with ${FAKE_TOKEN}`, { timestamp }],
    ['assistant', 'Which one?'],
    ['user', QUERY, { timestamp }],
    ['assistant', [{ type: 'tool_use', name: 'Skill', input: { skill: 'pdf' } }]],
    ['user', 'list the largest files here', { timestamp }],
    ['assistant', 'Listed.'],
    ['user', 'thanks', { timestamp }],
    ['assistant', 'Welcome.'],
    ['user', '/pdf', { timestamp }],
  );
  const sandbox = await setUpSandbox({ ...SKILL, 'session.jsonl': transcript }, routeByHistory);
  await sandbox.runCli(['harvest', 'queries', '--transcripts=session.jsonl', '--out=rows.jsonl']);
  expect(sandbox.readFile('rows.jsonl')).not.toContain(FAKE_TOKEN);
  expect((await runEval(sandbox, '--eval-set=rows.jsonl')).result.results).toMatchObject([
    { query: QUERY, prior_messages: createHistory('fetch my two scans with [secret removed]'), pass: true },
  ]);
});
