import { mkdirSync, rmSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { findEvalSets } from '../../../src/eval-sets/find-eval-sets.ts';
import { readEvalSets } from '../../../src/eval-sets/read-eval-sets.ts';
import { harvestQueries } from '../../../src/features/harvest/index.ts';
import { lockState } from '../../../src/session/state-lock.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { callSkill, callTool, listFiles, replyWithText } from '../../support/model.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';
import {
  cloneTranscript,
  FAKE_TOKEN,
  getUserDirectories,
  recordTranscripts,
  runJsonCommand,
} from '../../support/transcripts.ts';
import { installV1State } from '../../support/v1-state.ts';

const PROJECT_FILES = {
  '.claude/skills/pdf/SKILL.md': createSkillFile('Merge PDF files'),
  '.claude/skills/charts/SKILL.md': createSkillFile('Draw charts', 'name: plotter\ncontext: fork\n'),
  '.claude/skills/deploy/SKILL.md': createSkillFile('Deploy', 'disable-model-invocation: true\n'),
};
const SUBAGENT_INPUT = {
  description: 'x',
  prompt: 'combine every scan in the directory',
  subagent_type: 'general-purpose',
};
const EXPECTED_PROPOSALS = [
  'missed charts: plot sales by month',
  'missed pdf: join the two quarterly reports',
  'fired pdf: bind the minutes into one booklet',
  'fired pdf: merge my scans',
  'fired pdf: upload the scans with [secret removed] afterwards',
];
let transcripts;
let mainTranscript;

beforeAll(async () => {
  let mainId;
  const recording = await recordTranscripts(PROJECT_FILES, async (sendPrompt) => {
    mainId = await sendPrompt('merge my scans', [listFiles(), callSkill('pdf')]);
    const sendFollowUp = (prompt, replies, ...flags) => sendPrompt(prompt, replies, '--resume', mainId, ...flags);
    await sendFollowUp('join the two quarterly reports');
    await sendFollowUp('/context');
    await sendFollowUp('/pdf the reports');
    await sendFollowUp('now do it again for them', [callSkill('pdf')]);
    await sendFollowUp('bind the minutes into one booklet', [callSkill('pdf')], '--fork-session');
    await sendFollowUp('/compact', [replyWithText('<summary>Scans were merged into one file</summary>')]);
    await sendFollowUp(`upload the scans with ${FAKE_TOKEN} afterwards`, [callSkill('pdf')]);
    await sendFollowUp('plot sales by month');
    await sendFollowUp('/plotter');
    await sendFollowUp('ship the release to staging', [callSkill('unknown')]);
    await sendFollowUp('/deploy');
    await sendFollowUp('write notes and print a copy', [
      callTool('Write', { file_path: 'notes', content: '' }),
      callSkill('pdf'),
    ]);
    // This prompt is not proposed, because the model never responded to it.
    const failedId = await sendPrompt('stitch the annual invoices together', [
      { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low' },
    ]);
    await sendPrompt('/pdf', [], '--resume', failedId);
    // This prompt is not proposed, because it is truncated.
    await sendPrompt(`decode and merge these pages ${'QUJD'.repeat(1100)}`, [callSkill('pdf')]);
    await sendPrompt('have a subagent look around', [callTool('Agent', SUBAGENT_INPUT)]);
    await sendPrompt('ask a subagent about the scans', [
      callTool('Agent', { ...SUBAGENT_INPUT, run_in_background: false }),
      callSkill('pdf'),
    ]);
  });
  transcripts = recording.transcripts;
  mainTranscript = recording.getTranscript(`${mainId}.jsonl`);
});

const formatProposals = (proposals) => proposals.map(({ kind, skill, query }) => `${kind} ${skill}: ${query}`);

/** `runHarvest` runs the command, and `callHarvestApi` the function. Both convert the proposals with `formatProposals`. */
async function setUpHarvest(transcriptFiles = transcripts) {
  const sandbox = await setUpSandbox(PROJECT_FILES);
  const directories = getUserDirectories(sandbox);
  writeFiles(directories.transcriptDirectory, transcriptFiles);
  async function runHarvest(...args) {
    const result = await runJsonCommand(sandbox, ['harvest', 'queries', ...args]);
    return { ...result, proposals: result.proposals && formatProposals(result.proposals) };
  }
  async function callHarvestApi(stateName = 'state') {
    const options = { transcripts: directories.transcriptDirectory, stateDir: join(sandbox.root, stateName) };
    return formatProposals((await harvestQueries(options)).proposals);
  }
  const readProposalFile = () => sandbox.readFile(join(directories.stateDirectory, 'proposals.jsonl'));
  return { ...sandbox, ...directories, runHarvest, callHarvestApi, readProposalFile };
}

test("each of the user's prompts is proposed once, missed triggers first, with no model request and no secret", async () => {
  const sandbox = await setUpHarvest();
  const { proposals, exitCode, stdout, stderr, requests } = await sandbox.runHarvest();
  expect(Object.keys(transcripts).some((path) => path.includes('subagents'))).toBe(true);
  expect([exitCode, proposals.toSorted(), requests]).toEqual([0, EXPECTED_PROPOSALS.toSorted(), []]);
  expect(proposals.slice(0, 2).every((line) => line.startsWith('missed'))).toBe(true);
  expect(mainTranscript).toContain(FAKE_TOKEN);
  expect(JSON.stringify([stdout, stderr, readFiles(sandbox.stateDirectory)])).not.toContain(FAKE_TOKEN.slice(4, 20));
});

test('a second harvest finds nothing, and a deleted proposal is not added again when its prompt recurs', async () => {
  const sandbox = await setUpHarvest();
  await sandbox.runHarvest();
  expect((await sandbox.runHarvest()).proposals).toEqual([]);
  const reviewedText = `${sandbox.readProposalFile().replace(/.*merge my scans.*\n/, '')}# a comment\n`;
  writeFiles(sandbox.stateDirectory, { 'proposals.jsonl': reviewedText });
  rmSync(sandbox.transcriptDirectory, { recursive: true });
  writeFiles(sandbox.transcriptDirectory, {
    'p/later.jsonl': cloneTranscript(mainTranscript, 'later', { replacements: { 'plot sales': 'plot costs' } }),
  });
  expect((await sandbox.runHarvest()).proposals).toEqual(['missed charts: plot costs by month']);
  const [header, addedLine, ...otherLines] = sandbox.readProposalFile().split('\n');
  expect(addedLine).toContain('plot costs');
  expect([header, ...otherLines].join('\n')).toBe(reviewedText);
});

test('a proposal file can be read as an eval set, but is not discovered as one until its header is removed', async () => {
  const sandbox = await setUpHarvest();
  const skillDirectory = join(sandbox.cwd, '.claude/skills/pdf');
  const file = join(skillDirectory, 'evals/triggers.jsonl');
  await sandbox.runHarvest('--out', file);
  expect(findEvalSets(skillDirectory)).toEqual([]);
  const { queries } = readEvalSets([{ file }], [{ listedName: 'pdf', aliases: [] }]);
  expect(queries.map(({ should_trigger }) => should_trigger)).toEqual([true, true, true, true]);

  const reviewedText = sandbox.readFile(file).replace(/.*\n/, '');
  writeFileSync(file, reviewedText);
  expect(findEvalSets(skillDirectory)).toEqual([file]);
  const { exitCode, stderr } = await sandbox.runHarvest('--out', file);
  expect([exitCode, sandbox.readFile(file)]).toEqual([2, reviewedText]);
  expect(stderr).toContain('may be an eval set');
});

test('harvesting a growing transcript at any byte offsets gives the proposals of the complete file', async () => {
  const sandbox = await setUpHarvest({ 'p/a.jsonl': mainTranscript });
  const expected = (await sandbox.callHarvestApi()).sort();
  const bytes = Buffer.from(mainTranscript);
  let trialCount = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(999), { minLength: 1, maxLength: 6 }), async (permilles) => {
      const proposals = [];
      trialCount++;
      for (const permille of [...permilles.toSorted((a, b) => a - b), 1000]) {
        writeFiles(sandbox.transcriptDirectory, { 'p/a.jsonl': bytes.subarray(0, (bytes.length * permille) / 1000) });
        proposals.push(...(await sandbox.callHarvestApi(`state-${trialCount}`)));
      }
      expect(proposals.sort()).toEqual(expected);
    }),
    { seed: 1, numRuns: 25 },
  );
  expect(expected).toHaveLength(4);
});

test('the bytes before the watermark are read again only if the file was rewritten', async () => {
  const sandbox = await setUpHarvest({ 'p/a.jsonl': mainTranscript });
  await sandbox.callHarvestApi();
  writeFiles(sandbox.transcriptDirectory, {
    'p/a.jsonl': `${mainTranscript.replaceAll('merge my scans', 'merge my forms')}\n`,
  });
  expect(await sandbox.callHarvestApi()).toEqual([]);
  writeFiles(sandbox.transcriptDirectory, {
    'p/a.jsonl': cloneTranscript(mainTranscript, 'new', { replacements: { 'my scans': 'my forms' } }),
  });
  expect(await sandbox.callHarvestApi()).toEqual(['fired pdf: merge my forms']);
});

test('malformed lines, CRLF, a byte order mark and JSON whitespace do not change the proposals', async () => {
  const malformedLines = [
    'null',
    '[1]',
    '{"type":"new-kind"}',
    '{"type":"user","message":{"content":[null,7]}}',
    '\0\0',
    '{"ty',
  ];
  const spacedLines = mainTranscript
    .trim()
    .split('\n')
    .map((line) => JSON.stringify(JSON.parse(line), null, 1).replace(/\n */g, ' '));
  const original = await setUpHarvest({ 'p/a.jsonl': mainTranscript });
  const modified = await setUpHarvest({ 'p/a.jsonl': `\ufeff${[...spacedLines, ...malformedLines].join('\r\n')}` });
  expect(await modified.callHarvestApi()).toEqual(await original.callHarvestApi());
});

test.each([
  ['<ide_opened_file>a.ts</ide_opened_file> merge my scans', ['fired pdf: merge my scans']],
  ['<bash-input>merge my scans</bash-input>', []],
  ['merge the scans in [Image #1]', []],
  ['use the pdf skill on my scans', []],
  ['merge the scans in @/etc/scans', []],
])('the prompt %j gives the proposals %j', async (prompt, expected) => {
  const sandbox = await setUpHarvest({ 'p/a.jsonl': mainTranscript.replaceAll('merge my scans', prompt) });
  expect((await sandbox.callHarvestApi()).filter((line) => /merge|my scans/.test(line))).toEqual(expected);
});

test('a harvest that is killed at any write and run again produces the file of an uninterrupted one', async () => {
  const copies = Array.from({ length: 40 }, (_, index) => [
    `p/${index}.jsonl`,
    cloneTranscript(mainTranscript, index, { replacements: { 'my scans': `scan ${index}` } }),
  ]);
  const sandbox = await setUpHarvest(Object.fromEntries(copies));
  const { stateDirectory } = sandbox;
  await sandbox.runHarvest();
  const expectedFiles = readFiles(stateDirectory);
  for (const name of ['proposals.jsonl.tmp', 'proposals.jsonl', 'queries.state.json.tmp']) {
    rmSync(stateDirectory, { recursive: true });
    mkdirSync(stateDirectory);
    const subprocess = sandbox.spawnCli(['harvest', 'queries']);
    const watcher = watch(
      stateDirectory,
      (_, file) => file.replace(/-\w+$/, '') === name && subprocess.kill('SIGKILL'),
    );
    await subprocess;
    watcher.close();
    await sandbox.runHarvest();
    expect(sandbox.readProposalFile()).toBe(expectedFiles['proposals.jsonl']);
  }
  // The signal can miss the interval between the two writes, so the test also creates that state directly.
  rmSync(join(stateDirectory, 'queries.state.json'));
  await sandbox.runHarvest();
  expect(readFiles(stateDirectory)).toMatchObject(expectedFiles);
});

test('the watermark does not advance when the proposals cannot be written', async () => {
  const sandbox = await setUpHarvest();
  sandbox.writeFiles({ 'regular-file': '' });
  expect((await sandbox.runHarvest('--out', 'regular-file/proposals.jsonl')).exitCode).toBe(2);
  expect((await sandbox.runHarvest()).proposals).toHaveLength(EXPECTED_PROPOSALS.length);
});

test('a missing directory, an unsupported state version and a missing subcommand are reported', async () => {
  const sandbox = await setUpHarvest();
  expect((await sandbox.runHarvest('--transcripts', 'missing')).stderr).toBe('missing: no such file or directory.');
  writeFiles(sandbox.stateDirectory, { 'queries.state.json': { format: 'skill-trigger/queries-state', version: 2 } });
  expect((await sandbox.runHarvest()).stderr).toMatch(/queries\.state\.json: .*version 2/);
  expect((await sandbox.runCli(['harvest'])).stderr).toContain('harvest queries');
});

test('harvest queries continues from the state and the proposal file of 0.1.0', async () => {
  const sandbox = await setUpHarvest({});
  installV1State(sandbox);
  // The user has deleted one proposal, so only its hash in the state file prevents it from being added again.
  const reviewedText = sandbox.readProposalFile().replace(/.*publish what changed.*\n/, '');
  writeFiles(sandbox.stateDirectory, { 'proposals.jsonl': reviewedText });
  const replacements = {
    pdf: 'changelog',
    'merge my scans': 'publish what changed this week',
    'join the two quarterly reports': 'announce the latest product updates',
  };
  writeFiles(sandbox.transcriptDirectory, { 'p/a.jsonl': cloneTranscript(mainTranscript, 'new', { replacements }) });
  expect((await sandbox.runHarvest()).proposals).toEqual([
    'missed charts: plot sales by month',
    'fired changelog: upload the scans with [secret removed] afterwards',
  ]);
  expect(sandbox.readProposalFile().replace(/.*(plot sales|upload the scans).*\n/g, '')).toBe(reviewedText);
});

test('a scan resumes at a cursor that 0.1.0 stored', async () => {
  const sandbox = await setUpHarvest({});
  installV1State(sandbox);
  const { watermark } = JSON.parse(sandbox.readFile(join(sandbox.stateDirectory, 'queries.state.json')));
  const { file, bookmark } = watermark.at(-1);
  // The fixtures have no transcripts, so this builds one that has the stored id at the stored offset.
  const lines = mainTranscript.split('\n');
  const promptIndex = lines.findIndex((line) => JSON.parse(line).type === 'user');
  const promptLine = JSON.stringify({ ...JSON.parse(lines[promptIndex]), uuid: bookmark.id });
  const skippedLines = [
    { type: 'attachment', attachment: { type: 'skill_listing', content: '- pdf: Merge PDF files', isInitial: true } },
    { type: 'user', message: { content: 'combine the skipped pages' } },
    { type: 'assistant', message: { content: [{ type: 'tool_use', name: 'Skill', input: { skill: 'pdf' } }] } },
  ].map((record) => JSON.stringify(record));
  const text = [skippedLines.join('\n').padEnd(bookmark.offset - 1), promptLine, ...lines.slice(promptIndex + 1)].join(
    '\n',
  );
  writeFiles('/', { [file]: text });
  const { proposals } = await sandbox.runHarvest();
  expect(proposals.toSorted()).toEqual(EXPECTED_PROPOSALS.filter((line) => !line.includes('booklet')).toSorted());
  expect(await sandbox.callHarvestApi('empty-state')).toContain('fired pdf: combine the skipped pages');
});

const LISTING_RECORD = {
  type: 'attachment',
  attachment: { type: 'skill_listing', content: '- tidy: Tidy code\n- code-review: Review code', isInitial: true },
};
const createPrompt = (content, seconds = 0) => ({ type: 'user', seconds, message: { content } });
const createResponse = (name = 'Read', input = {}) => ({
  type: 'assistant',
  message: { content: [{ type: 'tool_use', name, input }] },
});
const formatTranscript = (records) =>
  records
    .map(({ seconds = 0, ...record }) => JSON.stringify({ ...record, timestamp: new Date(1e12 + seconds * 1000) }))
    .join('\n');
const REQUEST = createPrompt('clean up the parser module');

test.each([
  ['a slash command after 299 s', [createResponse(), createPrompt('/tidy', 299)], 1],
  ['a slash command after 300 s', [createResponse(), createPrompt('/tidy', 300)], 0],
  ['a slash command after an edit', [createResponse('Edit'), createPrompt('/tidy')], 0],
  [
    'a slash command after an edit that follows a notification',
    [createResponse(), createPrompt('<task-notification>'), createResponse('Write'), createPrompt('/tidy')],
    0,
  ],
  [
    'a slash command after a shell read of the skill',
    [createResponse('Bash', { command: 'cat .claude/skills/tidy/SKILL.md' }), createPrompt('/tidy')],
    0,
  ],
  ['a command name in prose', [createResponse(), createPrompt('later we can run /tidy on it')], 0],
  ['a skill name in prose', [createResponse(), createPrompt('who wrote the tidy skill')], 0],
])('missed triggers for %s', async (_, records, missedCount) => {
  const sandbox = await setUpHarvest({ 'p/a.jsonl': formatTranscript([LISTING_RECORD, REQUEST, ...records]) });
  expect(await sandbox.callHarvestApi()).toEqual(Array(missedCount).fill('missed tidy: clean up the parser module'));
});

test.each([
  ['run code-review on the parser', 'code-review', 0],
  ['apply the skill `tidy` to the parser', 'tidy', 0],
  ['tidy the parser module', 'tidy', 1],
])('the prompt %j, which triggered %s, gives %i proposals', async (prompt, skill, proposalCount) => {
  const records = [LISTING_RECORD, createPrompt(prompt), createResponse('Skill', { skill })];
  const sandbox = await setUpHarvest({ 'p/a.jsonl': formatTranscript(records) });
  expect(await sandbox.callHarvestApi()).toHaveLength(proposalCount);
});

test('a note counts the transcripts that have no skill listing', async () => {
  const sandbox = await setUpHarvest({ ...transcripts, 'p/old.jsonl': formatTranscript([REQUEST, createResponse()]) });
  expect((await sandbox.runHarvest()).notes).toEqual([
    expect.stringContaining('Skipped 1 transcript without a skill listing'),
  ]);
});

test('concurrent harvests propose each query once', async () => {
  const sandbox = await setUpHarvest();
  const results = await Promise.all([sandbox.callHarvestApi(), sandbox.callHarvestApi()]);
  expect(results.map((proposals) => proposals.length)).toEqual([EXPECTED_PROPOSALS.length, 0]);
});

test('a harvest waits for a lock of another process, and can be interrupted meanwhile', async () => {
  const sandbox = await setUpHarvest();
  using _lock = await lockState({ stateDir: sandbox.stateDirectory }, 'queries');
  const subprocess = sandbox.spawnCli(['harvest', 'queries']);
  subprocess.stderr.on('data', (text) => String(text).includes('Waiting for another') && subprocess.kill('SIGINT'));
  expect((await subprocess).exitCode).toBe(130);
});
