import { expect, test } from 'vitest';
import * as api from '../../src/api.ts';
import { check, planEval, runEval, UserError } from '../../src/index.ts';
import { setUpEvalSandbox } from '../support/eval-sandbox.ts';

test('a repeatable option accepts a single string, and an undefined option is ignored', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const options = { skillPath: 'skills/pdf', evalSet: 'queries.json', other: undefined };
  expect((await sandbox.runInProcess(() => runEval(options))).summary).toMatchObject({ passed: 1, total: 1 });
  expect((await sandbox.runInProcess(() => planEval({ ...options, models: 'first' }))).model).toBe('first');
});

test.each(Object.entries(api))('%s rejects an unknown option', async (_, execute) => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const error = await sandbox.runInProcess(() => execute({ dryRun: true } as never).catch((reason) => reason));
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain('"dryRun" is not an option');
});

test.each([
  [runEval, { maxCost: 1 }, 'The nearest name is "maxCostUsd".'],
  [runEval, { 'max-cost-usd': 1 }, 'The nearest name is "maxCostUsd".'],
  [runEval, { models: ['a', 'b'] }, 'The nearest name is "model".'],
  [check, { model: 'a' }, 'The nearest name is "models".'],
  [runEval, 'skills/pdf', 'The argument must be an object of options'],
  [runEval, { signal: new AbortController() }, 'signal must be an AbortSignal.'],
  [runEval, { onProgress: true }, 'onProgress must be a function.'],
])('invalid argument %# is rejected with its cause', async (execute, options, message) => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  await expect(sandbox.runInProcess(() => execute(options as never))).rejects.toThrow(message);
});
