import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parseSkill } from '../../../src/skills/read-skill.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { createFakeHost, overrideFakeHost } from '../../support/fake-host.ts';
import { createHarvestScript, DRAFT } from '../../support/harvest-model.ts';
import { callBash, getSchemaKey, replyWithText } from '../../support/model.ts';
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

const HARVEST_ARGS = ['harvest', 'skills', '--runs-per-query=1'];
const SERVERS = ['alpha', 'bravo', 'carol', 'delta', 'echo'];
const transcriptIds = {};
let recording;

const createBashCalls = (length) => Array.from({ length }, (_, index) => callBash(`printf step${index + 1}`));

beforeAll(async () => {
  recording = await recordTranscripts({}, async (sendPrompt) => {
    transcriptIds.long = await sendPrompt('rotate the staging certificates for SERVER', createBashCalls(6));
    transcriptIds.workaround = await sendPrompt(`rebuild the search index of SERVER with ${FAKE_TOKEN}`, [
      callBash(`echo ${FAKE_TOKEN}; false`),
      // The token spans the offset at which a command is truncated.
      callBash(`echo ${'x '.repeat(137)}${FAKE_TOKEN}`),
      replyWithText(`Used ${FAKE_TOKEN}`),
    ]);
    transcriptIds.correction = await sendPrompt('publish the weekly changelog of SERVER', [callBash('printf main')]);
    const resumeFlags = ['--resume', transcriptIds.correction];
    await sendPrompt('no, always from the release branch', [callBash('printf release')], ...resumeFlags);
    transcriptIds.short = await sendPrompt('count the open tickets of SERVER', createBashCalls(5));
  });
});

/** Returns one transcript for each of `servers`. `kind` is a key of `transcriptIds`. */
const createTranscripts = (kind, servers, replacements = {}) =>
  Object.fromEntries(
    servers.map((server, index) => [
      `p/${kind}-${server}.jsonl`,
      cloneTranscript(recording.getTranscript(transcriptIds[kind]), server, {
        daysAgo: 9 - index,
        replacements: { ...replacements, SERVER: server },
      }),
    ]),
  );

async function setUpHarvest(transcripts, script = createHarvestScript()) {
  const sandbox = await setUpSandbox({}, script);
  const directories = getUserDirectories(sandbox);
  const addTranscripts = (files) => writeFiles(directories.transcriptDirectory, files);
  addTranscripts(transcripts);
  return {
    ...sandbox,
    ...directories,
    addTranscripts,
    draftsDirectory: join(directories.stateDirectory, 'drafts'),
    runHarvest: (...args) => runJsonCommand(sandbox, [...HARVEST_ARGS, ...args]),
  };
}

test('the fifth occurrence of a task creates a draft, which a later --install moves to the personal skills', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', SERVERS.slice(0, 4)));
  // A fork is not a fifth occurrence.
  sandbox.addTranscripts({ 'p/fork.jsonl': createTranscripts('long', SERVERS)['p/long-alpha.jsonl'] });
  expect(await sandbox.runHarvest()).toMatchObject({ exitCode: 0, drafts: [], waiting: 4, requests: [] });

  rmSync(sandbox.transcriptDirectory, { recursive: true });
  sandbox.addTranscripts(createTranscripts('long', ['echo']));
  expect(await sandbox.runHarvest()).toMatchObject({
    exitCode: 0,
    drafts: [{ status: 'passed', score: { passed: 7, total: 7 } }],
  });
  const draftFiles = readFiles(join(sandbox.draftsDirectory, 'rotate-certs'));
  expect(parseSkill(draftFiles['SKILL.md'], 'rotate-certs/SKILL.md').frontMatter).toEqual({
    name: 'rotate-certs',
    description: 'Rotates certificates',
    metadata: { author: 'auto', created: expect.stringMatching(/^\d{4}-\d\d-\d\d$/), version: '1', status: 'active' },
  });
  expect(existsSync(sandbox.skillsDirectory)).toBe(false);
  expect(await sandbox.runHarvest()).toMatchObject({ drafts: [], skipped: [], requests: [] });

  expect(await sandbox.runHarvest('--install')).toMatchObject({ drafts: [{ status: 'installed' }], requests: [] });
  expect(readFiles(join(sandbox.skillsDirectory, 'rotate-certs'))).toEqual(draftFiles);
  expect(readdirSync(sandbox.draftsDirectory)).toEqual([]);
});

test('workarounds and corrections are recorded, five successful calls are not, and no secret is written or sent', async () => {
  const transcripts = ['workaround', 'correction', 'short'].map((kind) => createTranscripts(kind, SERVERS.slice(0, 2)));
  const script = createHarvestScript({ ...DRAFT, body: `Use ${FAKE_TOKEN}` });
  const sandbox = await setUpHarvest(Object.assign({}, ...transcripts), script);
  await sandbox.runHarvest('--min-count=3');
  const pendingState = readFiles(sandbox.stateDirectory);
  const { requests, stdout, stderr } = await sandbox.runHarvest('--min-count=2');
  const drafterPrompts = requests
    .filter((request) => getSchemaKey(request) === 'worth_keeping')
    .map(({ query }) => query);
  expect(drafterPrompts).toHaveLength(2);
  expect(drafterPrompts.join()).toMatch(/"why":\["workaround"\].*FAILED: Exit code 1/);
  expect(drafterPrompts.join()).toMatch(/"why":\["correction"\].*User: no, always from the release branch/);
  const output = JSON.stringify([stdout, stderr, pendingState, readFiles(sandbox.stateDirectory), requests]);
  expect(output).not.toContain(FAKE_TOKEN.slice(0, 12));
  const cacheFiles = readFiles(join(sandbox.home, '.cache/skill-trigger'));
  expect(Object.values(cacheFiles).join()).not.toContain(`with ${FAKE_TOKEN}`);
});

test('a task on which an installed skill triggers is skipped before any draft is requested', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', SERVERS));
  writeFiles(sandbox.skillsDirectory, { 'pki/SKILL.md': createSkillFile('Rotates anything') });
  const { skipped, requests } = await sandbox.runHarvest();
  expect([skipped[0].reason, requests.filter(getSchemaKey)]).toEqual(['pki already triggers on these prompts', []]);
});

test.each(['mine', 'built-in', 'archived'])(
  'a draft with the name of the existing skill %j is skipped',
  async (name) => {
    overrideFakeHost({ preflight: { commands: ['built-in'] } });
    const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']), createHarvestScript({ ...DRAFT, name }));
    const skillFiles = {
      'mine/SKILL.md': createSkillFile('Unrelated'),
      '.archive/archived/SKILL.md': createSkillFile('Unused'),
    };
    writeFiles(sandbox.skillsDirectory, skillFiles);
    const { skipped } = await sandbox.runHarvest('--min-count=1', '--install');
    expect(skipped[0].reason).toBe(`there is already a skill named ${name}`);
    expect(readFiles(sandbox.skillsDirectory)).toEqual(skillFiles);
  },
);

test('a draft is installed only if its current files pass, and never overwrites a skill', async () => {
  const script = createHarvestScript({ ...DRAFT, description: 'Vague' });
  const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']), script);
  const { skillsDirectory, draftsDirectory } = sandbox;
  const { exitCode, drafts } = await sandbox.runHarvest('--min-count=1', '--install');
  expect([exitCode, drafts[0].status, existsSync(skillsDirectory)]).toEqual([1, 'failed', false]);
  expect(await sandbox.runHarvest('--install')).toMatchObject({ exitCode: 0, drafts: [], requests: [] });

  writeFiles(draftsDirectory, { 'rotate-certs/SKILL.md': createSkillFile('Rotates certificates') });
  writeFiles(skillsDirectory, { 'rotate-certs/SKILL.md': createSkillFile('Mine') });
  expect((await sandbox.runHarvest('--install')).drafts).toMatchObject([
    { score: { passed: 3 }, problem: expect.stringContaining('has the same name') },
  ]);
  expect(readFiles(skillsDirectory)).toEqual({ 'rotate-certs/SKILL.md': createSkillFile('Mine') });

  rmSync(skillsDirectory, { recursive: true });
  writeFiles(draftsDirectory, { 'rotate-certs/SKILL.md': createSkillFile('Vague again') });
  expect((await sandbox.runHarvest('--install')).drafts[0].status).toBe('failed');
});

test('--install deletes a draft only if the installed skill contains a copy of every file', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']));
  await sandbox.runHarvest('--min-count=1');
  const [draft, target] = [sandbox.draftsDirectory, sandbox.skillsDirectory].map((parent) =>
    join(parent, 'rotate-certs'),
  );
  const runInstall = async () => (await sandbox.runHarvest('--install')).drafts[0].status;
  mkdirSync(sandbox.skillsDirectory);
  symlinkSync(draft, target);
  expect([await runInstall(), existsSync(join(target, 'SKILL.md'))]).toEqual(['failed', true]);

  rmSync(target);
  cpSync(draft, target, { recursive: true });
  writeFiles(draft, { 'run.sh': 'echo' });
  expect([await runInstall(), existsSync(join(draft, 'run.sh'))]).toEqual(['failed', true]);

  writeFiles(target, { 'run.sh': 'echo' });
  expect([await runInstall(), existsSync(draft)]).toEqual(['installed', false]);
});

test('a relative link in a draft resolves inside the installed skill', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']));
  await sandbox.runHarvest('--min-count=1');
  symlinkSync('SKILL.md', join(sandbox.draftsDirectory, 'rotate-certs/README.md'));
  await sandbox.runHarvest('--install');
  expect(sandbox.readFile(join(sandbox.skillsDirectory, 'rotate-certs/README.md'))).toContain('Rotate them.');
});

test('a draft whose evaluation ended with a fatal API error is evaluated by the next harvest', async () => {
  let hasCredit = false;
  const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']), (request) =>
    !hasCredit && request.listing.includes('rotate-certs')
      ? { status: 403, message: 'Your credit balance is too low' }
      : createHarvestScript()(request),
  );
  expect(await sandbox.runHarvest('--min-count=1')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('credit'),
  });
  hasCredit = true;
  expect((await sandbox.runHarvest('--min-count=1')).drafts).toMatchObject([{ status: 'passed' }]);
});

test('a deleted draft is not created again when its task recurs', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']));
  expect((await sandbox.runHarvest('--min-count=1')).drafts).toHaveLength(1);
  rmSync(sandbox.draftsDirectory, { recursive: true });
  sandbox.addTranscripts(createTranscripts('long', SERVERS));
  expect(await sandbox.runHarvest('--min-count=1', '--install')).toMatchObject({
    drafts: [],
    waiting: 0,
    requests: [],
  });
});

test('a harvest that reaches a limit, and then crashes in each phase, ends with the drafts of an uninterrupted one', async () => {
  const transcripts = createTranscripts('long', SERVERS.slice(0, 2));
  const reference = await setUpHarvest(transcripts);
  const { drafts } = await reference.runHarvest('--min-count=2');

  let onRequest;
  const sandbox = await setUpHarvest(transcripts, (request) => {
    onRequest?.(request);
    return createHarvestScript()(request);
  });
  expect(await sandbox.runHarvest('--min-count=2', '--max-runs=1')).toMatchObject({
    exitCode: 2,
    stopped: expect.stringContaining('--max-runs'),
  });
  const phasePredicates = [
    (request) => !getSchemaKey(request),
    (request) => getSchemaKey(request) === 'queries',
    (request) => request.listing.includes('rotate-certs'),
  ];
  // Reverting HOME to its content at the time of the request discards all later writes, as SIGKILL would.
  const homeCopy = join(sandbox.root, 'home-copy');
  for (const isInPhase of phasePredicates) {
    const command = sandbox.runCli([...HARVEST_ARGS, '--min-count=2']);
    onRequest = (request) => {
      if (!isInPhase(request)) return;
      onRequest = undefined;
      cpSync(sandbox.home, homeCopy, { recursive: true, preserveTimestamps: true });
      command.kill('SIGTERM');
    };
    expect((await command).exitCode).toBe(143);
    rmSync(sandbox.home, { recursive: true });
    renameSync(homeCopy, sandbox.home);
  }
  expect((await sandbox.runHarvest('--min-count=2')).drafts).toMatchObject([
    { status: 'passed', score: drafts[0].score },
  ]);
  expect(readFiles(sandbox.draftsDirectory)).toEqual(readFiles(reference.draftsDirectory));
});

test('--offline uses its own drafts and state, and installs nothing', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', ['alpha']));
  const result = await sandbox.runHarvest('--offline', '--min-count=1');
  expect(result).toMatchObject({ simulated: true, requests: [], drafts: [{ name: 'rotate-staging-certificates' }] });
  expect(sandbox.readFile(join(result.drafts[0].dir, 'SKILL.md'))).toContain('status: simulated');
  expect((await sandbox.runHarvest('--offline', '--install')).exitCode).toBe(2);
  expect((await sandbox.runHarvest('--offline', '--drafts-dir', sandbox.skillsDirectory)).stderr).toContain(
    'would load untested drafts',
  );
  await sandbox.runHarvest('--min-count=1', '--install');
  expect(readdirSync(sandbox.skillsDirectory)).toEqual(['rotate-certs']);
});

test('harvest skills continues from the state of 0.1.0', async () => {
  const sandbox = await setUpHarvest({
    ...createTranscripts('long', ['web', 'api'], { rotate: 'renew' }),
    ...createTranscripts('workaround', ['the wiki']),
  });
  installV1State(sandbox);
  // The fixture is the state of a simulated harvest. A real harvest stores the same format, and can use --install.
  renameSync(
    join(sandbox.stateDirectory, 'simulated-skills.state.json'),
    join(sandbox.stateDirectory, 'skills.state.json'),
  );
  // The stored task and the new one form a cluster. The stored signatures exclude the two certificate tasks, and the
  // stored draft is not evaluated again because its hash is unchanged.
  const { drafts, skipped, waiting, requests } = await sandbox.runHarvest('--min-count=2', '--install');
  expect([drafts.map(({ name }) => name), skipped, waiting]).toEqual([['rotate-certs'], [], 0]);
  const drafterRequest = requests.find((request) => getSchemaKey(request) === 'worth_keeping');
  expect(drafterRequest.query).toMatch(/the same task 2 times.*Bash: echo rebuilt/s);

  const skillFile = join(sandbox.stateDirectory, 'simulated-drafts/renew-staging-certificates/SKILL.md');
  appendFileSync(skillFile, 'Edited.\n');
  expect((await sandbox.runHarvest('--install')).drafts).toMatchObject([
    { name: 'renew-staging-certificates', score: { total: 12 } },
  ]);
});

test('tasks from a project with another endpoint are not sent, and stay for a later harvest', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', SERVERS));
  const { connect } = createFakeHost();
  let conflict = 'app/.claude/settings.json sets its own endpoint or login';
  overrideFakeHost({
    connect: async (context) => ({ ...(await connect(context)), findProjectConflict: () => conflict }),
  });

  const refused = await sandbox.runHarvest();
  expect(refused).toMatchObject({ drafts: [], waiting: 5, requests: [] });
  expect(refused.stderr).toContain('Some tasks were not sent');

  conflict = undefined;
  expect(await sandbox.runHarvest()).toMatchObject({ drafts: [{ status: 'passed' }] });
});

test('--dry-run plans the recurring tasks, and leaves them for the next harvest', async () => {
  const sandbox = await setUpHarvest(createTranscripts('long', SERVERS));
  expect(await sandbox.runHarvest('--dry-run')).toMatchObject({
    exitCode: 0,
    most_runs: 21,
    most_asks: 3,
    requests: [],
  });
  expect(readFiles(sandbox.stateDirectory)).toEqual({});
  expect((await sandbox.runHarvest()).drafts).toHaveLength(1);
});
