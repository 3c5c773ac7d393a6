import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { variantComparisonSchema } from '../../../src/formats/variant-comparison.ts';
import { compareModels, compareVariants, planVariantComparison, renderMarkdown } from '../../../src/index.ts';
import { createPositiveQueries, createSkillFile, labelQueries } from '../../support/eval-data.ts';
import { unwrapLines } from '../../support/eval-sandbox.ts';
import { callSkill, getListedText, getWorkspaceDirectory, replyWithText } from '../../support/model.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

const SKILL = '.claude/skills/pdf';
const CONFIG_FILE = 'skill-trigger.config.yaml';
const NEGATIVES = Array.from({ length: 6 }, (_, index) => `cook meal ${index}`);
const FILES = {
  [`${SKILL}/SKILL.md`]: createSkillFile('Documents'),
  [`${SKILL}/triggers.json`]: labelQueries([...createPositiveQueries(6), ...NEGATIVES]),
  'routing.md': 'Use pdf for scans.',
};

function routeByDescription(context) {
  const description = getListedText(context, 'pdf');
  const isMatch = description === 'Always' || (description === 'Merge' && context.query.startsWith('merge'));
  return isMatch ? callSkill('pdf') : replyWithText('Done.');
}

async function setUpComparison(files = {}, script = routeByDescription) {
  const sandbox = await setUpSandbox({ ...FILES, ...files }, script);
  async function runCompare(...args) {
    const { exitCode, stdout, stderr } = await sandbox.runCli(['compare', SKILL, '--runs-per-query=1', ...args]);
    return { exitCode, result: stdout && JSON.parse(stdout), stderr: unwrapLines(stderr) };
  }
  const runGit = (...args) =>
    sandbox.runProgram('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { reject: true });
  async function commitAll() {
    for (const args of [['init'], ['add', '--all', '--force'], ['commit', '--message=Add skills']])
      await runGit(...args);
  }
  return { ...sandbox, runCompare, runGit, commitAll };
}

test('a better description is found, one that always triggers is not, and report renders the result again', async () => {
  const sandbox = await setUpComparison();
  const args = ['--variant=description=Merge', '--variant=description=Always', '--report=a.html', '--markdown=a.md'];
  const { exitCode, result, stderr } = await sandbox.runCompare(...args, '--fail-on-worse');
  const { variants } = variantComparisonSchema.parse(result);
  expect(variants.map(({ name, verdict }) => [name, verdict])).toEqual([
    ['current', undefined],
    ['description 1', 'better'],
    ['description 2', 'inconclusive'],
  ]);
  expect([exitCode, variants[1].difference.estimate, result.spend.runs]).toEqual([0, 0.5, 36]);
  expect(stderr).toContain('gained should trigger: 0/1 to 1/1 merge scan 1');
  expect(stderr).toContain('lost should not trigger: 0/1 to 1/1 cook meal 0');
  for (const text of [stderr, sandbox.readFile('a.html'), sandbox.readFile('a.md')])
    expect(text).toContain('6 queries gained, 0 lost');

  await sandbox.runCli(['report', 'reports', '--report=b.html']);
  expect(sandbox.readFile('b.html')).toBe(sandbox.readFile('a.html'));
});

test('a worse variant exits 1 only with --fail-on-worse', async () => {
  const { runCompare } = await setUpComparison({ [`${SKILL}/SKILL.md`]: createSkillFile('Merge') });
  expect(await runCompare('--variant=description=Other')).toMatchObject({ exitCode: 0 });
  expect(await runCompare('--variant=description=Other', '--fail-on-worse')).toMatchObject({
    exitCode: 1,
    result: { variants: [{}, { verdict: 'worse' }], spend: { runs: 0 } },
  });
});

test('a limit leaves the variants equally measured, on positives and negatives, and the same command resumes', async () => {
  const { runCompare } = await setUpComparison();
  const { exitCode, result } = await runCompare('--variant=description=Merge', '--max-runs=11', '--num-workers=1');
  const [current, variant] = result.variants.map(({ results }) =>
    results.filter(({ runs }) => runs > 0).map(({ query }) => query),
  );
  expect([exitCode, current]).toEqual([2, variant]);
  expect(current).toEqual(['merge scan 1', 'merge scan 2', 'merge scan 3', 'cook meal 0', 'cook meal 1']);
  expect(await runCompare('--variant=description=Merge')).toMatchObject({
    exitCode: 0,
    result: { spend: { runs: 13 } },
  });
});

test.each([
  ['descripton=A', 'The nearest name is "description"'],
  ['description', 'has no value'],
  ['hooks=yes', 'must be true or false'],
  ['instructions=missing.md', 'Variant "instructions": missing.md'],
  ['instructions=CLAUDE.md', 'already part of the current state'],
  ['with=missing', 'no such file'],
  ['ref=missing', '"missing" is not a branch, tag or commit'],
  ['ref=--all', '"--all" is not a branch, tag or commit'],
  ['ref=HEAD', 'the same request as with the current state'],
  ['description=Documents', 'the same request as with the current state'],
  ['hooks', 'the same request as with the current state'],
  ['description=Merge', 'the same request as with variant "description 1"'],
])('--variant %s is refused before any request', async (variant, message) => {
  const sandbox = await setUpComparison({ 'CLAUDE.md': 'Be brief.' });
  await sandbox.commitAll();
  const { exitCode, stderr } = await sandbox.runCompare('--variant=description=Merge', `--variant=${variant}`);
  expect(stderr).toContain(message);
  expect([exitCode, sandbox.model.requests]).toEqual([2, []]);
});

test('a ref has its own skills and instruction files, without the files that the fixture withholds', async () => {
  const sandbox = await setUpComparison(
    {
      [`${SKILL}/SKILL.md`]: createSkillFile('Merge'),
      '.claude/skills/old/SKILL.md': createSkillFile('Deleted since'),
      'AGENTS.md': 'Old rules @notes.md @.env @private.md @denied.md @labels.json',
      'notes.md': 'Old notes',
      '.env': 'TOKEN=1',
      'private.md': 'Ignored since',
      'denied.md': 'Denied since',
      'labels.json': labelQueries(['merge a', 'cook b']),
    },
    (context) => {
      const files = readFiles(getWorkspaceDirectory(context));
      filesByDescription[getListedText(context, 'pdf')] = Object.fromEntries(
        Object.entries(files).filter(([path]) => !/^\.(git|claude)/.test(path)),
      );
      return routeByDescription(context);
    },
  );
  const filesByDescription = {};
  symlinkSync('AGENTS.md', join(sandbox.cwd, 'CLAUDE.md'));
  await sandbox.commitAll();
  for (const path of ['.claude/skills/old', 'notes.md', '.env', 'private.md', 'denied.md', 'labels.json'])
    rmSync(join(sandbox.cwd, path), { recursive: true });
  sandbox.writeFiles({
    [`${SKILL}/SKILL.md`]: createSkillFile('Documents'),
    [`${SKILL}/triggers.json`]: labelQueries(['merge a', 'cook b']),
    '.claude/skills/new/SKILL.md': createSkillFile('Added since'),
    '.claude/settings.json': { permissions: { deny: ['Read(denied.md)'] } },
    '.gitignore': 'private.md\nreports\n',
    'AGENTS.md': 'New rules',
    'docs/CLAUDE.md': 'Added since',
  });
  const { stdout: status } = await sandbox.runGit('status', '--short');

  const { result } = await sandbox.runCompare('--variant=ref=HEAD');
  expect(result.variants.map(({ stamp }) => stamp.competitors)).toEqual([['new'], ['old']]);
  expect(filesByDescription.Documents).toMatchObject({ 'CLAUDE.md': 'New rules', 'docs/CLAUDE.md': 'Added since' });
  expect(filesByDescription.Merge).toEqual({
    'AGENTS.md': expect.stringContaining('Old rules'),
    'CLAUDE.md': expect.stringContaining('Old rules'),
    'notes.md': 'Old notes',
    'routing.md': FILES['routing.md'],
  });
  expect((await sandbox.runGit('status', '--short')).stdout).toBe(status);
});

test('the config file names variants that change several options, and --variant selects among them', async () => {
  const config = 'variants:\n  both: { description: Merge, hook-text: routing.md }\n  mine: { installed: true }\n';
  const { runCompare } = await setUpComparison({ [CONFIG_FILE]: config });
  const { result } = await runCompare('--variant=both');
  expect(result.variants[1]).toMatchObject({ name: 'both', changes: { hook_text: 'routing.md' }, verdict: 'better' });
});

test.each([
  ['hooks: true', 'can only be set'],
  ['installed: true', 'can only be set'],
  ['instructions: ../outside.md', 'outside the directory of this file'],
  ['with: ../skills', 'outside the directory of this file'],
  ['hook-text: .env', 'is hidden, or git ignores it'],
  ['offline: true', '"offline" is not a variant key'],
])('a config file that was only found cannot have a variant with "%s"', async (line, message) => {
  const sandbox = await setUpComparison({ [CONFIG_FILE]: `variants:\n  a:\n    ${line}\n`, '.env': 'TOKEN=1' });
  const { exitCode, stderr } = await sandbox.runCompare();
  expect(stderr).toMatch(new RegExp(`^${CONFIG_FILE}, line 3: .*${message}`));
  expect([exitCode, sandbox.model.requests]).toEqual([2, []]);
});

test('the API plans named variants, and rejects an unknown key', async () => {
  const sandbox = await setUpComparison();
  const variants = { short: { description: 'Merge' }, rule: { instructions: 'routing.md' }, low: { effort: 'low' } };
  const plan = await sandbox.runInProcess(() => planVariantComparison({ skillPath: SKILL, variants }));
  expect(plan).toMatchObject({ variants: ['current', 'short', 'rule', 'low'], most_runs: 4 * 12 * 3 });
  await expect(
    sandbox.runInProcess(() => compareVariants({ skillPath: SKILL, variants: { a: { modle: 'opus' } } })),
  ).rejects.toThrow('Variant "a": "modle" is not a variant key');
  expect(sandbox.model.requests).toEqual([]);
});

test('models side by side get the same test', async () => {
  const sandbox = await setUpComparison({}, ({ request, query }) =>
    request.model.includes('opus') && query.startsWith('merge') ? callSkill('pdf') : replyWithText('Done.'),
  );
  const options = { skillPath: SKILL, models: ['haiku', 'opus'], runsPerQuery: 1 };
  const result = await sandbox.runInProcess(() => compareModels(options));
  expect(result.tests).toMatchObject([{ verdict: 'better', difference: { estimate: 0.5 } }]);
  expect(renderMarkdown(result)).toContain('better: 6 queries gained, 0 lost');
});

test('hooks, the installed configuration, a history and a competitor apply only to their own variant', async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo hello' }] }] };
  const { runCompare } = await setUpComparison({
    [`${SKILL}/triggers.json`]: labelQueries(['merge a']),
    '.claude/settings.json': { hooks },
    '../home/.claude/skills/mine/SKILL.md': createSkillFile('Personal'),
    'rival/SKILL.md': createSkillFile('Rival'),
    'history.json': [
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: 'Hello.' },
    ],
  });
  const variants = ['hooks', 'installed', 'after=history.json', 'with=rival'];
  const { result } = await runCompare(...variants.map((variant) => `--variant=${variant}`));
  expect(
    result.variants.map(({ stamp }) => [stamp.hooks, stamp.installed, stamp.after?.messages, ...stamp.competitors]),
  ).toEqual([
    [undefined, undefined, undefined],
    [true, undefined, undefined],
    [undefined, true, undefined, 'mine'],
    [undefined, undefined, 2],
    [undefined, undefined, undefined, 'rival'],
  ]);
});
