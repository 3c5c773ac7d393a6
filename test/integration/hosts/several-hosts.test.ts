import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { explainEntry } from '../../../src/hosts/codex/entries.ts';
import { readTrends, renderHtml, renderJunit, renderMarkdown } from '../../../src/index.ts';
import { createSkillFile, respondCorrectly } from '../../support/eval-data.ts';
import { setUpEvalSandbox, unwrapLines } from '../../support/eval-sandbox.ts';
import { overrideFakeHost } from '../../support/fake-host.ts';
import { replyWithText } from '../../support/model.ts';
import { createMissingHost, DESCRIPTIONS_OPTION, NAME_ONLY_HOST, setHostModel } from './host-fixtures.ts';

const QUERIES = ['merge one', 'merge two', 'no one', 'no two'];
const INPUT = ['--skill-path=skills/pdf', '--eval-set=queries.json', '--runs-per-query=1'];
const BOTH_HOSTS = ['--host=claude-code', '--host=codex'];
const failOnGpt = (context) => (context.request.model === 'gpt' ? replyWithText('Done.') : respondCorrectly(context));

async function setUpHosts(hosts, script, files) {
  overrideFakeHost({ hosts });
  const sandbox = await setUpEvalSandbox(QUERIES, script, files);
  async function run(command, ...args) {
    const { exitCode, stdout, stderr } = await sandbox.runCli([command, ...INPUT, ...args]);
    return { exitCode, result: stdout && JSON.parse(stdout), stderr: unwrapLines(stderr) };
  }
  const readRecords = () => JSON.parse(readFileSync(join(sandbox.cwd, 'queries.baseline.json'), 'utf8')).models;
  return { ...sandbox, run, readRecords };
}

test('a repeated --host gives one result with the hosts side by side in every report', async () => {
  const { run, cwd } = await setUpHosts({ codex: setHostModel('gpt') }, failOnGpt);
  const { exitCode, result, stderr } = await run('run-eval', ...BOTH_HOSTS);
  expect(exitCode).toBe(1);
  expect(result.models.map(({ stamp, summary, spend }) => [stamp.host, summary.passed, spend.cost_unreported])).toEqual(
    [
      ['claude-code', 4, undefined],
      ['codex', 2, true],
    ],
  );
  expect(stderr).toContain('Claude Code Codex Expected Query pass 1/1 FAIL 0/1 should trigger merge one');
  expect(stderr).toMatch(/run-loop .*--host=codex --model=gpt/);
  expect(renderMarkdown(result)).toContain('| Query | Claude Code | Codex |');
  expect(renderJunit(result)).toContain('Codex gpt');
  expect(renderHtml(result)).toContain('1 of 2 hosts passed every query');
  const { series } = await readTrends({ results: join(cwd, 'reports') });
  expect(series.map(({ host }) => host)).toEqual([undefined, 'codex']);
});

test('a skill that one host drops fails there and is measured on the other, unless both drop it', async () => {
  const emptyHost = { preflight: () => ({ listing: [] }) };
  const { run, model } = await setUpHosts({ codex: emptyHost, gemini: emptyHost });
  expect((await run('run-eval', '--host=codex', '--host=gemini')).exitCode).toBe(2);
  expect(model.requests).toEqual([]);
  const { exitCode, result } = await run('run-eval', ...BOTH_HOSTS);
  expect([exitCode, result.models.map(({ summary }) => summary.passed)]).toEqual([1, [4, 2]]);
  expect(result.models[1].results[0]).toMatchObject({
    runs: 0,
    reason: expect.stringContaining('Codex does not list'),
  });
});

test('the hosts share one run limit', async () => {
  const { run, model } = await setUpHosts({});
  expect((await run('run-eval', ...BOTH_HOSTS, '--max-runs=5')).exitCode).toBe(2);
  expect(model.requests).toHaveLength(5);
});

test('the command after a pass records a baseline for every host, each with its model', async () => {
  const { run } = await setUpHosts({});
  const { result } = await run('run-eval', ...BOTH_HOSTS, '--model=codex=gpt', '--summary');
  expect(result.next_command).toMatch(
    /check --host=claude-code --model=claude-code=\S+ --host=codex --model=codex=gpt /,
  );
});

test('the result says that the cost is not reported, and that the model could not read the workspace', async () => {
  const capabilities = { ...claudeCodeAdapter.capabilities, workspaceReads: false };
  const { run } = await setUpHosts({ gemini: { capabilities } });
  const { result, stderr } = await run('run-eval', '--host=gemini', '--offline');
  expect(result.stamp).toMatchObject({ host: 'gemini', workspace_reads: false });
  expect(stderr).toContain('cannot read the workspace');
  expect(stderr).toMatch(/not reported/);
  expect(stderr).not.toMatch(/\$0\.00|Claude/);
});

test.each([
  [['--host=cursor'], '"cursor" is not a host'],
  [[...BOTH_HOSTS, '--full-run', '--effort=low'], '--full-run, --effort cannot be used with Codex'],
  [[...BOTH_HOSTS, '--model=gpt'], 'name its host, as in claude-code=gpt'],
  [[...BOTH_HOSTS, '--model=gemini=pro'], 'Add --host gemini'],
  [[...BOTH_HOSTS, '--host-path=bin/codex'], 'several hosts are selected'],
  [['--host=codex', '--host-option=sandbox=off'], 'Use omit_descriptions=true|false'],
  [[`--host-option=${DESCRIPTIONS_OPTION}`], 'is not an option of Claude Code'],
  [[...BOTH_HOSTS, '--eval-set=files.json'], 'a row with files cannot be measured on Codex'],
  [['--host=claude-code', '--host=gemini'], 'npm install -g gemini'],
])('%j is refused before any run', async (args, message) => {
  const files = { 'files.json': [{ query: 'merge file', should_trigger: true, files: { 'a.txt': 'text' } }] };
  const hosts = { codex: { ...NAME_ONLY_HOST, capabilities: {} }, gemini: createMissingHost('gemini') };
  const { run, model } = await setUpHosts(hosts, undefined, files);
  const { exitCode, stderr } = await run('run-eval', ...args);
  expect([exitCode, model.requests.length]).toEqual([2, 0]);
  expect(stderr).toContain(message);
});

test.each(['host-path: ./codex', `host-option: ${DESCRIPTIONS_OPTION}`])(
  'a found config file cannot set %s',
  async (line) => {
    const { run } = await setUpHosts({ codex: NAME_ONLY_HOST }, undefined, { 'skill-trigger.config.yaml': line });
    expect((await run('run-eval', '--host=codex')).stderr).toContain('can only be set on the command line');
  },
);

test('each host gets its own executable, and a path in a config file is relative to that file', async () => {
  const executables = [];
  const recorder = { wrapConnect: (connect) => (context) => executables.push(context.executable) && connect(context) };
  const files = { 'ci/config.yaml': 'host-path: codex=bin/codex' };
  const { run, cwd } = await setUpHosts({ 'claude-code': recorder, codex: recorder }, undefined, files);
  await run('run-eval', ...BOTH_HOSTS, '--claude-path=my-claude', '--config=ci/config.yaml', '--dry-run');
  expect(executables).toEqual(['my-claude', join(cwd, 'ci/bin/codex')]);
});

test('run-loop refuses a listing without descriptions', async () => {
  const { run, model } = await setUpHosts({ codex: NAME_ONLY_HOST });
  const { exitCode, stderr } = await run('run-loop', '--host=codex');
  expect([exitCode, model.requests.length]).toEqual([2, 0]);
  expect(stderr).toContain(`Pass --host-option ${DESCRIPTIONS_OPTION}`);
});

test.each([
  ['Claude Code', {}, 'claude-opus-fake'],
  ['Codex', { 'claude-code': createMissingHost('claude-code') }, 'gpt'],
])('the rewriter of a loop on Codex uses %s', async (name, hosts, expectedModel) => {
  const { run, model } = await setUpHosts(hosts, () => replyWithText('Done.'));
  const { stderr } = await run('run-loop', '--host=codex', '--model=gpt', '--max-runs=5');
  expect(stderr).toContain(`The rewriter uses ${name}.`);
  const rewrite = model.requests.find((request) => JSON.stringify(request).includes('StructuredOutput'));
  expect(rewrite.request.model).toBe(expectedModel);
});

test('compare takes a host as a variant, without the model of the current host', async () => {
  const { run } = await setUpHosts({});
  const { result } = await run('compare', '--model=haiku', '--variant=host=codex');
  expect(result.variants.map(({ stamp }) => [stamp.host, stamp.requested_model])).toEqual([
    ['claude-code', 'claude-haiku-fake'],
    ['codex', 'claude-opus-fake'],
  ]);
});

test('a baseline holds each host apart, and check measures all of them by default', async () => {
  const script = (context) => (context.listing.includes('Broken') ? failOnGpt : respondCorrectly)(context);
  const { run, readRecords, writeFiles } = await setUpHosts({ codex: setHostModel('gpt') }, script);
  await run('check', '--update');
  const [claudeRecord] = readRecords();
  expect((await run('check', '--host=codex')).stderr).toContain('there is no baseline for Codex yet');
  await run('check', '--update', '--host=codex');
  await run('check', '--update');
  expect(readRecords()).toEqual([
    claudeRecord,
    expect.objectContaining({ stamp: expect.objectContaining({ host: 'codex' }) }),
  ]);
  expect((await run('check', '--frozen')).result).toMatchObject({ status: 'passed', models: { length: 2 } });

  writeFiles({ 'skills/pdf/SKILL.md': createSkillFile('Broken') });
  const { result, stderr } = await run('check', '--changed');
  expect(result.problems).toEqual([expect.stringMatching(/^Codex gpt: 2 queries regressed/)]);
  expect(stderr).toContain('run-loop skills/pdf --write --host=codex');
  expect((await run('check', '--host=claude-code')).exitCode).toBe(0);
});

test('check requires the host options of the baseline', async () => {
  const { run } = await setUpHosts({ codex: NAME_ONLY_HOST });
  await run('check', '--update', '--host=codex', `--host-option=${DESCRIPTIONS_OPTION}`);
  expect((await run('check')).stderr).toContain(`Codex was measured with --host-option ${DESCRIPTIONS_OPTION}`);
  expect((await run('check', `--host-option=${DESCRIPTIONS_OPTION}`)).exitCode).toBe(0);
});

test('check fails without a run when a host no longer lists a skill whose routing keys are unchanged', async () => {
  const { run, model } = await setUpHosts({});
  await run('check', '--update', '--host=codex');
  overrideFakeHost({ hosts: { codex: { preflight: () => ({ listing: [] }) } } });
  const { exitCode, result } = await run('check');
  expect([exitCode, model.requests.length]).toEqual([1, QUERIES.length]);
  expect(result.problems).toEqual(['skills/pdf/SKILL.md: Codex does not list the skill. Check its front matter.']);
});

test('--frozen fails on new front matter that only one host rejects, and not on what was measured', async () => {
  // The rules predict a drop for this description, which Codex accepts.
  const source = '---\ndescription: Use when: merging\n---\n';
  const { run, writeFiles } = await setUpHosts({ codex: { explainEntry } }, undefined, {
    'skills/pdf/SKILL.md': source,
  });
  await run('check', '--update', ...BOTH_HOSTS);
  expect((await run('check', '--frozen')).result.problems).toEqual([]);
  writeFiles({ 'skills/pdf/SKILL.md': `\ufeff${source}` });
  const { exitCode, result } = await run('check', '--frozen');
  expect([exitCode, result.problems]).toEqual([1, [expect.stringMatching(/SKILL.md: Codex drops .* byte order mark/)]]);
});
