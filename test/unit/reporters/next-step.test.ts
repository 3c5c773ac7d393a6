import { expect, test } from 'vitest';
import { getNextStep } from '../../../src/reporters/messages/next-step.ts';
import {
  createComparison,
  createErrorRun,
  createEvalResult,
  createHit,
  createLoopResult,
  createMiss,
  createRow,
  createRows,
  createRunningLoop,
} from '../../support/sample-results.ts';

const replay = { args: ['--skill-path=skills/pdf'], set_args: ['--eval-set=set.json'] };
const FLAGS = '--skill-path=skills/pdf --eval-set=set.json';
const createResult = (rows, overrides) =>
  createEvalResult([...createRows('Query', 4, () => true), ...rows], { replay, ...overrides });
const createFailure = (shouldTrigger, run, query = 'failure') => createRow(query, shouldTrigger, [run, run]);

test.for([
  ['all-passed', [], 'no missing triggers', `check ${FLAGS} --update`],
  ['missing-triggers', [createFailure(true, createMiss())], '1 query triggered no skill.', `run-loop ${FLAGS}`],
  ['false-triggers', [createFailure(false, createHit())], 'problem is false triggers', `run-loop ${FLAGS}`],
  [
    'confusion',
    [createFailure(true, createMiss({ other_skills: ['scan'] }))],
    'scan triggered instead of',
    `run-loop ${FLAGS}`,
  ],
  ['errors', [createFailure(true, createErrorRun())], '1 query without a verdict', `run-eval ${FLAGS}`],
])('judges an evaluation as %s', ([kind, rows, text, command]) => {
  expect(getNextStep(createResult(rows))).toMatchObject({
    kind,
    judgement: expect.stringContaining(text),
    command: `skill-trigger ${command}`,
  });
});

test('names the most frequent kind of failure first', () => {
  const falseTriggers = ['a', 'b'].map((query) => createFailure(false, createHit(), query));
  expect(getNextStep(createResult([createFailure(true, createMiss()), ...falseTriggers])).judgement).toBe(
    'The main problem is false triggers: 2 queries triggered a skill that should not trigger; 1 query triggered no skill.',
  );
});

test('does not advise a rewrite for misses that no description can fix', () => {
  const getStep = (miss) => getNextStep(createResult([createFailure(true, createMiss({ miss }))]));
  expect(getStep('missing-files').advice).toContain('--fixture');
  expect(getStep('began-writing').command).toBe(`skill-trigger run-eval ${FLAGS} --full-run`);
});

test('judges the model with the most failures', () => {
  const worse = createResult([createFailure(true, createMiss())], { model: 'model-b' });
  expect(getNextStep(createComparison(createResult([]), worse)).judgement).toMatch(/^On model-b: .*missing triggers/);
});

test('a result without recorded flags has advice and no command', () => {
  const step = getNextStep(createResult([createFailure(true, createMiss())], { replay: undefined }));
  expect(step).toMatchObject({ advice: expect.stringContaining('run-loop'), command: undefined });
});

test('a loop advises --write only after it has ended, and only if it did not write', () => {
  expect(getNextStep(createLoopResult({ replay })).command).toBe(`skill-trigger run-loop ${FLAGS} --write`);
  expect(getNextStep(createLoopResult({ replay: { args: [], set_args: ['--write'] } })).advice).not.toContain(
    '--write',
  );
  expect(getNextStep(createRunningLoop(1))).toBeUndefined();
});
