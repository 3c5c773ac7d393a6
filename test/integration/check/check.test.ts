import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpBaseline } from '../../support/check-sandbox.ts';
import {
  COLLECTION_FILES,
  createCommentedSkillFile,
  ROUTING_ROWS,
  routeByFirstWord,
} from '../../support/collection.ts';
import { replyWithText } from '../../support/model.ts';

const ROWS = [
  { query: 'merge these', should_trigger: true },
  { query: 'cook dinner', should_trigger: false },
];
const SINGLE_SKILL_FILES = { 'pdf/SKILL.md': createCommentedSkillFile('merge scans'), 'pdf/triggers.json': ROWS };
const BASELINE = 'pdf/triggers.baseline.json';

test('with nothing changed and a warm cache there is no request, and an update changes no byte', async () => {
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES);
  const backdatedText = sandbox.readFile(BASELINE).replace(/"date": ".*"/, '"date": "2020-01-01"');
  sandbox.writeFiles({ [BASELINE]: backdatedText, 'pdf/triggers.json': ROWS.toReversed() });
  expect(await sandbox.runCheck()).toMatchObject({ exitCode: 0, kinds: [] });
  expect((await sandbox.runCheck(['--update'])).exitCode).toBe(0);
  expect(sandbox.readFile(BASELINE)).toBe(backdatedText);
  expect(sandbox.model.requests).toHaveLength(2);
  expect(backdatedText).not.toContain(sandbox.root);
});

test('a bad edit fails, and names the query in the terminal, JUnit, Markdown and on GitHub', async () => {
  const query = 'merge </x> & | `@all`\n::error::own ##[error]own';
  const sandbox = await setUpBaseline({ ...SINGLE_SKILL_FILES, 'pdf/triggers.json': [{ ...ROWS[0], query }, ROWS[1]] });
  sandbox.writeFiles({ 'pdf/SKILL.md': createCommentedSkillFile('vague') });
  const env = {
    GITHUB_ACTIONS: 'true',
    GITHUB_STEP_SUMMARY: join(sandbox.cwd, 'step.md'),
    GITHUB_WORKSPACE: sandbox.cwd,
  };
  const { exitCode, findings, stderr } = await sandbox.runCheck(['--junit', 'out/j.xml', '--markdown', 'out/m.md'], {
    env,
  });
  expect([exitCode, findings]).toMatchObject([1, [{ kind: 'regression', query, pairs: { old: Array(5).fill(true) } }]]);
  expect(stderr).toMatch(/^regression +merge/m);
  expect(stderr.match(/^\s*::.*?::/gm)).toEqual([
    '::error file=pdf/SKILL.md,line=3,title=Skill triggering::',
    '::error file=pdf/SKILL.md,line=3,title=regression::',
  ]);
  expect(stderr).not.toContain('##[');
  expect(sandbox.readFile('out/j.xml')).toMatch(
    /tests="3" failures="2".*merge &lt;\/x&gt; &amp; .*<failure message="regression/s,
  );
  expect(sandbox.readFile('out/m.md')).toContain(
    '| regression | `` merge </x> & \\| `@all` ::error::own ##[error]own `` |',
  );
  expect(sandbox.readFile('step.md')).toBe(sandbox.readFile('out/m.md'));

  const baseline = sandbox.readFile('pdf/triggers.baseline.json');
  const refused = await sandbox.runCheck(['--update', '--min-recall', '0.5']);
  expect([refused.exitCode, sandbox.readFile('pdf/triggers.baseline.json')]).toEqual([1, baseline]);
  expect(refused.stderr).toContain('was not written');
  const updated = await sandbox.runCheck(['--update']);
  expect([updated.exitCode, updated.findings[0].kind]).toEqual([0, 'worse']);
  expect((await sandbox.runCheck()).exitCode).toBe(0);
  expect((await sandbox.runCheck(['--min-recall', '0.5'])).result.problems).toEqual([
    'The recall of pdf is 0%, below --min-recall 0.5.',
  ]);
  sandbox.writeFiles(SINGLE_SKILL_FILES);
  sandbox.writeFiles({ 'pdf/triggers.json': [{ ...ROWS[0], query }, ROWS[1]] });
  expect((await sandbox.runCheck()).findings).toMatchObject([{ kind: 'improved' }]);
});

test('the same miss with the old description failing too is drift', async () => {
  let hasModelChanged = false;
  const rows = ['merge these', 'merge those', 'scans please'].map((query) => ({ query, should_trigger: true }));
  const sandbox = await setUpBaseline({ ...SINGLE_SKILL_FILES, 'pdf/triggers.json': rows }, (context) =>
    hasModelChanged && context.query === 'merge these' ? replyWithText('No.') : routeByFirstWord(context),
  );
  hasModelChanged = true;
  sandbox.writeFiles({ 'pdf/SKILL.md': createCommentedSkillFile('merge scans quickly') });
  expect(await sandbox.runCheck()).toMatchObject({
    exitCode: 0,
    kinds: ['drift: merge these'],
    stderr: expect.stringContaining('drifted'),
  });
  expect((await sandbox.runCheck(['--fail-on-drift'])).exitCode).toBe(1);
});

test('a chance failure is flaky, and the run that flagged it is not used to confirm it', async () => {
  let remainingMissCount = 0;
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES, (context) =>
    context.query === 'merge these' && remainingMissCount-- > 0 ? replyWithText('No.') : routeByFirstWord(context),
  );
  remainingMissCount = 1;
  sandbox.writeFiles({ 'pdf/SKILL.md': createCommentedSkillFile('merge papers') });
  const { exitCode, findings } = await sandbox.runCheck();
  expect([exitCode, findings]).toMatchObject([0, [{ kind: 'flaky', pairs: { new: Array(5).fill(true) } }]]);
});

test('new and removed queries are distinguished, and a new one that fails further runs fails the check', async () => {
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES);
  sandbox.writeFiles({
    'pdf/triggers.json': [
      ROWS[0],
      { query: 'scans please', should_trigger: true },
      { query: 'stamp it', should_trigger: true },
    ],
  });
  const { exitCode, kinds } = await sandbox.runCheck();
  expect([exitCode, kinds]).toEqual([1, ['new-failing: stamp it', 'new: scans please', 'removed: cook dinner']]);
  // Eight misses decide a verdict over 15 runs.
  expect(sandbox.model.requests.filter(({ query }) => query === 'stamp it')).toHaveLength(1 + 8);
});

test('errors and limits exit 2, and write no baseline', async () => {
  let isFailing = false;
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES, (context) =>
    isFailing && context.query === 'cook dinner' ? { status: 400 } : routeByFirstWord(context),
  );
  const before = sandbox.readFile(BASELINE);
  sandbox.writeFiles({ 'pdf/SKILL.md': createCommentedSkillFile('vague') });
  expect(await sandbox.runCheck(['--max-runs', '4'])).toMatchObject({
    exitCode: 2,
    kinds: ['unmeasured: merge these'],
  });
  isFailing = true;
  expect((await sandbox.runCheck(['--update', '--fresh'])).exitCode).toBe(2);
  expect(sandbox.readFile(BASELINE)).toBe(before);
});

test('a simulated baseline is never used for a real check, or the reverse', async () => {
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES);
  expect(await sandbox.runCheck(['--offline'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('only results of a real model'),
  });
  rmSync(join(sandbox.cwd, BASELINE));
  expect((await sandbox.runCheck()).stderr).toMatch(/no baseline yet.*skill-trigger check pdf --update/s);
  await sandbox.runCheck(['--offline', '--update', '--runs-per-query', '1']);
  for (const flags of [[], ['--frozen']])
    expect(await sandbox.runCheck(flags)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('only --offline results'),
    });
  expect((await sandbox.runCheck(['--offline'])).exitCode).toBe(0);
});

test("a check runs on the baseline's models, whatever the default has become", async () => {
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES);
  await sandbox.runCheck(['--update', '--model', 'haiku']);
  const { result } = await sandbox.runCheck(['--fresh'], { env: { ANTHROPIC_MODEL: 'sonnet' } });
  expect(result.models.map(({ model }) => model)).toEqual([
    expect.stringMatching(/haiku/),
    expect.stringMatching(/opus/),
  ]);
  expect(sandbox.model.requests.filter(({ request }) => /sonnet/.test(request.model))).toEqual([]);
});

test("--frozen needs no claude, and fails when a routing key, a competitor's or the eval set differs", async () => {
  const files = { ...COLLECTION_FILES, 'skills/pdf/triggers.json': ROWS };
  const sandbox = await setUpBaseline(files, routeByFirstWord, ['skills/pdf']);
  const runFrozenCheck = (edits) => {
    sandbox.writeFiles({ ...files, ...edits });
    return sandbox.runCheck(['--frozen'], { env: { PATH: '' } });
  };
  expect(
    (
      await runFrozenCheck({
        'skills/pdf/SKILL.md': `${COLLECTION_FILES['skills/pdf/SKILL.md']}More body.`.replaceAll('\n', '\r\n'),
      })
    ).exitCode,
  ).toBe(0);
  for (const [edits, changedName] of [
    [
      { 'skills/pdf/SKILL.md': createCommentedSkillFile('merge scans\nwhen_to_use: often') },
      'pdf (skills/pdf/SKILL.md)',
    ],
    [{ 'skills/docs/SKILL.md': createCommentedSkillFile('merge letters') }, 'docs (skills/docs/SKILL.md)'],
    [{ 'skills/pdf/triggers.json': [ROWS[0]] }, 'the eval set'],
    [{ 'skills/pdf/triggers.json': [ROWS[0], { ...ROWS[1], should_trigger: true }] }, 'the eval set'],
  ]) {
    const { exitCode, result } = await runFrozenCheck(edits);
    expect([exitCode, result.problems]).toEqual([
      1,
      [`A new measurement is required. Changed since the baseline: ${changedName}.`],
    ]);
  }
  expect(sandbox.model.requests).toHaveLength(2);
});

test('a damaged baseline is named with the location of the error, and is not overwritten', async () => {
  const sandbox = await setUpBaseline(SINGLE_SKILL_FILES);
  const validText = sandbox.readFile(BASELINE);
  for (const [text, message] of [
    [validText.replace('  "models"', '<<<<<<< HEAD\n  "models"'), /line 4: a merge conflict/],
    [validText.replace('"version": 2', '"version": 9'), /version 9 .*Update skill-trigger/],
    [validText.replace('"pass": true', '"pass": "yes"'), /models\[0\]\.queries\[0\]\.pass: expected boolean/],
    [JSON.stringify(ROWS), /not a skill-trigger\/baseline file/],
  ]) {
    sandbox.writeFiles({ [BASELINE]: text });
    expect(await sandbox.runCheck(['--update'])).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
    expect(sandbox.readFile(BASELINE)).toBe(text);
  }
});

test("a skill that now triggers on another's queries fails the check and is named, in one run or in shards", async () => {
  const sandbox = await setUpBaseline({ ...COLLECTION_FILES, 'routing.json': ROUTING_ROWS }, routeByFirstWord, [
    'skills',
    '--eval-set',
    'routing.json',
  ]);
  expect(existsSync(join(sandbox.cwd, 'routing.baseline.json'))).toBe(true);
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createCommentedSkillFile('merge or chart anything') });
  const unsharded = await sandbox.runCheck();
  expect(unsharded.findings).toMatchObject([
    { kind: 'regression', skill: 'sheets', query: 'chart this', taken_by: 'pdf' },
  ]);
  expect([unsharded.exitCode, unsharded.result.problems]).toEqual([
    1,
    ['1 query regressed: 1 triggered pdf instead. Changed since the baseline: pdf (skills/pdf/SKILL.md).'],
  ]);

  await sandbox.runCheck(['--shard', '2/2', '--results-dir', 'shards']);
  const incomplete = await sandbox.runCli(['report', 'shards']);
  expect([incomplete.exitCode, incomplete.stderr]).toEqual([
    2,
    expect.stringContaining('Missing from the merge: shard 1/2'),
  ]);
  await sandbox.runCheck(['--shard', '1/2', '--results-dir', 'shards']);
  const merged = await sandbox.runCli(['report', 'shards']);
  const omitVolatileFields = (value) =>
    JSON.parse(JSON.stringify(value, (key, field) => (['spend', 'date', 'reused'].includes(key) ? undefined : field)));
  expect([merged.exitCode, omitVolatileFields(JSON.parse(merged.stdout))]).toEqual([
    1,
    omitVolatileFields(unsharded.result),
  ]);
});
