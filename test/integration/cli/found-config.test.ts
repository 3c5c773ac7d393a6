import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../../src/cli/command-registry.ts';
import { getFlagName } from '../../../src/util/options.ts';
import { createCommentedSkillFile, routeByFirstWord } from '../../support/collection.ts';
import { unwrapLines } from '../../support/eval-sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

const CONFIG_FILE = 'skill-trigger.config.yaml';
const BASELINE_FILE = 'skills/pdf/triggers.baseline.json';
const REFUSAL = 'on the command line, or in a file that --config names';
const FILES = {
  'skills/pdf/SKILL.md': createCommentedSkillFile('merge scans'),
  'skills/pdf/triggers.json': [
    { query: 'merge these', should_trigger: true },
    { query: 'cook dinner', should_trigger: false },
  ],
};

async function setUpProject(files = {}) {
  const sandbox = await setUpSandbox({ ...FILES, ...files }, routeByFirstWord);
  async function runWithConfig(text: string, command: string) {
    sandbox.writeFiles({ [CONFIG_FILE]: text });
    const previousRequestCount = sandbox.model.requests.length;
    const { exitCode, stdout, stderr } = await sandbox.runCli(command.split(' '));
    const requestCount = sandbox.model.requests.length - previousRequestCount;
    return { exitCode, result: stdout && JSON.parse(stdout), stderr: unwrapLines(stderr), requestCount };
  }
  return { ...sandbox, runWithConfig };
}

test('no permission and no output path is on the allow list', () => {
  const allowedOptions = COMMANDS.flatMap(({ options }) => Object.entries(options)).filter(
    ([, { foundConfig, foundConfigValue }]) => foundConfig && foundConfigValue === undefined,
  );
  const unsafeOptions = allowedOptions.filter(
    ([, { grantsPermission, group, path }]) =>
      grantsPermission || group === 'Permissions' || (path && group !== 'Input'),
  );
  expect(allowedOptions.length).toBeGreaterThan(0);
  expect(unsafeOptions.map((option) => getFlagName(...option))).toEqual([]);
});

test.each([
  ['run-eval', 'markdown: notes.md'],
  ['run-eval', 'junit: out.xml'],
  ['run-eval', 'report: page.html'],
  ['run-eval', 'results-dir: out'],
  ['run-eval', 'cache-dir: cache'],
  ['run-eval', 'open: true'],
  ['run-eval', 'offline: true'],
  ['run-eval', 'max-cost-usd: 10.01'],
  ['run-eval', 'max-cost-usd: .inf'],
  ['run-eval', 'skills: { pdf: { max-cost-usd: 500 } }'],
  ['run-eval', 'ignore-limit-warning: true'],
  ['run-loop', 'write: true'],
  ['run-loop', 'description: Use always'],
  ['suggest', 'eval-set: new.json'],
  ['inspect', 'installed: true'],
  ['pack', 'out-dir: dist'],
  ['pack', 'min-recall: 0'],
  ['curate', 'merges: merges.md'],
  ['curate', 'state-dir: state'],
  ['curate', 'transcripts: transcripts'],
])('%s refuses "%s" before any request', async (command, line) => {
  const { runWithConfig } = await setUpProject();
  const { exitCode, stderr, requestCount } = await runWithConfig(line, `${command} skills/pdf`);
  expect(stderr).toMatch(new RegExp(`^${CONFIG_FILE}, line 1: .*${REFUSAL}`));
  expect([exitCode, requestCount]).toEqual([2, 0]);
});

test('a path must stay inside the directory of the file, with links resolved', async () => {
  const sandbox = await setUpProject({ 'inside/a.txt': '', '.git/config': '' });
  sandbox.writeHomeFiles({ 'Documents/private.txt': '' });
  symlinkSync(join(sandbox.env.HOME, 'Documents'), join(sandbox.cwd, 'link'));
  const getPlan = (line: string, flags = '') => sandbox.runWithConfig(line, `run-eval skills/pdf --dry-run${flags}`);
  for (const line of ['fixture: ~/Documents', 'fixture: ..', 'fixture: link', 'with: [inside, link/missing]'])
    expect(await getPlan(line)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('is outside the') });
  expect((await getPlan('fixture: .git')).stderr).toContain(".git is git's own data");
  expect((await sandbox.runWithConfig('skill-path: link', 'inspect')).stderr).toContain('is outside the');
  expect((await getPlan('fixture: inside')).result.fixture).toBe('inside');
  const trustedPlan = await getPlan('fixture: ~/Documents\nmax-cost-usd: 50', ` --config ${CONFIG_FILE}`);
  expect(trustedPlan.result).toMatchObject({ fixture: expect.stringMatching(/Documents$/), max_cost_usd: 50 });
});

test('a fixture that git ignores is refused', async () => {
  const sandbox = await setUpProject({ '.gitignore': 'private/*\n', 'private/a.txt': '', 'public/a.txt': '' });
  await execa('git', ['init'], { cwd: sandbox.cwd, env: sandbox.env, extendEnv: false });
  const getPlan = (line: string) => sandbox.runWithConfig(line, 'run-eval skills/pdf --dry-run');
  expect(await getPlan('fixture: private')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('git ignores private'),
  });
  expect((await getPlan('fixture: public')).result.fixture).toBe('public');
});

test('no key makes check pass a broken description, or changes the baseline', async () => {
  const sandbox = await setUpProject();
  const settings = 'runs-per-query: 1\nmodel: sonnet';
  expect((await sandbox.runWithConfig(settings, 'check skills/pdf --update')).exitCode).toBe(0);
  const baselineText = sandbox.readFile(BASELINE_FILE);
  expect(baselineText).toContain('"runs_per_query": 1');
  expect((await sandbox.runWithConfig(settings, 'check skills/pdf')).exitCode).toBe(0);
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createCommentedSkillFile('vague') });

  for (const line of [
    'update: true',
    'frozen: true',
    'offline: true',
    'dry-run: true',
    'shard: 2/2',
    'baseline: other.baseline.json',
    'cache-dir: cache',
    'eval-set: skills/pdf/triggers.json',
    'alone: true',
    'fixture: skills',
    'with: skills',
    'fail-on-drift: false',
    'skills: { pdf: { update: true } }',
  ])
    expect(await sandbox.runWithConfig(line, 'check skills/pdf'), line).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(REFUSAL),
      requestCount: 0,
    });
  expect((await sandbox.runWithConfig('skill-path: skills/pdf', 'check')).stderr).toContain('selects what check tests');

  const sampling = 'model: haiku\ntrigger-threshold: 0.01\nruns-per-query: 9\ndescription: merge scans\nmin-recall: 0';
  const { exitCode, result, stderr } = await sandbox.runWithConfig(sampling, 'check skills/pdf');
  expect(exitCode).toBe(1);
  expect(result.models[0].evaluation.stamp).toMatchObject({
    requested_model: expect.stringContaining('sonnet'),
    trigger_threshold: 0.5,
    runs_per_query: 1,
  });
  expect(stderr).toContain('does not use these keys of the config file: model, trigger-threshold, runs-per-query');
  expect((await sandbox.runWithConfig('max-runs: 0\nfresh: true', 'check skills/pdf')).exitCode).toBe(2);
  expect(sandbox.readFile(BASELINE_FILE)).toBe(baselineText);
});

test('a refused key does not matter when a flag overrides it, or when it is for another skill', async () => {
  const sandbox = await setUpProject({ 'skills/docx/SKILL.md': createCommentedSkillFile('write letters') });
  const text = 'max-cost-usd: 99\nreport: none\nskills: { docx: { markdown: a.md } }';
  expect((await sandbox.runWithConfig(text, 'run-eval skills/pdf --max-cost-usd 2')).exitCode).toBe(0);
  expect(existsSync(join(sandbox.cwd, 'a.md'))).toBe(false);
});

test('a section must name a skill of the project', async () => {
  const skillFile = createCommentedSkillFile('write letters');
  const { runWithConfig } = await setUpProject({ 'app/.claude/skills/docx/SKILL.md': skillFile });
  const getPlan = (name: string) =>
    runWithConfig(`skills:\n  ${name}:\n    max-cost-usd: 1`, 'run-eval skills/pdf --dry-run');
  expect((await getPlan('pdf')).result.max_cost_usd).toBe(1);
  expect((await getPlan('docx')).result.max_cost_usd).toBe(10);
  for (const name of ['pfd', 'PDF', 'office:pdf', 'skills/pdf'])
    expect(await getPlan(name)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(
        `line 2: no skill in this project is named "${name}". The nearest name is "pdf".`,
      ),
    });
});

test('with several skills under test, sections apply if they agree, and are an error otherwise', async () => {
  const { runWithConfig } = await setUpProject({
    'skills/docx/SKILL.md': createCommentedSkillFile('write letters'),
    'skills/docx/triggers.json': [{ query: 'write one', should_trigger: true }],
  });
  const getPlan = (sections: string, flags = '') =>
    runWithConfig(`skills: { ${sections} }`, `run-eval skills --dry-run${flags}`);
  expect((await getPlan('pdf: { max-cost-usd: 1 }, docx: { max-cost-usd: 1 }')).result.max_cost_usd).toBe(1);
  expect((await getPlan('pdf: { max-cost-usd: 1 }', ' --max-cost-usd 2')).result.max_cost_usd).toBe(2);
  expect(await getPlan('pdf: { max-cost-usd: 1 }')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(
      'max-cost-usd differs between pdf and docx, which are both under test. Pass --max-cost-usd, move the key to the top level, or pass the path of one skill.',
    ),
  });
  expect((await getPlan('pdf: { skill-path: skills/docx }')).stderr).toContain('skill-path selects the section');
});

test('two config files in one directory are an error', async () => {
  const { runWithConfig } = await setUpProject({ 'skill-trigger.config.yml': 'max-cost-usd: 1' });
  expect((await runWithConfig('', 'run-eval skills/pdf')).stderr).toContain('only one config file is read');
});
