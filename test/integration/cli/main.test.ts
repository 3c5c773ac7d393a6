import { expect, test } from 'vitest';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { STACK_TRACE } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

test('--help and --version print to stdout and exit 0', async () => {
  const sandbox = await setUpSandbox();
  for (const [args, text] of [
    [['--help'], /Measure and improve:\n +run-eval +Measure.*Exit codes/s],
    [['harvest', '--help'], /harvest queries +Propose.*harvest skills +Draft/s],
    [['run-eval', '-h'], /--runs-per-query/],
    [['--version'], /^\d+\.\d+\.\d+$/],
  ]) {
    expect(await sandbox.runCli(args)).toMatchObject({ stdout: expect.stringMatching(text), stderr: '', exitCode: 0 });
  }
});

test.each([
  ['', 'run-eval'],
  ['evaluate', '"evaluate" is not a command'],
  ['run-eval --workers 2', 'Unknown argument: workers. See skill-trigger run-eval --help'],
  ['run-eval --skill-path', 'skill-path'],
  ['run-eval --skill-path nowhere', 'nowhere'],
  ['run-eval one two', '--skill-path accepts one value, but received 2'],
  ['run-eval --num-workers many', '--num-workers must be an integer from 1 to 256'],
  ['run-eval --runs-per-query 2 --runs-per-query 1', '--runs-per-query accepts one value, but received 2'],
  ['run-eval --runs-per-query 1.5', '--runs-per-query must be an integer'],
  ['run-eval --trigger-threshold 50', '--trigger-threshold must be a number above 0, up to 1'],
  ['run-eval --max-runs=', '--max-runs must not be empty'],
  ['run-eval --shard 5/4', '--shard must be like 2/4'],
  ['run-eval --report=', '--report must not be empty'],
  ['run-eval --holdout 0.5', 'Unknown argument: holdout'],
  ['harvest queries extra', 'harvest queries does not accept the argument "extra"'],
  ['forge', 'forge --input requirement.yaml'],
  ['report', 'Pass the results to render'],
  ['run-eval --description=', '--description must not be empty'],
  ['run-eval --no-skill-path', '--no-skill-path is not a flag'],
  ['run-eval --no-max-runs', '--no-max-runs is not a flag'],
  ['run-eval --dry-run=yes', '--dry-run does not accept a value'],
  ['run-eval --config', '--config must not be empty'],
])('"%s" exits 2 with the cause', async (line, cause) => {
  const sandbox = await setUpSandbox();
  const { stdout, stderr, exitCode } = await sandbox.runCli(line.split(' ').filter(Boolean));
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 2 });
});

test('--eval-set can be repeated, and a numeric directory name is parsed as a path', async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    '007/SKILL.md': '---\ndescription: Spies\n---\n',
    'more.csv': 'query,should_trigger\nhum,false\n',
  });
  const args = ['run-eval', '007', '--eval-set', 'queries.json', '--eval-set', 'more.csv', '--dry-run'];
  expect(JSON.parse((await sandbox.runCli(args)).stdout)).toMatchObject({ skills: ['007'], queries: 2 });
});
