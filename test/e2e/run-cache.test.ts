import { closeSync, existsSync, openSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createPositiveQueries, respondCorrectly } from '../support/eval-data.ts';
import { setUpEvalSandbox } from '../support/eval-sandbox.ts';
import { STACK_TRACE } from '../support/sandbox.ts';

test('a rerun on another date makes no request', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  // These time zones are 25 hours apart, so the date in the request differs.
  const first = await sandbox.runEval({}, { env: { TZ: 'Pacific/Kiritimati' } });
  const second = await sandbox.runEval({}, { env: { TZ: 'Pacific/Pago_Pago' } });
  expect([first, second].map(({ requests }) => requests.length)).toEqual([1, 0]);
});

test('two commands can share a cache concurrently', async () => {
  const bothStarted = Promise.withResolvers();
  const sandbox = await setUpEvalSandbox(createPositiveQueries(4), async (context) => {
    if (sandbox.model.requests.length === 2) bothStarted.resolve();
    await bothStarted.promise;
    return respondCorrectly(context);
  });
  const rows = createPositiveQueries(4).map((query) => ({ query, should_trigger: true }));
  sandbox.writeFiles({ 'a.json': rows.slice(0, 2), 'b.json': rows.slice(2) });
  const outputs = await Promise.all(['a.json', 'b.json'].map((file) => sandbox.runEval({ 'eval-set': file })));
  expect(outputs.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  expect(await sandbox.runEval()).toMatchObject({ exitCode: 0, requests: [] });
  expect(readdirSync(sandbox.tmp)).toEqual([]);
});

test.runIf(existsSync('/dev/full'))(
  'a closed stdout or stderr does not change the exit code, a full disk is reported, and the runs are kept',
  async () => {
    const sandbox = await setUpEvalSandbox(createPositiveQueries(3));
    const startShard = (index, options) => sandbox.startEval({ shard: `${index}/3` }, options);
    const closedOutputs = ['stdout', 'stderr'].map((streamName, index) => {
      const subprocess = startShard(index + 1);
      subprocess[streamName].destroy();
      return subprocess;
    });
    const fullDevice = openSync('/dev/full', 'w');
    const fullOutput = await startShard(3, { stdout: fullDevice }).finally(() => closeSync(fullDevice));
    const outputs = [...(await Promise.all(closedOutputs)), fullOutput];
    expect(outputs.map(({ exitCode }) => exitCode)).toEqual([0, 0, 2]);
    expect(fullOutput.stderr).toContain('could not be written to stdout (ENOSPC)');
    for (const { stderr } of outputs) expect(stderr).not.toMatch(STACK_TRACE);
    expect(await sandbox.runEval()).toMatchObject({ exitCode: 0, requests: [] });
  },
);
