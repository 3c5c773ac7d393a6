import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createPositiveQueries, getVerdicts, mapLastRuns, respondCorrectly } from '../../support/eval-data.ts';
import { formatFlags, setUpEvalSandbox, unwrapLines } from '../../support/eval-sandbox.ts';
import { injectFaults } from '../../support/faults.ts';
import { callSkill, listFiles, replyWithText } from '../../support/model.ts';
import { STACK_TRACE } from '../../support/sandbox.ts';
import { useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

const NEGATIVE_QUERY = 'tell a joke';

test('a stream that ends prematurely is never a miss, wherever and however it ends', async () => {
  // Of the nine events, the 4th ends the text and the 7th ends the call. A request to continue gets no skill call.
  const blocks = [replyWithText('Let me see.'), callSkill('pdf')];
  const faultsByQuery = new Map(
    ['reset', 'close', 'overloaded'].flatMap((fault) =>
      [1, 3, 4, 5, 6].map((failAfter) => [`merge, ${fault} after ${failAfter}`, { blocks, failAfter, fault }]),
    ),
  );
  const queries = [...faultsByQuery.keys()];
  const sandbox = await setUpEvalSandbox(queries, ({ query, turn }) => {
    const faultyReply = faultsByQuery.get(query);
    faultsByQuery.delete(query);
    return faultyReply ?? (turn === 1 ? blocks : replyWithText('That was all.'));
  });
  const { result } = await sandbox.runEval();
  expect(mapLastRuns(result, (run) => run.outcome)).toEqual(Object.fromEntries(queries.map((query) => [query, 'hit'])));
});

test('a rejected login stops the command at the first query, with the remedy', async () => {
  const sandbox = await setUpEvalSandbox(createPositiveQueries(30), () => ({
    status: 401,
    type: 'authentication_error',
  }));
  const { stderr, stdout, exitCode, requests } = await sandbox.runEval({ 'num-workers': 1 });
  expect(stderr).toContain('claude auth login');
  expect(stderr).not.toMatch(STACK_TRACE);
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 2 });
  expect(new Set(requests.map(({ query }) => query)).size).toBe(1);
  expect(requests.length).toBeLessThan(5);
});

test('a claude that cannot block tool calls is rejected before any request', async () => {
  const sandbox = await setUpEvalSandbox([NEGATIVE_QUERY]);
  const wrapperBody = `claude "$@" | while IFS= read -r line; do printf '%s\\n' "$line" | sed s/hook_on_failure_supported/x/; done`;
  const { stderr, exitCode, requests } = await sandbox.runEval({
    'claude-path': sandbox.writeShellScript('older', wrapperBody),
  });
  expect(stderr).toMatch(/cannot block tool calls .* Version 2\.1\.\d+ or later is required/);
  expect({ exitCode, requests }).toEqual({ exitCode: 2, requests: [] });
});

test('a relative directory on PATH is resolved in the working directory, not in the workspace', async () => {
  const sandbox = await setUpEvalSandbox([NEGATIVE_QUERY]);
  expect((await sandbox.runEval({}, { env: { PATH: '../bin' } })).exitCode).toBe(0);
});

test('a claude that is missing or does not start is reported, with no result', async () => {
  const sandbox = await setUpEvalSandbox([NEGATIVE_QUERY]);
  const cases = [
    [{}, { env: { PATH: join(sandbox.root, 'nothing') } }, /Cannot start "claude".*--claude-path/],
    [{ 'claude-path': './skills' }, {}, /Cannot start .*skills.*--claude-path/],
    [{ 'claude-path': 'queries.json/claude' }, {}, /Cannot start .*--claude-path/],
    [
      { 'claude-path': sandbox.writeShellScript('old', 'echo hi; echo "bad option" >&2; exit 3') },
      {},
      /code 3: bad option/,
    ],
  ];
  // Each command has its own process group, so that a signal sent to that group by mistake fails only this test.
  const outputs = await Promise.all(
    cases.map(([flags, options]) =>
      sandbox.spawnCli(['run-eval', 'skills/pdf', '--eval-set=queries.json', ...formatFlags(flags)], {
        ...options,
        detached: true,
      }),
    ),
  );
  for (const [index, { stdout, stderr, exitCode }] of outputs.entries()) {
    expect(unwrapLines(stderr)).toMatch(cases[index][2]);
    expect(stderr).not.toMatch(STACK_TRACE);
    expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 2 });
  }
});

test('a model that fails a third of its requests gives the verdicts of a model without faults', async () => {
  const queries = [...createPositiveQueries(6), 'merge nothing', 'hum', 'whistle', 'sing', 'dance', 'paint'];
  const baseScript = (context) => {
    if (context.turn === 1 && context.query.length % 2 === 0) return [replyWithText('Let me look.'), listFiles()];
    return [
      replyWithText('I see.'),
      context.query === 'merge nothing' ? replyWithText('Done.') : respondCorrectly(context),
    ];
  };
  const faultyModel = injectFaults(baseScript, 1);
  const sandbox = await setUpEvalSandbox(queries, faultyModel.script);
  const { result } = await sandbox.runEval({ timeout: 2 });
  expect(getVerdicts(result)).toEqual(Object.fromEntries(queries.map((query) => [query, query !== 'merge nothing'])));
  expect(new Set(faultyModel.faults)).toEqual(new Set(['429', '529', 'reset', 'stall']));
});
