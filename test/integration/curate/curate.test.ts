import { chmodSync, existsSync, readdirSync, readlinkSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { curate } from '../../../src/features/curate/index.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { createListing, FAKE_HOST_VERSION, overrideFakeHost } from '../../support/fake-host.ts';
import { callSkill, callTool, replyWithText } from '../../support/model.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';
import {
  cloneTranscript,
  DAY_MS,
  getUserDirectories,
  recordTranscripts,
  runJsonCommand,
} from '../../support/transcripts.ts';
import { installV1State, readV1Json } from '../../support/v1-state.ts';

const createAutoSkillFile = (description, extraMetadata = '') =>
  createSkillFile(description, `metadata:\n  author: auto\n${extraMetadata}`);

const SKILL_FILES = {
  'alpha/SKILL.md': createAutoSkillFile('Rotate certificates', '  status: active # set by a tool\n'),
  'bravo/SKILL.md': `\ufeff${createSkillFile('Rebuild indexes', 'author: auto\n').replaceAll('\n', '\r\n')}`,
  'mine/SKILL.md': createSkillFile('Publish changelogs', 'metadata:\n  author: automatic\n'),
  'plain/SKILL.md': createSkillFile('Count tickets'),
};
const transcriptIds = {};
let recording;

beforeAll(async () => {
  const files = Object.fromEntries(Object.entries(SKILL_FILES).map(([path, text]) => [`.claude/skills/${path}`, text]));
  recording = await recordTranscripts(files, async (sendPrompt) => {
    transcriptIds.idle = await sendPrompt('hello there, how are you');
    transcriptIds.call = await sendPrompt('rotate the certificates', [callSkill('alpha')]);
    transcriptIds.command = await sendPrompt('/alpha');
    const agentCall = callTool('Agent', {
      description: 'x',
      prompt: 'go',
      subagent_type: 'general-purpose',
      run_in_background: false,
    });
    const parentId = await sendPrompt('have a subagent do the work', [agentCall, callSkill('alpha')]);
    transcriptIds.subagent = `${parentId}/subagents`;
  });
});

/** `kind` is a key of `transcriptIds`. */
const createTranscript = (daysAgo, kind = 'idle', replacements = {}) => ({
  [`p/${kind}-${daysAgo}.jsonl`]: cloneTranscript(recording.getTranscript(transcriptIds[kind]), daysAgo, {
    daysAgo,
    replacements,
  }),
});

/** Returns a transcript without a skill use for every third day, from `firstDaysAgo` to `lastDaysAgo`. */
function createIdleTranscripts(firstDaysAgo, lastDaysAgo = 0, replacements = {}) {
  const transcripts = {};
  for (let daysAgo = firstDaysAgo; daysAgo >= lastDaysAgo; daysAgo -= 3)
    Object.assign(transcripts, createTranscript(daysAgo, 'idle', replacements));
  return transcripts;
}

async function captureListing({ skills }) {
  const entries = createListing(skills.map(({ skill }) => skill));
  return {
    hostVersion: FAKE_HOST_VERSION,
    model: 'fake',
    entries,
    builtinEntries: [],
    builtinCommands: [],
    budget: 30_000,
  };
}

/** `runCurate` adds `plan`, which maps the name of each skill that has an action to that action. */
async function setUpCurate(transcripts, skillFiles = {}, script = undefined) {
  overrideFakeHost({ configuration: { captureListing } });
  const sandbox = await setUpSandbox({}, script);
  const directories = getUserDirectories(sandbox);
  writeFiles(directories.skillsDirectory, { ...SKILL_FILES, ...skillFiles });
  writeFiles(directories.transcriptDirectory, transcripts);
  async function runCurate(...args) {
    const result = await runJsonCommand(sandbox, ['curate', ...args]);
    const actions = result.skills?.flatMap(({ name, action }) => (action ? [[name, action]] : [])) ?? [];
    return { ...result, plan: Object.fromEntries(actions) };
  }
  return { ...sandbox, ...directories, runCurate };
}

test('calls, commands and subagents count as uses, forks do not, and the counts outlive the transcripts', async () => {
  const transcripts = {
    ...createTranscript(9, 'call'),
    ...createTranscript(6, 'command'),
    ...createTranscript(3, 'subagent'),
  };
  const sandbox = await setUpCurate({ ...transcripts, 'p/fork.jsonl': transcripts['p/call-9.jsonl'] });
  const { skills } = await sandbox.runCurate();
  expect(skills.map(({ uses }) => uses)).toEqual([3, 0, 0, 0]);
  expect(Math.round((Date.now() - Date.parse(skills[0].last_used)) / DAY_MS)).toBe(3);
  expect(skills[0].share).toBeGreaterThan(0);
  rmSync(sandbox.transcriptDirectory, { recursive: true });
  expect([(await sandbox.runCurate()).skills, sandbox.model.requests]).toEqual([skills, []]);
});

test('an unused auto skill becomes stale, a use reactivates it, and only --apply changes files', async () => {
  const sandbox = await setUpCurate({ ...createIdleTranscripts(33), ...createTranscript(30, 'call') });
  const originalFiles = readFiles(sandbox.skillsDirectory);
  expect((await sandbox.runCurate()).plan).toEqual({ alpha: 'stale', bravo: 'stale' });
  expect(readFiles(sandbox.skillsDirectory)).toEqual(originalFiles);
  await sandbox.runCurate('--apply');
  const files = readFiles(sandbox.skillsDirectory);
  expect(files['alpha/SKILL.md']).toMatch(/^ {2}status: "?stale"? # set by a tool$/m);
  expect(files['bravo/SKILL.md']).toMatch(/^\ufeff---\r\n.*\r\nstatus: "?stale"?\r\n/s);
  const { plan, snapshot } = await sandbox.runCurate('--apply');
  expect([plan, snapshot]).toEqual([{}, null]);
  writeFiles(sandbox.transcriptDirectory, createTranscript(0, 'command'));
  expect((await sandbox.runCurate()).plan).toEqual({ alpha: 'active' });
});

test.each([
  ['29 days since its last use', () => ({ ...createIdleTranscripts(33), ...createTranscript(29, 'call') })],
  [
    'a period that no transcript covers',
    () => ({ ...createTranscript(200, 'call'), ...createIdleTranscripts(198, 189), ...createIdleTranscripts(9) }),
  ],
  ['conversations that did not list it', () => createIdleTranscripts(99, 0, { '- alpha: ': '- other: ' })],
])('a skill gets no action after %s', async (_, createTranscripts) => {
  const sandbox = await setUpCurate(createTranscripts());
  const { exitCode, plan } = await sandbox.runCurate();
  expect([exitCode, plan.alpha]).toEqual([0, undefined]);
});

test('a skill gets no action if it is new, pinned, a symbolic link, or used according to the host', async () => {
  const creationDate = Temporal.Now.plainDateISO('UTC').subtract({ days: 5 });
  const sandbox = await setUpCurate(createIdleTranscripts(93), {
    'alpha/SKILL.md': createAutoSkillFile('Rotate certificates', `  created: ${creationDate}\n`),
    'bravo/SKILL.md': createAutoSkillFile('Rebuild indexes', '  status: pinned\n'),
    'mine/SKILL.md': createAutoSkillFile('Publish changelogs'),
  });
  sandbox.writeFiles({ 'plain/SKILL.md': createAutoSkillFile('Count tickets') });
  rmSync(join(sandbox.skillsDirectory, 'plain'), { recursive: true });
  symlinkSync(join(sandbox.cwd, 'plain'), join(sandbox.skillsDirectory, 'plain'));
  sandbox.writeHomeFiles({ '.claude.json': { skillUsage: { mine: { usageCount: 1, lastUsedAt: Date.now() } } } });
  const { plan, notes } = await sandbox.runCurate('--apply');
  expect([plan, notes]).toEqual([{}, [expect.stringContaining('it is a symbolic link')]]);
});

test('only conversations in a project add idle days to its skills', async () => {
  const sandbox = await setUpCurate(createIdleTranscripts(33));
  sandbox.writeFiles({ '.claude/placeholder': '' });
  renameSync(sandbox.skillsDirectory, join(sandbox.cwd, '.claude/skills'));
  expect((await sandbox.runCurate()).plan).toEqual({});
  rmSync(sandbox.transcriptDirectory, { recursive: true });
  writeFiles(sandbox.transcriptDirectory, createIdleTranscripts(33, 0, { [recording.cwd]: sandbox.cwd }));
  expect((await sandbox.runCurate()).plan).toEqual({ alpha: 'stale', bravo: 'stale' });
});

test('--apply modifies only auto skills, and --restore restores every byte', async () => {
  const sandbox = await setUpCurate(
    { ...createIdleTranscripts(93), ...createTranscript(45, 'call') },
    { 'bravo/run.sh': 'echo', 'bravo/é.bin': Buffer.of(0, 255) },
  );
  const { skillsDirectory } = sandbox;
  chmodSync(join(skillsDirectory, 'bravo/run.sh'), 0o700);
  symlinkSync('../plain/SKILL.md', join(skillsDirectory, 'bravo/link'));
  const describeSkills = () => [
    readFiles(skillsDirectory),
    readdirSync(skillsDirectory),
    statSync(join(skillsDirectory, 'bravo/run.sh')).mode,
    readlinkSync(join(skillsDirectory, 'bravo/link')),
  ];
  const getChangeTimes = () =>
    ['mine', 'plain'].map((name) => statSync(join(skillsDirectory, name, 'SKILL.md')).ctimeMs);
  const [originalSkills, originalChangeTimes] = [describeSkills(), getChangeTimes()];

  const { plan, snapshot } = await sandbox.runCurate('--apply');
  expect(plan).toEqual({ alpha: 'stale', bravo: 'archive' });
  expect([existsSync(snapshot), getChangeTimes()]).toEqual([true, originalChangeTimes]);

  expect([(await sandbox.runCurate('--restore')).exitCode, describeSkills()]).toEqual([0, originalSkills]);
  expect((await sandbox.runCurate('--restore')).stderr).toContain('no snapshot left');
  // A skill that the user has restored must not be archived again by the next run.
  expect((await sandbox.runCurate()).plan).toEqual({ alpha: 'stale' });

  renameSync(snapshot.replace('.tar.gz', '.restored.tar.gz'), snapshot);
  rmSync(join(skillsDirectory, 'bravo'), { recursive: true });
  expect([(await sandbox.runCurate('--restore')).exitCode, describeSkills()]).toEqual([0, originalSkills]);
});

test('--restore does not overwrite later edits', async () => {
  const sandbox = await setUpCurate({ ...createIdleTranscripts(93), ...createTranscript(45, 'call') });
  await sandbox.runCurate('--apply');
  writeFiles(sandbox.skillsDirectory, {
    'alpha/SKILL.md': createAutoSkillFile('Edited'),
    'bravo/SKILL.md': createSkillFile('A new one'),
  });
  const editedFiles = readFiles(sandbox.skillsDirectory);
  expect((await sandbox.runCurate('--restore', 'other')).stderr).toContain('no snapshot left to restore for other');
  const { exitCode, left } = await sandbox.runCurate('--restore', sandbox.skillsDirectory);
  expect([exitCode, left.length, readFiles(sandbox.skillsDirectory)]).toEqual([1, 2, editedFiles]);
});

test('merges are proposed from similar descriptions, and from the confusion matrix once there is one', async () => {
  const sandbox = await setUpCurate({}, { 'certs/SKILL.md': createSkillFile('Rotates a certificate') }, ({ turn }) =>
    turn === 1 ? callSkill('plain') : replyWithText('Done.'),
  );
  const originalFiles = readFiles(sandbox.skillsDirectory);
  const descriptionMerges = [{ keep: 'certs', fold: 'alpha', basis: 'wording' }];
  expect((await sandbox.runCurate('--apply')).merges).toMatchObject(descriptionMerges);

  sandbox.writeFiles({ 'set.json': ['renew them', 'swap them'].map((query) => ({ query, should_trigger: true })) });
  const evalArgs = ['run-eval', join(sandbox.skillsDirectory, 'alpha'), '--eval-set=set.json', '--runs-per-query=1'];
  await sandbox.runCli([...evalArgs, '--offline']);
  expect((await sandbox.runCurate()).merges).toMatchObject(descriptionMerges);
  await sandbox.runCli(evalArgs);
  const { merges, merges_file } = await sandbox.runCurate('--apply');
  const reason = 'plain triggered on 2 of 2 queries for alpha';
  expect(merges).toEqual([{ keep: 'plain', fold: 'alpha', basis: 'measured', reason }]);
  expect(sandbox.readFile(merges_file)).toContain(reason);
  expect(readFiles(sandbox.skillsDirectory)).toEqual(originalFiles);
});

test.each([
  ['proposals.jsonl', '# Generated by skill-trigger: proposals, version 1.\n{"query":"a reviewed one"}\n'],
  ['baseline.json', { format: 'skill-trigger/baseline' }],
  ['DECISIONS.md', '<!-- Generated by skill-trigger -->\n\n# Decisions for pdf\n'],
])('merge proposals do not overwrite %s', async (name, content) => {
  const sandbox = await setUpCurate({}, { 'certs/SKILL.md': createSkillFile('Rotates a certificate') });
  sandbox.writeFiles({ [name]: content });
  const originalText = sandbox.readFile(name);
  expect([(await sandbox.runCurate('--merges', name)).exitCode, sandbox.readFile(name)]).toEqual([2, originalText]);
});

test('curate continues from the state files of 0.1.0', async () => {
  const sandbox = await setUpCurate({});
  rmSync(sandbox.skillsDirectory, { recursive: true });
  installV1State(sandbox);
  const now = Date.parse('2027-01-07T18:00:00Z');
  vi.setSystemTime(now);
  onTestFinished(() => vi.useRealTimers());
  const { skills } = readV1Json('results/curate.json', sandbox.home);
  // The archive state shows that the user has restored release-notes, so it is not archived again.
  const expected = skills.map((skill) => (skill.action === 'archive' ? { ...skill, action: null } : skill));
  expect((await sandbox.runCurate()).skills).toEqual(expected);

  const transcript = cloneTranscript(recording.getTranscript(transcriptIds.call), 'new', {
    replacements: { alpha: 'changelog' },
  }).replace(/(?<="timestamp":")[^"]+/g, new Date(now).toISOString());
  writeFiles(sandbox.transcriptDirectory, { 'p/new.jsonl': transcript });
  expect((await sandbox.runCurate()).skills).toMatchObject([{ uses: 3, idle_days: 0 }, ...expected.slice(1)]);
});

const createToolTranscript = (name, input, cwd = '/project') =>
  `${[
    { type: 'user', uuid: 'use', message: { content: 'renew everything that expires' } },
    ...[1, 2].map(() => ({ type: 'assistant', message: { content: [{ type: 'tool_use', name, input }] } })),
  ]
    .map((record, index) => JSON.stringify({ ...record, cwd, timestamp: new Date(Date.now() - 9000 + index) }))
    .join('\n')}\n`;

test.each([
  ['Bash', { command: 'cat ~/.claude/skills/alpha/SKILL.md' }, 1],
  ['Bash', { command: `${'true; '.repeat(80)}python3 "$HOME/.claude/skills/alpha/scripts/run.py"` }, 1],
  ['Bash', { command: 'cd ~/.claude/skills/alpha && ./run.sh' }, 1],
  ['Bash', { command: 'cd ~/.claude/skills; head alpha/SKILL.md' }, 1],
  ['Bash', { command: './run.sh' }, 1, '/home/user/.claude/skills/alpha/scripts'],
  ['PowerShell', { command: String.raw`& C:\Users\user\.claude\skills\alpha\run.ps1` }, 1],
  ['Read', { file_path: '/home/user/.claude/skills/alpha/references/steps.md' }, 1],
  ['Grep', { pattern: 'expiry', path: '/home/user/.claude/skills/alpha' }, 1],
  ['Bash', { command: 'wc -l ~/.claude/skills/*/SKILL.md ~/.claude/skills/alpha-2/run.sh src/alpha/main.c' }, 0],
])('%s with %j counts as %i uses', async (name, input, useCount, cwd = undefined) => {
  const sandbox = await setUpCurate({
    ...createIdleTranscripts(96),
    'p/use.jsonl': createToolTranscript(name, input, cwd),
  });
  const { skills, plan } = await sandbox.runCurate();
  expect([skills[0].uses, plan.alpha]).toEqual([useCount, useCount > 0 ? undefined : 'archive']);
});

test('transcripts that were read under older rules are read again', async () => {
  const transcript = createToolTranscript('Bash', { command: 'sh ~/.claude/skills/alpha/run.sh' });
  const sandbox = await setUpCurate({ 'p/use.jsonl': transcript });
  await sandbox.runCurate();
  const state = JSON.parse(sandbox.readFile(join(sandbox.stateDirectory, 'usage.state.json')));
  writeFiles(sandbox.stateDirectory, { 'usage.state.json': { ...state, rules: undefined, uses: [] } });
  expect((await sandbox.runCurate()).skills[0].uses).toBe(1);
  expect((await sandbox.runCurate()).changed).toBe(0);
});

test('of two concurrent calls with apply, one archives the skills and the other finds nothing to change', async () => {
  const sandbox = await setUpCurate(createIdleTranscripts(96));
  const results = await sandbox.runInProcess(() => Promise.all([curate({ apply: true }), curate({ apply: true })]));
  expect(results.map(({ snapshot }) => snapshot !== null)).toEqual([true, false]);
  expect(readdirSync(join(sandbox.skillsDirectory, '.archive'))).toEqual(['alpha', 'bravo']);
});
