import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { evaluateQueries } from '../../../src/runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../../src/runner/run-spec.ts';
import { createEnvironmentSpec, prepareRunner } from '../../../src/session/environment.ts';
import { openSession } from '../../../src/session/session.ts';
import { resolveSkillSelection } from '../../../src/session/skill-selection.ts';
import { createPositiveQueries, createSkillFile, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill, replyWithText, startModel } from '../../support/model.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';

const CACHE_FLAGS = { 'cache-dir': 'cache' };
const DAY_MS = 86_400_000;

function rewriteCache(sandbox, transformText) {
  const directory = join(sandbox.cwd, 'cache');
  writeFiles(
    directory,
    Object.fromEntries(Object.entries(readFiles(directory)).map(([path, text]) => [path, transformText(text)])),
  );
}

test('an unchanged rerun makes no request, and gives the same results', async () => {
  const sandbox = await setUpEvalSandbox(['merge these', 'hum']);
  const first = await sandbox.runEval({ 'runs-per-query': 3 });
  const second = await sandbox.runEval({ 'runs-per-query': 3 });
  expect([first, second].map(({ requests }) => requests.length)).toEqual([4, 0]);
  expect(second.result).toMatchObject({ results: first.result.results, spend: { runs: 0, reused: 4, cost_usd: 0 } });
  expect(second.stderr).toMatch(/Usage .*4 cached/);
  expect((await sandbox.runEval({ 'runs-per-query': 3, 'all-runs': true })).requests).toHaveLength(2);
});

test('a run is reused only if every input that could change its outcome is unchanged', async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], respondCorrectly, {
    'app/a.txt': 'one',
    'competitors/docx/SKILL.md': createSkillFile('Write Word files'),
  });
  const otherModel = await startModel(respondCorrectly);
  const flags = { fixture: 'app', with: 'competitors/docx' };
  const countCachedRuns = async (extraFlags, options) =>
    (await sandbox.runEval({ ...flags, ...extraFlags, 'dry-run': true }, options)).result.stored_runs;
  const countCachedRunsAfterWrite = (files) => sandbox.writeFiles(files) ?? countCachedRuns();
  await sandbox.runEval(flags);
  const cachedRunCounts = {
    description: await countCachedRuns({ description: 'Other words' }),
    model: await countCachedRuns({ model: 'sonnet' }),
    effort: await countCachedRuns({ effort: 'low' }),
    turns: await countCachedRuns({ 'max-turns': 2 }),
    fullRun: await countCachedRuns({ 'full-run': true }),
    offline: await countCachedRuns({ offline: true }),
    endpoint: await countCachedRuns({}, { env: { ANTHROPIC_BASE_URL: otherModel.url } }).finally(otherModel.close),
    fixture: await countCachedRunsAfterWrite({ 'app/a.txt': 'two' }),
    competitor: await countCachedRunsAfterWrite({
      'app/a.txt': 'one',
      'competitors/docx/SKILL.md': createSkillFile('Write letters'),
    }),
    bodyOnly: await countCachedRunsAfterWrite({
      'competitors/docx/SKILL.md': `${createSkillFile('Write Word files')}More.`,
    }),
  };
  expect(Object.entries(cachedRunCounts).filter(([, runs]) => runs > 0)).toEqual([['bodyOnly', 1]]);
});

test('--fresh ignores cached runs, and its own runs replace them', async () => {
  let script = respondCorrectly;
  const sandbox = await setUpEvalSandbox(['merge these'], (context) => script(context));
  expect((await sandbox.runEval()).exitCode).toBe(0);
  script = () => respondCorrectly({ query: '' });
  expect(await sandbox.runEval({ fresh: true })).toMatchObject({ exitCode: 1, requests: { length: 1 } });
  expect(await sandbox.runEval()).toMatchObject({ exitCode: 1, requests: [] });
});

test('runs expire after 7 days, and their files are removed', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(2));
  await sandbox.runEval(CACHE_FLAGS);
  const agesInDays = [6.9, 7.1];
  rewriteCache(sandbox, (text) => text.replace(/"at":\d+/g, () => `"at":${Date.now() - agesInDays.pop() * DAY_MS}`));
  const [expiredFile, unrelatedFile] = [`${'0'.repeat(32)}.jsonl`, 'mine.jsonl'].map((name) => {
    sandbox.writeFiles({ [`cache/runs/${name}`]: '' });
    utimesSync(join(sandbox.cwd, 'cache/runs', name), new Date(0), new Date(0));
    return join(sandbox.cwd, 'cache/runs', name);
  });
  expect((await sandbox.runEval(CACHE_FLAGS)).result.spend).toMatchObject({ runs: 1, reused: 1 });
  expect([expiredFile, unrelatedFile].map(existsSync)).toEqual([false, true]);
});

test('a partially written record invalidates only its own run', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(3));
  await sandbox.runEval(CACHE_FLAGS);
  rewriteCache(sandbox, (text) => `null\n\0\0${text.slice(0, -40)}`);
  expect(await sandbox.runEval(CACHE_FLAGS)).toMatchObject({ exitCode: 0, requests: { length: 1 } });
  expect(await sandbox.runEval(CACHE_FLAGS)).toMatchObject({ exitCode: 0, requests: [] });
});

test('an unwritable cache directory loses no result, and is reported once', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(2));
  const { result, stderr, exitCode } = await sandbox.runEval({ 'cache-dir': 'queries.json/cache' });
  expect({ exitCode, passed: result.summary.passed }).toEqual({ exitCode: 0, passed: 2 });
  expect(stderr.match(/the run cache is not accessible.*?--cache-dir/g)).toHaveLength(1);
});

test('cases with equal text and different case ids have separate runs and cache entries', async () => {
  const replies = [callSkill('pdf'), replyWithText('Done.')];
  const sandbox = await setUpEvalSandbox([], () => replies.shift());
  const labels = ['first', 'second'].map((case_id) => ({ skill: 'pdf', query: 'yes', case_id, should_trigger: true }));
  const evaluateLabels = () =>
    sandbox.runInProcess(async () => {
      await using session = await openSession({ numWorkers: 1, maxTurns: 4, timeout: 30, maxCostUsd: 1 });
      const spec = await createEnvironmentSpec(session, resolveSkillSelection({ skillPath: 'skills/pdf' }));
      const options = { purpose: RUN_PURPOSE.evaluation, runsPerQuery: 1, triggerThreshold: 0.5 };
      return await evaluateQueries(await prepareRunner(session, spec), labels, options);
    });
  const expectedResults = [
    { case_id: 'first', pass: true },
    { case_id: 'second', pass: false },
  ];
  expect(await evaluateLabels()).toMatchObject(expectedResults);
  expect(await evaluateLabels()).toMatchObject(expectedResults);
  expect(sandbox.model.requests).toHaveLength(2);
});
