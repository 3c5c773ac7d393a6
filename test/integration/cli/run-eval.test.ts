import { expect, test } from 'vitest';
import { DESCRIPTION, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill, callTool, listFiles, replyWithText, respondByTurn } from '../../support/model.ts';

const SINGLE_QUERY_FLAGS = { 'eval-set': undefined, 'runs-per-query': undefined };

test('a third run is made only where the first two disagree', async () => {
  let ambiguousRunCount = 0;
  const sandbox = await setUpEvalSandbox(['merge these', 'merge, maybe'], (context) =>
    context.query === 'merge, maybe' && ambiguousRunCount++ === 0 ? replyWithText('Done.') : respondCorrectly(context),
  );
  const { result, exitCode } = await sandbox.runEval({ 'runs-per-query': undefined });
  expect(result.results).toMatchObject([
    { triggers: 2, runs: 2 },
    { triggers: 2, runs: 3, trigger_rate: 2 / 3 },
  ]);
  expect(exitCode).toBe(0);
});

test('--dry-run prints the upper bound on runs and cost, and makes no request', async () => {
  const sandbox = await setUpEvalSandbox(['merge these', 'hum']);
  const { result, stderr, exitCode, requests } = await sandbox.runEval({ 'dry-run': true, 'runs-per-query': 3 });
  expect(result).toMatchObject({ skills: ['pdf'], queries: 2, most_runs: 6, stored_runs: 0 });
  expect(result.estimated_cost_usd).toBeGreaterThan(0);
  expect(stderr).toContain('at most 6 new runs');
  expect({ exitCode, requests }).toEqual({ exitCode: 0, requests: [] });
});

test('--query shows the entry, the tool calls and the reply, and never reads the run cache', async () => {
  const query = '-v merge these';
  const sandbox = await setUpEvalSandbox(
    [],
    respondByTurn({ [query]: [[replyWithText('Let me look.'), listFiles()], callSkill('pdf')] }),
  );
  for (const _ of ['first', 'again']) {
    const { stderr, stdout, exitCode } = await sandbox.runCli(['run-eval', 'skills/pdf', '--query', query]);
    expect(stderr.replace(/\s+/g, ' ')).toContain(
      `Entry - pdf: ${DESCRIPTION} Query ${query} Tool calls turn 1: Bash ls turn 2: Skill pdf Reply Let me look. Outcome hit`,
    );
    expect(JSON.parse(stdout)).toMatchObject({ query, run: { outcome: 'hit' } });
    expect(exitCode).toBe(0);
  }
  expect(sandbox.model.requests).toHaveLength(4);
});

test('--query exits 1 on a miss and 2 on an error', async () => {
  const sandbox = await setUpEvalSandbox([], respondByTurn({ fail: [{ status: 400 }] }));
  expect((await sandbox.runEval({ ...SINGLE_QUERY_FLAGS, query: 'hum' })).exitCode).toBe(1);
  expect((await sandbox.runEval({ ...SINGLE_QUERY_FLAGS, query: 'fail', 'max-runs': 1 })).exitCode).toBe(2);
});

test('control sequences in queries, descriptions and model replies are not printed', async () => {
  const sequences = '\x1b]0;title\x07\x1b[2J\x9b31m\u202e\b';
  const query = `merge ${sequences} these`;
  const sandbox = await setUpEvalSandbox(
    [query],
    respondByTurn({
      [query]: [[replyWithText(sequences), callTool('Bash', { command: `ls ${sequences}` }), callSkill(sequences)]],
    }),
  );
  for (const flags of [{ verbose: true }, { ...SINGLE_QUERY_FLAGS, query, description: `Merge ${sequences}` }]) {
    const { stdout, stderr, result, exitCode } = await sandbox.runEval(flags);
    expect(exitCode, stderr).toBe(1);
    expect(stderr).toContain(']0;title');
    expect((stderr + stdout).match(/[^\P{Cc}\n]|\u202e/gu)).toBeNull();
    expect((result.results?.[0] ?? result).query).toBe(query);
  }
});

test('--query refuses the flags that it would ignore, but not the same keys in the config file', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const args = ['run-eval', 'skills/pdf', '--query', 'merge these'];
  const { exitCode, stderr } = await sandbox.runCli([
    ...args,
    '--eval-set=queries.json',
    '--runs-per-query=5',
    '--junit=out.xml',
  ]);
  expect([exitCode, sandbox.model.requests]).toEqual([2, []]);
  expect(stderr).toContain('Remove --eval-set, --runs-per-query, --junit,');
  sandbox.writeFiles({ 'skill-trigger.config.yaml': 'eval-set: queries.json\nruns-per-query: 5' });
  expect((await sandbox.runCli([...args, '--report=none'])).exitCode).toBe(0);
});
