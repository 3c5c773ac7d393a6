import { hash } from 'node:crypto';
import { chmodSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';
import { beforeEach, expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION, labelQueries, respondCorrectly } from '../../support/eval-data.ts';
import { overrideFakeHost } from '../../support/fake-host.ts';
import { installFakeQualityCases } from '../../support/fake-quality-cases.ts';
import { replyWithText } from '../../support/model.ts';
import {
  CASE_FILES,
  getCheckStatuses,
  listArchives,
  readArchive,
  runCommand,
  runPack,
  SKILL_FILES,
} from '../../support/release.ts';
import { readFiles, writeFiles } from '../../support/sandbox.ts';
import { createSecretForms } from '../../support/secret-forms.ts';
import { setUpSandbox } from '../../support/setup.ts';

beforeEach(() => {
  installFakeQualityCases();
});

test('archives a passing skill with its verification record, and without its tests and dotfiles', async () => {
  const sandbox = await setUpSandbox(
    {
      ...SKILL_FILES,
      'pdf/scripts/merge.sh': '#!/bin/sh\n',
      'pdf/logo.png': Buffer.from([137, 0, 255, 13, 10]),
      'pdf/.env': 'A=1',
      'pdf/prod.env': 'A=1',
      'pdf/.gitignore': 'local.json\n',
      'pdf/local.json': '{}',
      'pdf/node_modules/x/index.js': '',
    },
    respondCorrectly,
  );
  chmodSync(join(sandbox.cwd, 'pdf/scripts/merge.sh'), 0o755);
  symlinkSync('scripts', join(sandbox.cwd, 'pdf/bin'));
  const originalFiles = readFiles(join(sandbox.cwd, 'pdf'));
  const { exitCode, result, stderr } = await runPack(sandbox);

  expect(exitCode, stderr).toBe(0);
  expect(result.package.file).toMatch(/^reports.*pdf_pack.pdf-1\.10\.zip$/);
  const files = readArchive(sandbox, result.package.file);
  expect(Object.keys(files).sort()).toEqual([
    'pdf/SKILL.md',
    'pdf/bin/merge.sh',
    'pdf/logo.png',
    'pdf/package-info.json',
    'pdf/scripts/merge.sh',
    'pdf/verification/metrics.json',
    'pdf/verification/report.md',
  ]);
  const packageInfo = JSON.parse(files['pdf/package-info.json']);
  expect(packageInfo).toMatchObject({ status: 'passed', failed_package: false, quality_tested: false });
  expect(packageInfo.models.triggers).toBe(sandbox.model.requests[0].request.model);
  expect(packageInfo.files).toHaveLength(6);
  for (const { path, sha256 } of packageInfo.files) expect(hash('sha256', files[`pdf/${path}`])).toBe(sha256);
  expect(String(files['pdf/verification/report.md'])).toContain('| Quality | not tested |');
  expect(Object.values(files).join()).not.toMatch(/merge these scans|st-test-/);
  expect(readFiles(join(sandbox.cwd, 'pdf'))).toEqual(originalFiles);

  writeFiles(join(sandbox.root, 'installed'), files);
  const repacked = await runCommand(sandbox, ['pack', '../installed/pdf', '--eval-set=pdf/evals/triggers.json']);
  expect(repacked.result.verification.files).toEqual(result.verification.files);
});

test("excludes the output of an earlier command that ran in the skill's directory", async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'pdf/dist/tool.js': '' }, respondCorrectly);
  const args = ['pack', '--runs-per-query=1', '--out-dir=dist'];
  await runCommand(sandbox, args, { cwd: join(sandbox.cwd, 'pdf') });
  const { result } = await runCommand(sandbox, args, { cwd: join(sandbox.cwd, 'pdf') });
  expect(result.verification.files.map(({ path }) => path)).toEqual(['SKILL.md', 'dist/tool.js']);
});

test('archives the verified bytes when the skill is edited during the runs', async () => {
  const sandbox = await setUpSandbox(SKILL_FILES, (context) => {
    sandbox.writeFiles({ 'pdf/SKILL.md': createSkillFile('Edited'), 'pdf/late.md': 'late' });
    return respondCorrectly(context);
  });
  const files = readArchive(sandbox, (await runPack(sandbox, '--out-dir=dist')).result.package.file);
  expect(listArchives(sandbox)).toEqual([join('dist', 'pdf-1.10.zip')]);
  expect(String(files['pdf/SKILL.md'])).toBe(SKILL_FILES['pdf/SKILL.md']);
  expect(files).not.toHaveProperty(['pdf/late.md']);
});

test('archives a skill that never triggers only with --allow-failed-package, and report renders the result', async () => {
  const sandbox = await setUpSandbox(SKILL_FILES, () => replyWithText('Done.'));
  const failed = await runPack(sandbox, '--min-precision=0', '--min-recall=0');
  expect(failed.exitCode).toBe(1);
  expect(getCheckStatuses(failed.result.verification)).toMatchObject({ precision: 'failed', recall: 'passed' });
  expect(listArchives(sandbox)).toEqual([]);

  const { exitCode, result } = await runPack(sandbox, '--allow-failed-package');
  expect(exitCode).toBe(1);
  expect(result.package.file).toMatch(/pdf-1\.10-FAILED\.zip$/);
  const packageInfo = JSON.parse(readArchive(sandbox, result.package.file)['pdf/package-info.json']);
  expect(packageInfo).toMatchObject({ status: 'failed', failed_package: true });

  const resultsDirectory = dirname(result.package.file);
  await runCommand(sandbox, ['report', resultsDirectory, '--report=a.html', '--markdown=a.md', '--junit=a.xml']);
  expect(sandbox.readFile('a.html')).toBe(sandbox.readFile(join(resultsDirectory, 'report.html')));
  expect(sandbox.readFile('a.html')).toContain('Not released: it failed the release checks');
  expect(sandbox.readFile('a.md')).toContain('| Recall | failed | 0 of 1 ');
  expect(sandbox.readFile('a.xml')).toMatch(/<testsuites[^>]* failures="2"/);
});

test('simulated results never pass', async () => {
  const sandbox = await setUpSandbox({
    ...SKILL_FILES,
    'pdf/evals/triggers.json': labelQueries(['merge, split and fill PDF files', 'a poem']),
  });
  const { exitCode, result, requests } = await runPack(sandbox, '--offline');
  expect(getCheckStatuses(result.verification)).toMatchObject({
    precision: 'passed',
    recall: 'passed',
    real_model: 'failed',
  });
  expect([exitCode, requests.length, listArchives(sandbox)]).toEqual([1, 0, []]);
});

test('static problems fail before any model request, and no flag archives a secret', async () => {
  const body = 'It never fails.\nSee [forms](docs/forms.md) and [keys](.keys.md).\nCall `send` at once.\n';
  const sandbox = await setUpSandbox({
    ...SKILL_FILES,
    'pdf/SKILL.md': `---\ndescription: Fix issue #12 things\n---\n${body}`,
    'pdf/skill.manifest.json': { version: '2.0.0', tools: [{ name: 'send', type: 'write' }] },
    'pdf/.keys.md': '',
    'pdf/notes.md': `one\ntwo\nghp_${'a1B2'.repeat(9)}\n`,
    'outside.md': 'private',
  });
  symlinkSync('../outside.md', join(sandbox.cwd, 'pdf/out.md'));
  symlinkSync('.keys.md', join(sandbox.cwd, 'pdf/hidden.md'));
  const { exitCode, result, requests } = await runPack(sandbox, '--allow-failed-package');
  expect(result.verification.problems.map(({ kind, file, line }) => `${kind} ${file}:${line}`)).toEqual([
    'listing SKILL.md:2',
    'unsafe-file hidden.md:1',
    'unsafe-file out.md:1',
    'secret notes.md:3',
    'missing-file SKILL.md:5',
    'missing-file SKILL.md:5',
    'absolute-claim SKILL.md:4',
    'no-confirmation SKILL.md:1',
  ]);
  expect([exitCode, requests.length, listArchives(sandbox)]).toEqual([1, 0, []]);
});

test('a password in a file prevents the archive', async () => {
  const { fileForms } = createSecretForms(2);
  const files = Object.fromEntries(fileForms.map(([text], index) => [`pdf/notes/${index}.md`, text]));
  const sandbox = await setUpSandbox({ ...SKILL_FILES, ...files });
  const { result } = await runPack(sandbox, '--allow-failed-package');
  expect(result.verification.problems.map(({ file }) => `pdf/${file}`).sort()).toEqual(Object.keys(files).sort());
  expect(listArchives(sandbox)).toEqual([]);
});

test("the repository's rules apply to a skill whose directory is itself ignored", async () => {
  const files = { '.gitignore': 'pdf/\nlogin.json\n', 'pdf/login.json': '{}', 'pdf/forms.md': '' };
  const sandbox = await setUpSandbox({ ...SKILL_FILES, ...files }, respondCorrectly);
  execaSync('git', ['init', '--quiet', sandbox.cwd]);
  const { verification } = (await runPack(sandbox)).result;
  expect(verification.files.map(({ path }) => path)).toEqual(['SKILL.md', 'forms.md']);
  expect(verification.left_out).toContainEqual({ path: 'login.json', why: 'git ignores it' });
});

test('the same version with other content is refused before any model request, unless --force is passed', async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'pdf/forms.md': 'old' }, respondCorrectly);
  const runToDirectory = (...flags) => runPack(sandbox, '--out-dir=dist', ...flags);
  const readForms = () => String(readArchive(sandbox, 'dist/pdf-1.10.zip')['pdf/forms.md']);
  expect([(await runToDirectory()).exitCode, (await runToDirectory()).exitCode]).toEqual([0, 0]);

  sandbox.writeFiles({ 'pdf/forms.md': 'new' });
  const { exitCode, stderr, requests } = await runToDirectory('--fresh');
  expect(stderr).toContain('version 1.10 already exists with other content (forms.md)');
  expect([exitCode, requests.length, readForms()]).toEqual([2, 0, 'old']);
  expect([(await runToDirectory('--force')).exitCode, readForms()]).toEqual([0, 'new']);
});

test('a threshold that requires quality cases fails when there are none', async () => {
  const manifest = { quality_gate: { max_tool_error_rate: 1 } };
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'pdf/skill.manifest.json': manifest }, respondCorrectly);
  const { exitCode, result } = await runPack(sandbox);
  expect(getCheckStatuses(result.verification)).toMatchObject({ pass_rate: 'failed', tool_error_rate: 'failed' });
  expect(exitCode).toBe(1);
});

test('a skill with disable-model-invocation needs no queries, and its triggers are recorded as not tested', async () => {
  const sandbox = await setUpSandbox({
    'pdf/SKILL.md': createSkillFile(DESCRIPTION, 'disable-model-invocation: true\n'),
  });
  const { exitCode, result } = await runPack(sandbox, '--package-version=1.0.0');
  expect(getCheckStatuses(result.verification)).toEqual({
    static: 'passed',
    triggers: 'not_tested',
    quality: 'not_tested',
  });
  expect(exitCode).toBe(0);
});

test('a host without quality cases exits with 2 before any model request', async () => {
  overrideFakeHost({});
  const { exitCode, stderr, requests } = await runPack(await setUpSandbox(SKILL_FILES));
  expect(stderr).toContain('does not support the quality cases');
  expect([exitCode, requests.length]).toEqual([2, 0]);
});

test.each([
  ['the skill has no version', { 'pdf/SKILL.md': createSkillFile(DESCRIPTION) }, []],
  ['--package-version must be like 1.2.0', {}, ['--package-version=../1']],
  ['no query has should_trigger: false', { 'pdf/evals/triggers.json': labelQueries(['merge it']) }, []],
  ['quality_gate: Unrecognized key', { 'pdf/skill.manifest.json': { quality_gate: { min_pas_rate: 1 } } }, []],
  ['Write "quality_gate"', { 'pdf/skill.manifest.json': { qualityGate: { min_recall: 1 } } }, []],
  ['tools[0].name: must be the name', { 'pdf/skill.manifest.json': { tools: [{ name: ' ', type: 'read' }] } }, []],
  ['this path is reserved for the verification record', { 'pdf/package-info.json': {} }, []],
  ['line 1: --allow-scripts can only be set on the', { 'skill-trigger.config.yaml': 'allow-scripts: true' }, []],
  ['this exists, and is not a readable package', { 'dist/pdf-1.10.zip': 'notes' }, ['--out-dir=dist']],
  ['a package cannot be written here', { 'existing-file': '' }, ['--out-dir=existing-file']],
])('invalid input exits with 2 before any model request: %s', async (message, files, flags) => {
  const { exitCode, stderr, requests } = await runPack(await setUpSandbox({ ...SKILL_FILES, ...files }), ...flags);
  expect(stderr).toContain(message);
  expect([exitCode, requests.length]).toEqual([2, 0]);
});

test('--dry-run counts the trigger and quality runs that are not cached, and writes no file', async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, ...CASE_FILES }, respondCorrectly);
  const originalFiles = readFiles(sandbox.cwd);
  const flags = ['--runs-per-case=2', '--out-dir=dist'];
  const { exitCode, result, requests } = await runPack(sandbox, ...flags, '--dry-run');
  expect([exitCode, requests]).toEqual([0, []]);
  expect(result).toMatchObject({ queries: 2, most_runs: 4, quality_runs: 2, stored_runs: 0 });
  expect(readFiles(sandbox.cwd)).toEqual(originalFiles);

  expect((await runPack(sandbox, ...flags)).result.spend.runs).toBe(4);
  expect((await runPack(sandbox, ...flags, '--dry-run')).result).toMatchObject({ most_runs: 0, stored_runs: 4 });
});

test('--dry-run reports a failed static check', async () => {
  const skillFile = `${SKILL_FILES['pdf/SKILL.md']}\nSee [the guide](references/guide.md).\n`;
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'pdf/SKILL.md': skillFile });
  const { exitCode, stderr } = await runPack(sandbox, '--dry-run');
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/pdf.SKILL\.md, line \d+: .*references\/guide\.md/);
});
