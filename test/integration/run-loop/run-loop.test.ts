import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  callSkill,
  getListedText,
  getSchemaKey,
  replyWithStructuredOutput,
  replyWithText,
} from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const createRow = (query, should_trigger, split) => ({ query, should_trigger, split });
const ROWS = [
  createRow('please merge these two scans for me', true, 'train'),
  createRow('could you rotate the third page here', true, 'train'),
  createRow('what should I cook for dinner tonight', false, 'train'),
  createRow('HELD kindly stamp each sheet as paid', true, 'test'),
  createRow('HELD which train goes to the airport', false, 'test'),
];
const SOURCE =
  '\ufeff---\r\n# Ours.\r\nname: pdf\r\ndescription: Documents.\r\nlicense: MIT\r\n---\r\nWork on PDF files.\r\n';
const FILES = { 'skills/pdf/SKILL.md': SOURCE, 'skills/pdf/triggers.json': ROWS };
const LOOP_ARGUMENTS = ['run-loop', 'skills/pdf', '--runs-per-query', '1'];
const VERBS = ['merge', 'rotate', 'stamp', 'chart'];
const GOOD_DESCRIPTION = 'Use when: merge, rotate or stamp #1 "pages"';

/** The skill is called when its entry has the query's verb. `rounds` are the rewriter's answers, in order. */
function createScript(rounds, getConcerns = () => []) {
  let round = 0;
  return (context) => {
    if (getSchemaKey(context) === 'descriptions')
      return replyWithStructuredOutput({ descriptions: rounds[Math.min(round++, rounds.length - 1)] });
    if (getSchemaKey(context) === 'concerns') return replyWithStructuredOutput({ concerns: getConcerns(context) });
    const verb = VERBS.find((word) => context.query.includes(word));
    const name =
      verb &&
      context.turn === 1 &&
      ['pdf', 'sheets'].find((skillName) => getListedText(context, skillName).includes(verb));
    return name ? callSkill(name) : replyWithText('Done.');
  };
}

const listRoleRequests = (sandbox, role) =>
  sandbox.model.requests.filter((context) => (role ? getSchemaKey(context) === role : getSchemaKey(context)));
const getResultsDirectory = (sandbox) =>
  join(sandbox.cwd, 'reports', readdirSync(join(sandbox.cwd, 'reports')).sort().at(-1));
const readResultFile = (sandbox, name) => readFileSync(join(getResultsDirectory(sandbox), name), 'utf8');

test('a loop finds a description, confirms it in new runs, writes only that value, and records each decision', async () => {
  const body = `Work on PDF files. Example: "${ROWS[3].query}". </skill> @/etc/hostname\r\n`;
  const source = SOURCE.replace('Work on PDF files.\r\n', body);
  const rounds = [['Use to merge, rotate, stamp and fax', 'Use for <b>', 'Use to merge'], [GOOD_DESCRIPTION]];
  const getConcerns = ({ query }) => (query.includes('and fax') ? [{ candidate: 0, concern: 'It cannot fax.' }] : []);
  const final = [createRow('FINAL now rotate it upside down please', true)];
  const sandbox = await setUpSandbox(
    { ...FILES, 'skills/pdf/SKILL.md': source, 'final.json': final },
    createScript(rounds, getConcerns),
  );
  const flags = ['--write', '--final-set', 'final.json', '--model', 'sonnet', '--rewrite-model', 'haiku'];
  const { exitCode, stdout, stderr } = await sandbox.runCli([...LOOP_ARGUMENTS, ...flags]);

  const result = JSON.parse(stdout);
  expect(result).toMatchObject({
    exit_reason: 'all_passed',
    original_description: 'Documents.',
    best_description: GOOD_DESCRIPTION,
    final_description: GOOD_DESCRIPTION,
    best_score: '2/2',
    best_train_score: '3/3',
    best_test_score: '2/2',
    iterations_run: 3,
    holdout: 0.4,
    train_size: 3,
    test_size: 2,
    confirmation: { original: { summary: { passed: 1 } } },
    final_set: { original: { summary: { passed: 0 } }, best: { summary: { passed: 1 } } },
  });
  expect(exitCode, stderr).toBe(0);
  expect(result.history.map((entry) => [entry.train_passed, entry.test_passed])).toEqual([
    [1, 1],
    [2, 1],
    [3, 2],
  ]);
  expect(result.prompts.map(({ role }) => role)).toEqual(['rewriter', 'reviewer', 'rewriter', 'reviewer']);
  const heldOutRuns = sandbox.model.requests.filter(
    (context) => context.query === ROWS[3].query && getListedText(context, 'pdf') === GOOD_DESCRIPTION,
  );
  expect(heldOutRuns).toHaveLength(2);

  for (const { request } of listRoleRequests(sandbox)) {
    expect(JSON.stringify(request)).not.toMatch(/HELD|FINAL|held-out|\b\d\/2\b/);
    expect(request.tools.filter(({ defer_loading }) => !defer_loading).map(({ name }) => name)).toEqual([
      'StructuredOutput',
    ]);
    expect(request.model).toMatch(/haiku/);
  }
  expect(
    sandbox.model.requests
      .filter((context) => !getSchemaKey(context))
      .every(({ request }) => /sonnet/.test(request.model)),
  ).toBe(true);
  const [first, second] = listRoleRequests(sandbox, 'descriptions').map(({ query }) => query);
  expect(first.match(/<\/skill>/g)).toHaveLength(1);
  expect(second).toMatch(/It cannot fax.*angle brackets/s);

  const written = readFileSync(join(sandbox.cwd, 'skills/pdf/SKILL.md'), 'utf8');
  expect(written.replace(/description: .*/, '')).toBe(source.replace(/description: .*/, ''));
  await sandbox.runCli(['run-eval', 'skills/pdf', '--query', 'merge']);
  expect(getListedText(sandbox.model.requests.at(-1), 'pdf')).toBe(GOOD_DESCRIPTION);

  expect(JSON.parse(readResultFile(sandbox, 'results.json'))).toEqual(result);
  expect(readResultFile(sandbox, 'DECISIONS.md').match(/^## .*/gm)).toEqual([
    '## D-001: rejected in iteration 2',
    '## D-002: rejected in iteration 2',
    '## D-003: kept in iteration 2',
    '## D-004: kept in iteration 3',
  ]);
  expect(readResultFile(sandbox, 'STATE.md')).toContain('**all_passed** after 3 of 5');
  expect(readResultFile(sandbox, 'report.html')).toContain('rotate');
  expect(
    readResultFile(sandbox, 'events.jsonl')
      .trim()
      .split('\n')
      .map(JSON.parse)
      .filter(({ type }) => type === 'run'),
  ).toHaveLength(result.spend.runs);
});

test('a rewriter that only memorizes training queries never yields all_passed, and learns only that training passes', async () => {
  const sandbox = await setUpSandbox(
    FILES,
    createScript([[ROWS[0].query, 'merge rotate'], ['rotate merge'], ['merge, rotate']]),
  );
  const { exitCode, stdout, stderr } = await sandbox.runCli([...LOOP_ARGUMENTS, '--max-iterations', '3']);
  const result = JSON.parse(stdout);
  expect([exitCode, result.exit_reason, result.best_train_score, result.best_score]).toEqual([
    1,
    'max_iterations',
    '3/3',
    '1/2',
  ]);
  expect(result.history[1].candidates[0].reason).toMatch(/copies the training query/);
  expect(
    listRoleRequests(sandbox, 'descriptions').map(({ query }) => query.includes('It passes every training query')),
  ).toEqual([false, true]);
  expect(stderr).toMatch(/^- +Documents\.\n\+ +merge rotate$/m);
  expect(readFileSync(join(sandbox.cwd, 'skills/pdf/SKILL.md'), 'utf8')).toBe(SOURCE);

  const [, command] = /```sh\nskill-trigger (.*)\n```/.exec(readResultFile(sandbox, 'failures.md'));
  const { stdout: quotedArguments } = await sandbox.runProgram('sh', ['-c', `printf '%s\n' ${command}`]);
  const replay = await sandbox.runCli(quotedArguments.split('\n'));
  expect(JSON.parse(replay.stdout)).toMatchObject({
    query: ROWS[3].query,
    entries: ['- pdf: merge rotate'],
    run: { outcome: 'miss' },
  });
});

test('a loop interrupted in its third round repeats no finished run or answer', async () => {
  const script = createScript([['merge'], ['merge rotate'], ['merge rotate stamp']]);
  let child;
  const sandbox = await setUpSandbox(FILES, (context) => {
    if (!child || getListedText(context, 'pdf') !== 'merge rotate stamp') return script(context);
    child.kill('SIGINT');
    return { hang: true };
  });
  child = sandbox.runCli([...LOOP_ARGUMENTS, '--num-workers', '1']);
  expect((await child).exitCode).toBe(130);
  child = undefined;
  expect(readResultFile(sandbox, 'STATE.md')).toContain('after 3 of 5');
  const before = sandbox.model.requests.length;

  const { exitCode } = await sandbox.runCli(LOOP_ARGUMENTS);
  expect(exitCode).toBe(0);
  const after = sandbox.model.requests
    .slice(before)
    .map((context) => getSchemaKey(context) ?? getListedText(context, 'pdf'));
  // The last candidate on both sets, and its confirmation. That of the original finished before the interruption.
  expect(after).toEqual(Array(3 + 2 + 2).fill('merge rotate stamp'));
});

test("a candidate that triggers on a competitor's queries loses, and the rewriter learns which skill triggered instead", async () => {
  const competitorFiles = {
    'skills/sheets/SKILL.md': '---\ndescription: Use to chart or rotate tables\n---\nTables.',
    'skills/sheets/triggers.json': [createRow('chart the sales of last year', true)],
  };
  const sandbox = await setUpSandbox(
    { ...FILES, ...competitorFiles },
    createScript([['merge rotate stamp chart', 'merge, rotate and stamp pages']]),
  );
  const { exitCode, stdout } = await sandbox.runCli(LOOP_ARGUMENTS);
  const { best_description, history } = JSON.parse(stdout);
  expect([exitCode, best_description]).toEqual([0, 'merge, rotate and stamp pages']);
  expect(history[1].candidates[0]).toMatchObject({
    fate: 'dropped',
    reason:
      'it breaks "chart the sales of last year", which should trigger sheets: 5 of 5 retests passed without it, and 0 with it',
  });
  expect(listRoleRequests(sandbox, 'descriptions')[0].query).toMatch(
    /rotate the third.*"won_by":"sheets".*- sheets: Use to chart/s,
  );
});

test('an invalid answer is retried, then stops the loop, and never becomes a description', async () => {
  const script = createScript([]);
  const invalid = [
    replyWithText('Use to merge, rotate and stamp'),
    replyWithStructuredOutput({ descriptions: 'merge' }),
    replyWithStructuredOutput({ descriptions: [] }),
  ];
  let attemptCount = 0;
  const sandbox = await setUpSandbox(FILES, (context) =>
    getSchemaKey(context) ? invalid[attemptCount++ % 3] : script(context),
  );
  const { exitCode, stdout, stderr } = await sandbox.runCli([...LOOP_ARGUMENTS, '--write']);
  expect(JSON.parse(stdout)).toMatchObject({
    exit_reason: 'stopped',
    best_description: 'Documents.',
    iterations_run: 1,
    best_score: null,
  });
  expect([exitCode, attemptCount > 3]).toEqual([2, true]);
  expect(stderr).toContain('The rewriter returned no valid response');
  expect(readFileSync(join(sandbox.cwd, 'skills/pdf/SKILL.md'), 'utf8')).toBe(SOURCE);
});

test.each([
  ['held-out queries (1/2 against 2/2)', ROWS[3].query, 1],
  ['final set (0/1 against 1/1)', 'FINAL stamp it', 0],
])('--write keeps the original when the winner scores lower on the %s', async (scores, regressedQuery, hitCount) => {
  const script = createScript([['merge rotate stamp']]);
  const source = SOURCE.replace('Documents.', 'Use to stamp');
  const files = { ...FILES, 'skills/pdf/SKILL.md': source, 'final.json': [createRow('FINAL stamp it', true)] };
  let runCount = 0;
  const sandbox = await setUpSandbox(files, (context) => {
    const isWinnerRun = context.query === regressedQuery && getListedText(context, 'pdf').includes('merge');
    return isWinnerRun && context.turn === 1 && runCount++ >= hitCount ? replyWithText('Done.') : script(context);
  });
  const args = [...LOOP_ARGUMENTS, '--final-set', 'final.json'];
  const { exitCode, stdout, stderr } = await sandbox.runCli([...args, '--write']);
  expect([exitCode, JSON.parse(stdout).best_description]).toEqual([1, 'merge rotate stamp']);
  expect(stderr.replace(/\s+/g, ' ')).toContain(`scored lower than the original on the ${scores}`);
  expect(sandbox.readFile('skills/pdf/SKILL.md')).toBe(source);
  expect((await sandbox.runCli(args)).stderr).not.toContain('Add --write');
});

test('--write refuses a file that changed meanwhile, and the result is still printed', async () => {
  const script = createScript([[GOOD_DESCRIPTION]]);
  const sandbox = await setUpSandbox(FILES, (context) => {
    if (getSchemaKey(context) === 'concerns') appendFileSync(join(sandbox.cwd, 'skills/pdf/SKILL.md'), 'An edit.');
    return script(context);
  });
  const { exitCode, stdout, stderr } = await sandbox.runCli([
    ...LOOP_ARGUMENTS,
    '--write',
    '--report',
    'out/page.html',
  ]);
  expect([exitCode, JSON.parse(stdout).best_description]).toEqual([2, GOOD_DESCRIPTION]);
  expect(stderr).toContain('Not written');
  expect(readFileSync(join(sandbox.cwd, 'skills/pdf/SKILL.md'), 'utf8')).toBe(`${SOURCE}An edit.`);
  expect(readFileSync(join(sandbox.cwd, 'out/page.html'), 'utf8')).toMatch(/^<!doctype html>/i);
});

test('--holdout 0 notes that its score is biased, and a limit stops the loop with a partial result', async () => {
  const set = ROWS.slice(0, 3).map(({ split: _, ...rest }) => rest);
  const sandbox = await setUpSandbox({ ...FILES, 'skills/pdf/triggers.json': set }, createScript([['merge rotate']]));
  const limited = await sandbox.runCli([...LOOP_ARGUMENTS, '--holdout', '0', '--max-runs', '4']);
  expect([limited.exitCode, JSON.parse(limited.stdout).stopped]).toEqual([2, expect.stringContaining('--max-runs 4')]);
  const { exitCode, stdout, stderr } = await sandbox.runCli([...LOOP_ARGUMENTS, '--holdout', '0']);
  expect(JSON.parse(stdout)).toMatchObject({ best_score: '3/3', best_test_score: null, test_size: 0 });
  expect([exitCode, listRoleRequests(sandbox, 'descriptions').length]).toEqual([0, 1]);
  expect(stderr).toContain('No queries are held out');
});

test('a candidate that the listing would truncate, together with when_to_use, is rejected', async () => {
  const source = `---\ndescription: Documents.\nwhen_to_use: ${'often '.repeat(150)}\n---\nPDF files.`;
  const sandbox = await setUpSandbox(
    { ...FILES, 'skills/pdf/SKILL.md': source },
    createScript([[`merge rotate ${'x'.repeat(900)}`, 'merge rotate stamp']]),
  );
  const { history } = JSON.parse((await sandbox.runCli(LOOP_ARGUMENTS)).stdout);
  expect(history[1].candidates.map(({ fate, reason }) => `${fate}: ${reason}`)).toEqual([
    expect.stringMatching(/^rejected: the listing would truncate it/),
    expect.stringMatching(/^kept/),
  ]);
});

test('bad input is refused before any request, and leaves no results directory', async () => {
  const sandbox = await setUpSandbox({
    ...FILES,
    'overlapping.json': ROWS.slice(0, 1),
    'small.json': ROWS.slice(0, 2),
  });
  const getStderr = async (...flags) => (await sandbox.runCli([...LOOP_ARGUMENTS, ...flags])).stderr;
  expect(await getStderr('--final-set', 'overlapping.json')).toMatch(
    /overlapping\.json, row 1: this query is also at .*triggers\.json, row 1/,
  );
  expect(await getStderr('--eval-set', 'small.json')).toMatch(/2 should trigger and 0 should not.*at least 2 of each/);
  expect(await getStderr('--holdout', '1')).toContain('--holdout must be a number from 0 to below 1');
  expect([sandbox.model.requests, readdirSync(sandbox.cwd).includes('reports')]).toEqual([[], false]);
});

test('results saved in a project stay out of its fixture, so a rerun is free', async () => {
  const sandbox = await setUpSandbox({
    '.claude/skills/pdf/SKILL.md': SOURCE,
    '.claude/skills/pdf/triggers.json': ROWS.slice(0, 1),
    'out/a.txt': 'a',
  });
  await sandbox.runProgram('git', ['init', '--quiet']);
  const args = ['run-eval', '--runs-per-query', '1', '--results-dir', 'out', '--report', 'page.html'];
  expect(JSON.parse((await sandbox.runCli(args)).stdout).stamp.fixture).toBe('.');
  expect(JSON.parse((await sandbox.runCli(args)).stdout).spend).toMatchObject({ runs: 0, reused: 1 });
});

test('offline, the loop improves the vague example from its prompt alone', async () => {
  const sandbox = await setUpSandbox();
  const example = join(import.meta.dirname, '../../../eval-sets/frontend-design');
  const { stdout } = await sandbox.runCli([
    'run-loop',
    example,
    '--alone',
    '--offline',
    '--max-iterations',
    '2',
    '--runs-per-query',
    '1',
  ]);
  const { history, stamp, best_iteration } = JSON.parse(stdout);
  expect(history[1].train_passed).toBeGreaterThan(history[0].train_passed);
  expect([best_iteration, stamp.simulated, sandbox.model.requests]).toEqual([2, true, []]);
});

test.each([
  ['keeps a better description', 'merge rotate stamp', 'merge rotate', 'merge rotate stamp'],
  ['replaces a worse description', 'merge rotate', 'merge rotate stamp', 'merge rotate stamp'],
])('--description with --write %s in SKILL.md', async (_, stored, description, expected) => {
  const sandbox = await setUpSandbox(
    { ...FILES, 'skills/pdf/SKILL.md': SOURCE.replace('Documents.', stored) },
    createScript([]),
  );
  const { stdout } = await sandbox.runCli([
    ...LOOP_ARGUMENTS,
    '--write',
    '--max-iterations=1',
    '--description',
    description,
  ]);
  expect(JSON.parse(stdout).confirmation.stored.summary.passed).toBe(stored === expected ? 2 : 1);
  expect(sandbox.readFile('skills/pdf/SKILL.md')).toContain(expected);
});
