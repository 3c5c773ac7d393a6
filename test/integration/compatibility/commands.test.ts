// Repeats the commands that wrote the 0.1.0 fixtures, to check the hashes whose inputs only a whole command assembles.
import { cpSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createSync, extractSync } from 'tar';
import { expect, test, vi } from 'vitest';
import { createQualityCaseEngine } from '../../../src/hosts/claude-code/quality-cases/index.ts';
import { createListing, overrideFakeHost } from '../../support/fake-host.ts';
import { callSkill, replyWithText } from '../../support/model.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';
import {
  getFixturePath,
  HASHES,
  parseJsonLines,
  readFixtureJson,
  readFixtureText,
  useFixtureClock,
} from '../../support/v1-fixtures.ts';

// The package version is an input of the shard hash and of the baseline.
vi.mock('../../../src/util/version.ts', async (importOriginal) => ({ ...(await importOriginal()), VERSION: '0.1.0' }));

const { cli_version, requested_model, effort } = readFixtureJson('results/eval.json').stamp;
const RECORDED_PREFLIGHT = { hostVersion: cli_version, model: requested_model, effort };
const ONE_SIMULATED_RUN = ['--offline', '--runs-per-query=1'];

/** Returns the quality case engine of Claude Code with the recorded endpoint. It fails the test on a cache miss. */
function createCacheOnlyEngine() {
  const [, endpointIdentity] = HASHES.qualityCaseCacheFile.cases[0].input;
  return {
    ...createQualityCaseEngine({ endpointIdentity, connection: { env: {}, settings: {} } }, {}),
    validateSuite: async () => {},
    runCase: (suite) => expect.unreachable(`No cached run for ${[...suite.files.keys()].join(', ')}.`),
  };
}

async function captureListing({ skills }) {
  return {
    ...RECORDED_PREFLIGHT,
    entries: createListing(skills.map(({ skill }) => skill)),
    builtinEntries: [],
    builtinCommands: [],
    budget: null,
  };
}

async function setUpProject(script) {
  useFixtureClock();
  overrideFakeHost({
    preflight: RECORDED_PREFLIGHT,
    configuration: { captureListing },
    qualityCases: createCacheOnlyEngine(),
  });
  const sandbox = await setUpSandbox(readFiles(getFixturePath('project')), script);
  cpSync(getFixturePath('user-skills'), join(sandbox.home, '.claude/skills'), { recursive: true });
  async function runCommand(...args) {
    const { stdout, stderr } = await sandbox.runCli(args);
    expect(stdout, stderr).not.toBe('');
    return JSON.parse(stdout);
  }
  return { ...sandbox, runCommand };
}

const readCacheRecords = (directory) => Object.values(readFiles(directory)).flatMap(parseJsonLines);

/** A cache key is the hash of the prompt and the JSON schema, so equal keys prove that the model receives the same text. */
function expectRecordedRequests(sandbox, roles) {
  const records = readCacheRecords(join(sandbox.cwd, 'cache'));
  const prompts = HASHES.structuredOutputKey.cases.filter(({ role }) => roles.includes(role));
  const isCached = ({ expected }) => records.some(({ key }) => key === expected);
  expect(
    prompts
      .filter(isCached)
      .map(({ role }) => role)
      .sort(),
  ).toEqual(roles.toSorted());
}

test('a new shard cannot be merged with one that had other stopping rules', async () => {
  const sandbox = await setUpProject();
  const { shard } = await sandbox.runCommand('run-eval', 'skills/pdf', '--offline', '--shard=1/2');
  expect(shard.of).toMatch(/^[0-9a-f]{32}$/);
  expect(shard.of).not.toBe(HASHES.shardOf.expected);
});

test('check accepts the baseline, and --update writes the same verdicts', async () => {
  const sandbox = await setUpProject();
  sandbox.writeFiles({ 'baseline.json': readFixtureText('baseline.json') });
  for (const flags of [['--offline', '--frozen'], ['--offline']]) {
    const result = await sandbox.runCommand('check', 'skills/pdf', '--alone', '--baseline=baseline.json', ...flags);
    expect(result).toMatchObject({ status: 'passed', models: [{ changes: [], findings: [] }] });
  }
  await sandbox.runCommand('check', 'skills/pdf', '--offline', '--alone', '--update', '--baseline=new.json');
  // Version 2 adds `accessed_files`, which is no verdict.
  const omitAddedKey = (key, value) => (key === 'accessed_files' ? undefined : value);
  const readRows = (text) =>
    JSON.parse(text, omitAddedKey).models.map(({ queries, labels_hash }) => ({ queries, labels_hash }));
  expect(readRows(sandbox.readFile('new.json'))).toEqual(readRows(readFixtureText('baseline.json')));
});

test('run-loop sends the same rewriter and reviewer requests', async () => {
  const sandbox = await setUpProject();
  const flags = [...ONE_SIMULATED_RUN, '--max-iterations=2', '--candidates=2', '--cache-dir=cache'];
  const { prompts } = await sandbox.runCommand('run-loop', 'skills/pdf', ...flags);
  expectRecordedRequests(sandbox, ['rewriter', 'reviewer']);
  expect(prompts).toEqual(readFixtureJson('results/loop.json').prompts);
});

test('forge sends the same requests', async () => {
  const sandbox = await setUpProject();
  const flags = [
    ...ONE_SIMULATED_RUN,
    '--positives=2',
    '--negatives=2',
    '--max-repair-attempts=0',
    '--cache-dir=cache',
  ];
  await sandbox.runCommand('forge', '--input=requirement.yaml', ...flags);
  expectRecordedRequests(sandbox, ['specifier', 'suggester', 'skill-writer', 'case-writer']);
});

test('suggest sends the same request', async () => {
  const sandbox = await setUpProject();
  const flags = ['--offline', '--positives=2', '--negatives=2', '--eval-set=suggested.json', '--cache-dir=cache'];
  const { added } = await sandbox.runCommand('suggest', 'skills/csv', ...flags);
  const [{ key }] = readCacheRecords(join(sandbox.cwd, 'cache'));
  expect(readCacheRecords(getFixturePath('cache')).map((record) => record.key)).toContain(key);
  expect(added).toEqual(readFixtureJson('results/suggest.json').added);
});

test('harvest skills sends the same drafter request', async () => {
  const sandbox = await setUpProject();
  const [recordedPrompt] = HASHES.structuredOutputKey.cases.find(({ role }) => role === 'drafter').input;
  const episodes = parseJsonLines(recordedPrompt)
    .filter(({ steps }) => steps)
    .map((record, index) => ({ id: String(index), at: index, cwd: sandbox.home, ...record }));
  sandbox.writeFiles({
    'state/simulated-skills.state.json': { format: 'skill-trigger/skills-state', version: 1, episodes },
  });
  await sandbox.runCommand(
    'harvest',
    'skills',
    ...ONE_SIMULATED_RUN,
    '--min-count=2',
    '--state-dir=state',
    '--cache-dir=cache',
  );
  expectRecordedRequests(sandbox, ['drafter']);
});

test('pack reuses the cached run of a quality case', async () => {
  const sandbox = await setUpProject(({ query }) =>
    /poem|CSV/.test(query) ? replyWithText('Done.') : callSkill('pdf'),
  );
  cpSync(getFixturePath('cache'), join(sandbox.cwd, 'cache'), { recursive: true });
  const { verification } = await sandbox.runCommand('pack', 'skills/pdf', '--runs-per-query=1', '--cache-dir=cache');
  expect(verification.cases).toEqual(readFixtureJson('results/pack.json').verification.cases);
});

test('curate --restore restores the snapshot', async () => {
  const sandbox = await setUpProject();
  const snapshotPath = 'state/snapshots/2027-01-07T17-07-45.348Z.tar.gz';
  cpSync(getFixturePath('state'), join(sandbox.cwd, 'state'), { recursive: true });
  // The manifest has absolute paths, so the copy of the snapshot is rebuilt for the home directory of the sandbox.
  extractSync({ file: getFixturePath(snapshotPath), cwd: sandbox.cwd });
  sandbox.writeFiles({ 'changes.json': sandbox.readFile('changes.json').replaceAll('/tmp/user-home', sandbox.home) });
  createSync({ file: join(sandbox.cwd, snapshotPath), cwd: sandbox.cwd, gzip: true }, ['changes.json', '0', '1']);
  const [move, edit] = JSON.parse(sandbox.readFile('changes.json')).changes;
  mkdirSync(dirname(move.movedTo));
  renameSync(move.dir, move.movedTo);
  writeFileSync(join(edit.dir, 'SKILL.md'), edit.newText);

  expect(await sandbox.runCommand('curate', '--restore', '--state-dir=state')).toMatchObject({ left: [] });
  expect(readFiles(join(sandbox.home, '.claude/skills'))).toEqual(readFiles(getFixturePath('user-skills')));
});
