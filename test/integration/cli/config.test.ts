import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { STACK_TRACE } from '../../support/sandbox.ts';

const CONFIG_FILE = 'skill-trigger.config.yaml';
const BASE_CONFIG = 'skill-path: skills/pdf\neval-set: queries.json\n';

async function setUpConfig(files) {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, files);
  async function getPlan(args = [], options) {
    const { stdout, stderr, exitCode } = await sandbox.runCli(['run-eval', '--dry-run', ...args], options);
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  return { ...sandbox, getPlan };
}

test("flags override a skill's section, which overrides the top level", async () => {
  const sandbox = await setUpConfig({
    'skills/docx/SKILL.md': createSkillFile('Write Word files'),
    [CONFIG_FILE]: `${BASE_CONFIG}runs_per_query: 5\nalone: true\nmax-iterations: 2\nskills:\n  pdf:\n    runsPerQuery: 7\n`,
  });
  expect(await sandbox.getPlan()).toMatchObject({ most_runs: 7, competitors: [] });
  expect(await sandbox.getPlan(['skills/docx'])).toMatchObject({ skills: ['docx'], most_runs: 5 });
  expect(await sandbox.getPlan(['--runs-per-query', '9', '--no-alone'])).toMatchObject({
    most_runs: 9,
    competitors: ['docx'],
  });
});

test('the file is found up to the root of the repository, and its paths are relative to it', async () => {
  const sandbox = await setUpConfig({
    '.git/HEAD': '',
    'nested/inner/.keep': '',
    [CONFIG_FILE]: `\ufeff${BASE_CONFIG}with: [competitors]\n`.replaceAll('\n', '\r\n'),
  });
  sandbox.writeFiles({ 'competitors/docx/SKILL.md': createSkillFile('Write Word files') });
  const options = { cwd: join(sandbox.cwd, 'nested/inner') };
  expect(await sandbox.getPlan([], options)).toMatchObject({ skills: ['pdf'], competitors: ['docx'] });
  sandbox.writeFiles({ 'nested/.git/HEAD': '' });
  expect((await sandbox.runCli(['run-eval', '--dry-run'], options)).exitCode).toBe(2);
});

test('--no-config ignores the file, --config names another, and .yml is found too', async () => {
  const sandbox = await setUpConfig({
    'skill-trigger.config.yml': `${BASE_CONFIG}runs-per-query: 5`,
    'ci/other.yaml': 'runs-per-query: 7',
  });
  const inputArgs = ['skills/pdf', '--eval-set', 'queries.json'];
  expect((await sandbox.getPlan(inputArgs)).most_runs).toBe(5);
  expect((await sandbox.getPlan([...inputArgs, '--no-config'])).most_runs).toBe(3);
  expect((await sandbox.getPlan([...inputArgs, '--config', 'ci/other.yaml'])).most_runs).toBe(7);
});

test('a key is matched by its flag name, and a repeatable flag accepts one value or a list', async () => {
  const sandbox = await setUpConfig({
    [CONFIG_FILE]: `${BASE_CONFIG}model: [first, second]`,
    'one.yaml': `${BASE_CONFIG}model: first`,
  });
  expect((await sandbox.getPlan()).model).toBe('first, second');
  expect((await sandbox.getPlan(['--config', 'one.yaml'])).model).toBe('first');
});

test('a file that contains only comments sets nothing', async () => {
  const sandbox = await setUpConfig({ [CONFIG_FILE]: '# seed: 1\n' });
  expect((await sandbox.getPlan(['skills/pdf', '--eval-set', 'queries.json'])).most_runs).toBe(3);
});

test.each([
  ['inspect', 'claude-path: ./my-claude'],
  ['pack', 'allow-tools: Write'],
  ['pack', 'allow-scripts: true'],
  ['pack', 'allow-real-servers: true'],
  ['pack', 'allow-failed-package: true'],
  ['pack', 'promptfoo-path: ./promptfoo'],
  ['harvest skills', 'install: true'],
  ['curate', 'apply: true'],
  ['curate', 'restore: true'],
])('%s rejects "%s" in a file that --config does not name', async (command, line) => {
  const sandbox = await setUpConfig({ [CONFIG_FILE]: line });
  const { exitCode, stderr } = await sandbox.runCli(command.split(' '));
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('or in a file that --config names')]);
});

test.each([
  ['an unknown key', 'alone: true\nworkers: 2', 'line 2: "workers" is not a flag'],
  ['an unknown key with a list value', 'alone: true\ncompetitors:\n  - a', 'line 2: "competitors" is not a flag'],
  ['a property of Object.prototype', 'constructor: 1', 'line 1: "constructor" is not a flag'],
  ['a value of the wrong type', '\nmax-cost-usd: $5', 'line 2: max-cost-usd must be a number'],
  [
    'a value out of range',
    'skills:\n  other:\n    timeout: 0',
    'line 3: timeout must be a number above 0, up to 86400',
  ],
  ['a misspelled key', 'max-cost: 1', 'line 1: "max-cost" is not a flag. The nearest name is "max-cost-usd".'],
  ['a quoted number', 'seed: "2"', 'line 1: seed must be an integer, without quotes, but is the string "2".'],
  ['a missing value', 'model:', 'line 1: model has no value'],
  ['a no-break space', 'model: a\nmax-cost-usd:\u00a02', 'line 2: a no-break space follows the colon'],
  ['a code fence', '```yaml\nseed: 1\n```', 'line 1: this is a Markdown code fence'],
  ['a value that a comment truncates', 'description: Fix #12', 'line 1: YAML reads the text after " #" as a comment'],
  ['a duplicate key', 'seed: 1\nseed: 2', 'line 2: the key "seed" appears twice'],
  ['a key in two spellings', 'max-runs: 1\nmax_runs: 2', 'line 2: max-runs is set twice'],
  ['a list', '- seed', 'line 1: expected a mapping of names to values'],
  ['invalid YAML', 'seed: 1\n\tmodel: a', 'line 2: '],
  ['an unresolved alias', 'seed: *x', 'line 1: not valid YAML: Unresolved alias'],
])('%s is rejected with its line number', async (_, text, message) => {
  const sandbox = await setUpConfig({ [CONFIG_FILE]: text });
  const { stderr, exitCode } = await sandbox.runEval();
  expect(stderr).toContain(`${CONFIG_FILE}, ${message}`);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect(exitCode).toBe(2);
});
