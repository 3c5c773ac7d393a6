import { expect, test } from 'vitest';
import { getVerdicts, mapLastRuns } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';

const QUERIES = ['merge and split these PDF files', 'tell a joke'];
const OFFLINE = { offline: true };

test('the simulated model follows the description, not the labels', async () => {
  const sandbox = await setUpEvalSandbox(QUERIES);
  const { result } = await sandbox.runEval({ ...OFFLINE, description: 'Tell a joke' });
  expect(Object.values(getVerdicts(result))).toEqual([false, false]);
});

test('a seed gives the same runs at any concurrency, some of which list files first', async () => {
  const sandbox = await setUpEvalSandbox(QUERIES.slice(0, 1));
  const listToolCalls = async (flags) => {
    const { result } = await sandbox.runEval({
      ...OFFLINE,
      'runs-per-query': 6,
      'all-runs': true,
      fresh: true,
      ...flags,
    });
    return mapLastRuns(result, (_, row) => row.run_details.map(({ trail }) => trail.map(({ tool }) => tool).join()));
  };
  const sequentialCalls = await listToolCalls({ 'num-workers': 1 });
  expect(new Set(sequentialCalls[QUERIES[0]])).toEqual(new Set(['Skill', 'Bash,Skill']));
  expect(await listToolCalls({ 'num-workers': 6 })).toEqual(sequentialCalls);
});
