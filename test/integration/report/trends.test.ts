import { Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { trendsSchema } from '../../../src/formats/trends.ts';
import { readTrends } from '../../../src/index.ts';
import { createSkillFile, labelQueries } from '../../support/eval-data.ts';
import { setUpEvalSandbox, unwrapLines } from '../../support/eval-sandbox.ts';
import {
  createCreatorLoop,
  createEvalResult,
  createHit,
  createLoopResult,
  createMiss,
  createRow,
  HTML_INJECTION,
  RUN_METADATA,
} from '../../support/sample-results.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { readFixtureJson } from '../../support/v1-fixtures.ts';

const HITS = [createHit(), createHit()];
const MISSES = [createMiss(), createMiss()];
const ROWS = [createRow('merge these', true, HITS), createRow('print this', false, MISSES)];

const createResult = (day, stamp = {}, rows = ROWS, overrides = {}) =>
  createEvalResult(rows, { ...overrides, stamp: { ...RUN_METADATA, date: `2027-01-0${day}T10:00:00.000Z`, ...stamp } });
const useModel = (model) => ({ model, requested_model: model });
const listChangeKinds = ({ points }) => points.map(({ changes }) => changes.map(({ kind }) => kind));

/** The directory names are in reverse order, so that only the dates give the order. */
const setUpResults = (results) =>
  setUpSandbox(Object.fromEntries(results.map((result, index) => [`reports/${99 - index}/results.json`, result])));

async function runReport(sandbox, ...flags) {
  const { exitCode, stdout, stderr } = await sandbox.runCli(['report', 'reports', ...flags]);
  expect(exitCode, stderr).toBe(0);
  return { ...trendsSchema.parse(JSON.parse(stdout)), stderr: unwrapLines(stderr) };
}

test('results record the commit and the eval set, and trends mark the edits between them', async () => {
  const sandbox = await setUpEvalSandbox(['merge a', 'print b']);
  const runGit = (...args) =>
    sandbox.runProgram('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args]);
  await runGit('init');
  await sandbox.runEval();
  await runGit('commit', '--allow-empty', '-m', 'First');
  sandbox.writeFiles({
    'skills/pdf/SKILL.md': createSkillFile('Merges scans'),
    'queries.json': labelQueries(['print b', 'merge a']),
  });
  await sandbox.runEval();
  sandbox.writeFiles({ 'queries.json': labelQueries(['merge a', 'print c']) });
  await sandbox.runEval();

  const [series] = (await runReport(sandbox)).series;
  const { stdout: commit } = await runGit('rev-parse', 'HEAD');
  expect(listChangeKinds(series)).toEqual([[], ['description'], ['eval-set']]);
  expect(series.points.map((point) => point.commit)).toEqual([undefined, commit, commit]);
  const hashes = series.points.map((point) => point.eval_set_hash);
  expect(hashes.map((hash) => hashes.indexOf(hash))).toEqual([0, 0, 2]);
});

test('marks a change of the model, the CLI and the settings in every output', async () => {
  const laterStamp = { ...useModel('model-b'), cli_version: '9.9.9' };
  const failingRows = [createRow('merge these', true, MISSES), ROWS[1]];
  const sandbox = await setUpResults([
    createResult(1, useModel('model-a')),
    createResult(2, laterStamp),
    createResult(3, { ...laterStamp, hooks: true, competitors: [HTML_INJECTION] }, failingRows),
  ]);
  const { series, stderr } = await runReport(sandbox, '-o', 'page.html', '--markdown=trends.md');
  expect(series.map(listChangeKinds)).toEqual([[[], ['model', 'cli'], ['settings']]]);
  for (const text of [stderr, sandbox.readFile('page.html'), sandbox.readFile('trends.md')]) {
    expect(text).toContain('model: model-a → model-b');
    expect(text).toContain('recall 100% → 0%');
    expect(text).toContain('The pass rate fell in the latest result of pdf');
  }
  expect(sandbox.readFile('page.html').match(/class="mark"/g)).toHaveLength(3);
  expect(sandbox.readFile('page.html')).not.toContain('<img src');
  expect((await sandbox.runInProcess(() => readTrends({ results: 'reports' }))).series).toEqual(series);
});

test('separates skills, alternating models and simulated results, and skips what is not comparable', async () => {
  const sandbox = await setUpResults([
    ...['model-a', 'model-b', 'model-a'].map((model, index) => createResult(index + 1, useModel(model))),
    createResult(1, useModel('model-a')),
    createResult(4, { simulated: true }),
    createResult(5, {}, [createRow('sum this', true, [createHit('csv'), createHit('csv')], 'csv')], { names: ['csv'] }),
    createResult(6, {}, ROWS, { stopped: 'The cost limit was reached.' }),
    createLoopResult(),
    '{ "format": "skill-tr',
    { ...createResult(7), version: 2 },
  ]);
  const trends = await runReport(sandbox);
  expect(trends.series.map(({ skill, model, simulated, points }) => [skill, model, simulated, points.length])).toEqual([
    ['csv', undefined, false, 1],
    ['pdf', 'model-a', false, 2],
    ['pdf', 'model-b', false, 1],
    ['pdf', undefined, true, 1],
  ]);
  expect(trends.skipped.map(({ kind }) => kind).sort()).toEqual([
    'other-command',
    'partial',
    'unreadable',
    'unreadable',
  ]);
  expect(trends.stderr).toContain('Skipped 2 unreadable files');
  expect(await runReport(sandbox)).toMatchObject({ series: trends.series, skipped: trends.skipped });
  expect((await runReport(sandbox, '--skill-name=csv')).series).toHaveLength(1);
  expect((await sandbox.runCli(['report', 'reports', '--skill-name=pdg'])).stderr).toContain(
    'no result measures "pdg"',
  );
});

test('reads version 1 results, and counts shards and their merged copy once', async () => {
  const readFixtures = (...names) => names.map((name) => readFixtureJson(`results/${name}.json`));
  const sandbox = await setUpResults(readFixtures('shard-1', 'shard-2'));
  for (const _ of [1, 2]) {
    const { stdout } = await sandbox.runCli(['report', 'reports']);
    expect(JSON.parse(stdout).format).toBe('skill-trigger/eval');
  }
  sandbox.writeFiles({
    'reports/a/results.json': readFixtures('eval')[0],
    'reports/b/results.json': readFixtures('check-findings')[0],
  });
  const trends = await runReport(sandbox);
  expect(trends).toMatchObject({ result_count: 3, skipped: [] });
  expect(trends.series.flatMap(listChangeKinds).flat()).not.toContain('eval-set');
});

test('gives no verdict on shards if one is unreadable', async () => {
  const sandbox = await setUpResults([readFixtureJson('results/shard-1.json'), '']);
  expect(await sandbox.runCli(['report', 'reports'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('98/results.json: the file is empty'),
  });
});

test("accepts the arguments of skill-creator's generate_report.py", async () => {
  const sandbox = await setUpSandbox();
  const stdin = vi.spyOn(process, 'stdin', 'get');
  onTestFinished(() => stdin.mockRestore());
  stdin.mockReturnValue(Readable.from([Buffer.from(`\ufeff${JSON.stringify(createCreatorLoop())}`)]));
  expect((await sandbox.runCli(['report', '-', '--output', 'page.html', '--skill-name', 'invoices'])).exitCode).toBe(0);
  expect(sandbox.readFile('page.html')).toContain('<title>invoices');

  stdin.mockReturnValue(Readable.from([Buffer.from('{\n,')]));
  expect((await sandbox.runCli(['report', '-'])).stderr).toBe('stdin, line 2, column 1: not valid JSON.');
});
