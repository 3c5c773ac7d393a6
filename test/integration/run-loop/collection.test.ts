import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderHtml, renderMarkdown, runLoop } from '../../../src/index.ts';
import { createCommentedSkillFile, routeByFirstWord } from '../../support/collection.ts';
import {
  callSkill,
  getListedText,
  getSchemaKey,
  replyWithStructuredOutput,
  replyWithText,
} from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

/** A held-out query is too short for `removeQueries`, so any leak shows. */
const createRows = (positives, negatives = []) =>
  [...positives, ...negatives].flatMap((word) => [
    { query: `${word} this`, should_trigger: positives.includes(word), split: 'train' },
    { query: `${word} HELD`, should_trigger: positives.includes(word), split: 'test' },
  ]);
const createSkill = (name, description, rows) => ({
  [`skills/${name}/SKILL.md`]: createCommentedSkillFile(description),
  [`skills/${name}/triggers.json`]: rows,
});
const FILES = {
  ...createSkill('docs', 'draft merge', createRows(['draft', 'sign'], ['cook'])),
  ...createSkill('pdf', 'sign', createRows(['merge'], ['walk'])),
  ...createSkill('sheets', 'chart', createRows(['chart'], ['sing'])),
};
const FIXED = { docs: 'draft sign', pdf: 'merge' };
const FLAGS = ['--runs-per-query', '1', '--max-iterations', '2'];

/** `answers` has the rewriter's candidates for each group, keyed by its first skill. */
function createScript(answers, route = routeByFirstWord) {
  return (context) => {
    const schemaKey = getSchemaKey(context);
    if (schemaKey === 'concerns') return replyWithStructuredOutput({ concerns: [] });
    if (!schemaKey) return route(context);
    const candidates = answers[/(?:<name>\n|skill ")(\w+)/.exec(context.query)[1]];
    const toEntries = (set) => Object.entries(set).map(([skill, description]) => ({ skill, description }));
    return replyWithStructuredOutput({
      [schemaKey]: schemaKey === 'descriptions' ? candidates : candidates.map(toEntries),
    });
  };
}

const listPrompts = (sandbox) => sandbox.model.requests.filter(getSchemaKey).map(({ query }) => query);
const listReasons = ({ history }) =>
  history.flatMap(({ candidates }) => candidates.map(({ fate, reason }) => `${fate}: ${reason}`));

test.each([[['skills']], [['skills/pdf', 'skills/docs']]])(
  'run-loop %j rewrites a confused pair together, and check still passes',
  async (paths) => {
    const sandbox = await setUpSandbox(
      FILES,
      createScript({
        docs: [
          { ...FIXED, docs: 'draft sign chart' },
          { ...FIXED, pdf: 'merge some pages' },
        ],
      }),
    );
    await sandbox.runCli(['check', 'skills', '--update']);
    const { exitCode, stdout, stderr } = await sandbox.runCli(['run-loop', ...paths, ...FLAGS, '--write']);
    const result = JSON.parse(stdout);
    expect([exitCode, result.skills], stderr).toEqual([
      0,
      [
        {
          name: 'docs',
          file: 'skills/docs/SKILL.md',
          original_description: 'draft merge',
          best_description: 'draft sign',
        },
        {
          name: 'pdf',
          file: 'skills/pdf/SKILL.md',
          original_description: 'sign',
          best_description: 'merge some pages',
        },
      ],
    ]);
    expect(listReasons(result)[0]).toMatch(/^dropped: it breaks "chart this", which should trigger sheets/);
    expect(stderr).toMatch(/^Candidates +2\.1 dropped: it breaks/m);
    expect(stderr).toMatch(/^docs +docs +2 +4\ndocs +pdf +2 +0\npdf +docs +2 +0\npdf +pdf +0 +2$/m);
    expect(listPrompts(sandbox)[0]).toMatch(/draft merge.*<name>\npdf.*"sign this","skill":"docs".*"won_by":"pdf"/s);
    expect(listPrompts(sandbox).join()).not.toContain('HELD');
    expect(sandbox.readFile('skills/docs/SKILL.md')).toBe(createCommentedSkillFile('"draft sign"'));
    expect(sandbox.readFile('skills/pdf/SKILL.md')).toBe(createCommentedSkillFile('"merge some pages"'));
    expect((await sandbox.runCli(['check', 'skills'])).exitCode).toBe(0);
  },
);

test('--write changes no file if one of them was edited during the loop', async () => {
  const script = createScript({ docs: [FIXED] });
  const sandbox = await setUpSandbox(FILES, (context) => {
    if (getSchemaKey(context)) appendFileSync(join(sandbox.cwd, 'skills/pdf/SKILL.md'), 'An edit.');
    return script(context);
  });
  const { exitCode, stderr } = await sandbox.runCli(['run-loop', 'skills', ...FLAGS, '--write']);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/Not written +skills\/pdf\/SKILL.md/)]);
  expect(sandbox.readFile('skills/docs/SKILL.md')).toBe(FILES['skills/docs/SKILL.md']);
});

test('unrelated skills are rewritten in separate groups, and the results combine', async () => {
  const files = { ...FILES, ...createSkill('sheets', 'tables', createRows(['chart'], ['sing'])) };
  const sandbox = await setUpSandbox(files, createScript({ docs: [FIXED], sheets: ['chart'] }));
  const result = await sandbox.runInProcess(() => runLoop({ skillPath: 'skills', runsPerQuery: 1, maxIterations: 2 }));
  expect(result.skills.map((skill) => skill.best_description)).toEqual(['draft sign', 'merge', 'chart']);
  expect(result).toMatchObject({ exit_reason: 'all_passed', best_score: '7/7', best_iteration: 3, max_iterations: 3 });
  expect(renderMarkdown(result)).toMatch(
    /### `docs`.*\+ draft sign.*### `sheets`.*\+ chart.*\| docs \| pdf \| 2 \| 0 \|/s,
  );
  expect(renderHtml(result).match(/id="description-text[^"]*"/g)).toEqual(
    ['', '-1', '-2'].map((suffix) => `id="description-text${suffix}"`),
  );
});

test('a collection without failures is measured once, and a skill without queries is not rewritten', async () => {
  const files = {
    ...createSkill('pdf', 'merge', createRows(['merge'], ['walk'])),
    'skills/docs/SKILL.md': createCommentedSkillFile('draft'),
  };
  const sandbox = await setUpSandbox(files, createScript({}));
  const { exitCode, stdout, stderr } = await sandbox.runCli(['run-loop', 'skills', ...FLAGS, '--write']);
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([0, { skills: [], spend: { runs: 4, asks: 0 } }]);
  expect(stderr).toMatch(/Not rewritten: docs.*no skill was rewritten/s);
});

test("a loop on one skill drops a winner that makes another skill trigger on that skill's negative", async () => {
  const files = {
    ...createSkill('docs', 'scan', createRows(['draft'], ['cook'])),
    ...createSkill('pdf', 'merge scan', createRows(['merge'], ['scan'])),
  };
  const sandbox = await setUpSandbox(files, createScript({ docs: ['draft', 'draft scan'] }));
  const result = JSON.parse((await sandbox.runCli(['run-loop', 'skills/docs', ...FLAGS])).stdout);
  expect([result.best_description, 'skills' in result]).toEqual(['draft scan', false]);
  expect(listReasons(result)[0]).toMatch(/^dropped: it breaks "scan (this|HELD)", which should not trigger pdf/);
});

test("a failure of another skill's query that the retests do not confirm drops no candidate", async () => {
  let failureCount = 0;
  const route = (context) =>
    context.query === 'chart this' && getListedText(context, 'pdf') === 'merge' && failureCount++ < 2
      ? replyWithText('Done.')
      : routeByFirstWord(context);
  const sandbox = await setUpSandbox(FILES, createScript({ docs: [FIXED] }, route));
  const { exitCode } = await sandbox.runCli(['run-loop', 'skills/docs', 'skills/pdf', ...FLAGS]);
  expect([exitCode, failureCount]).toEqual([0, 7]);
});

test("a regression on another skill's held-out query rejects the winner, and never reaches the rewriter", async () => {
  const route = (context) =>
    context.query === 'chart HELD' && context.turn === 1 && getListedText(context, 'pdf') === 'merge'
      ? callSkill('pdf')
      : routeByFirstWord(context);
  const sandbox = await setUpSandbox(FILES, createScript({ docs: [FIXED] }, route));
  const { stdout } = await sandbox.runCli(['run-loop', 'skills', '--runs-per-query', '1', '--max-iterations', '3']);
  expect(listReasons(JSON.parse(stdout))[0]).toMatch(/^beaten: it breaks "chart HELD"/);
  expect(listPrompts(sandbox).at(-1)).toContain('<attempts>');
  expect(listPrompts(sandbox).join()).not.toContain('HELD');
});

test('a shared eval set with expected_skill gives each skill held-out queries, and counts each query once', async () => {
  const expectations = { draft: 'docs', sign: 'docs', merge: 'pdf', chart: 'sheets' };
  const rows = Object.entries(expectations).flatMap(([word, skill]) =>
    [1, 2].map((index) => ({ query: `${word} ${index}`, expected_skill: skill })),
  );
  const sandbox = await setUpSandbox({ ...FILES, 'routing.json': rows }, createScript({ docs: [FIXED] }));
  const result = JSON.parse(
    (await sandbox.runCli(['run-loop', 'skills', '--eval-set', 'routing.json', ...FLAGS])).stdout,
  );
  expect(result).toMatchObject({ exit_reason: 'all_passed', skill_name: 'docs, pdf', train_size: 3 });
  expect(result.history[0].test_results.map(({ skill }) => skill).sort()).toEqual(['docs', 'docs', 'pdf']);
});

test('an iteration without a winner keeps its counts, and does not repeat the rows', async () => {
  const sandbox = await setUpSandbox(FILES, createScript({ docs: [{ docs: 'cook', pdf: 'walk' }] }));
  const [first, second] = JSON.parse((await sandbox.runCli(['run-loop', 'skills', ...FLAGS])).stdout).history;
  expect(first.train_results).toHaveLength(first.train_total);
  expect(second).toMatchObject({
    measured: false,
    train_total: first.train_total,
    train_results: [],
    test_results: [],
  });
});

test('conflicting paths and flags are refused before any request', async () => {
  const sandbox = await setUpSandbox({ ...FILES, 'other/pdf/SKILL.md': createCommentedSkillFile('merge') });
  const getStderr = async (...args) => (await sandbox.runCli(['run-loop', 'skills/pdf', ...args])).stderr;
  expect(await getStderr('other/pdf')).toContain('both are listed as "pdf"');
  expect(await getStderr('skills/docs', '--description', 'x')).toContain('--description requires exactly one skill');
  expect([sandbox.model.requests, readdirSync(sandbox.cwd).includes('reports')]).toEqual([[], false]);
});

test('the reports list a query that the winner broke, and give a verdict only on the final set', async () => {
  const files = {
    ...createSkill('docs', 'sign', createRows(['draft', 'edit', 'sign'], ['cook'])),
    'final.json': [{ query: 'draft FINAL', should_trigger: true }],
  };
  const sandbox = await setUpSandbox(files, createScript({ docs: ['draft edit'] }));
  const { stdout, stderr } = await sandbox.runCli(['run-loop', 'skills/docs', ...FLAGS, '--final-set', 'final.json']);
  expect(stderr).toMatch(
    /^Now failing +sign this\n +Should trigger docs\. It triggered in 1 of 1 runs before, and in 0 of 1 after/m,
  );
  expect(stderr.match(/Difference in points.*/g).map((line) => line.includes('inconclusive'))).toEqual([false, true]);
  expect(renderHtml(JSON.parse(stdout))).toMatch(/id="broken".*sign this.*sign HELD.*id="chart"/s);
});

test.each([
  ['draft sign chart', 1, 'draft merge', expect.stringContaining('"chart this", which should trigger sheets')],
  ['draft sign', 0, '"draft sign"', undefined],
])('--description %j is written only if it breaks no other skill', async (text, expectedCode, expected, regression) => {
  const sandbox = await setUpSandbox(FILES, createScript({}));
  const args = ['run-loop', 'skills/docs', ...FLAGS, '--write', '--description', text];
  const { exitCode, stdout } = await sandbox.runCli(args);
  expect([exitCode, JSON.parse(stdout).regression]).toEqual([expectedCode, regression]);
  expect(sandbox.readFile('skills/docs/SKILL.md')).toBe(createCommentedSkillFile(expected));
});
