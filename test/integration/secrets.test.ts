import { expect, test } from 'vitest';
import { renderHtml, renderJunit, renderMarkdown, runEval } from '../../src/index.ts';
import { createSkillFile, DESCRIPTION } from '../support/eval-data.ts';
import { installFakeQualityCases } from '../support/fake-quality-cases.ts';
import { getSchemaKey, replyWithStructuredOutput, replyWithText } from '../support/model.ts';
import { runCommand } from '../support/release.ts';
import { readFiles } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';

const SECRET_PART = 'Zq7Lm2Vx9';
const QUERIES = [
  `merge the files with ghp_${SECRET_PART.repeat(4)}`,
  `merge the export of PGPASSWORD='${SECRET_PART}a' psql`,
  `merge the export of PGPASSWORD='${SECRET_PART}b' psql`,
];
const EVAL_SET_FILE = 'pdf/evals/triggers.json';
const FILES = {
  'pdf/SKILL.md': createSkillFile(DESCRIPTION, 'version: 1.0.0\n'),
  [EVAL_SET_FILE]: [
    ...QUERIES.map((query) => ({ query, should_trigger: true })),
    ...['write a poem', 'fix my build'].map((query) => ({ query, should_trigger: false })),
  ],
};
const REPORT_FLAGS = ['--markdown=out.md', '--junit=out.xml'];

/** The model never triggers the skill, and repeats the query in its reply. */
function setUpEchoSandbox(files = FILES) {
  installFakeQualityCases();
  return setUpSandbox(files, (context) =>
    getSchemaKey(context)
      ? replyWithStructuredOutput({ descriptions: ['Joins documents'], concerns: [] })
      : replyWithText(`You wrote: ${context.query}`),
  );
}

function listLeakingFiles(sandbox) {
  return Object.entries(readFiles(sandbox.cwd))
    .filter(([path, text]) => text.includes(SECRET_PART) && !path.startsWith('pdf/evals/'))
    .map(([path]) => path);
}

test.each([['run-eval'], ['run-loop', '--max-iterations=2'], ['pack']])(
  '%s sends a query unchanged, but prints and saves it without its secret',
  async (...command) => {
    const sandbox = await setUpEchoSandbox();
    const flags = ['--runs-per-query=1', '--verbose', '--cache-dir=cache', ...REPORT_FLAGS];
    const { exitCode, stdout, stderr, requests } = await runCommand(sandbox, [...command, 'pdf', ...flags]);
    expect(exitCode, stderr).toBe(1);
    expect(requests.map(({ query }) => query)).toEqual(expect.arrayContaining(QUERIES));
    expect(stdout + stderr).not.toContain(SECRET_PART);
    expect(listLeakingFiles(sandbox)).toEqual([]);
    expect(sandbox.readFile('out.xml')).toContain('merge the files with [secret removed]');
  },
);

test('the annotations and the job summary of check contain no secret', async () => {
  const sandbox = await setUpEchoSandbox({ ...FILES, [EVAL_SET_FILE]: FILES[EVAL_SET_FILE].slice(QUERIES.length) });
  await runCommand(sandbox, ['check', 'pdf', '--update']);
  sandbox.writeFiles(FILES);
  const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: 'summary.md' };
  const { stdout, stderr } = await runCommand(sandbox, ['check', 'pdf'], { env });
  expect(stderr).toMatch(/::error .*merge the files with \[secret removed\]/);
  expect(stdout + stderr).not.toContain(SECRET_PART);
  expect(listLeakingFiles(sandbox)).toEqual([]);
});

test('queries that differ only in a secret remain separate cases when shards are merged', async () => {
  const sandbox = await setUpEchoSandbox();
  for (const shard of ['1/2', '2/2'])
    await runCommand(sandbox, ['run-eval', 'pdf', `--shard=${shard}`, '--results-dir=shards']);
  const { result } = await runCommand(sandbox, ['report', 'shards']);
  expect(new Set(result.results.map(({ query, case_id }) => case_id ?? query)).size).toBe(5);
  expect(result.summary).toMatchObject({ total: 5, failed: 3 });
});

test('the API returns the queries unchanged, and its renderers remove the secrets', async () => {
  const sandbox = await setUpEchoSandbox();
  const result = await sandbox.runInProcess(() => runEval({ skillPath: 'pdf', runsPerQuery: 1 }));
  for (const render of [renderHtml, renderMarkdown, renderJunit]) {
    expect(render(result)).toContain('secret removed');
    expect(render(result)).not.toContain(SECRET_PART);
  }
  expect(result.results.slice(0, QUERIES.length).map(({ query }) => query)).toEqual(QUERIES);
});

test.each([
  ['an invalid label', ['run-eval', 'pdf', '--eval-set=invalid.json']],
  ['a query without a verdict', ['run-loop', 'pdf', '--runs-per-query=1', '--holdout=0', '--eval-set=long.json']],
  ['a missing path', ['run-eval', QUERIES[0]]],
  ['--query', ['run-eval', 'pdf', '--verbose', '--query', QUERIES[0]]],
])('the error for %s contains no part of a secret', async (_, args) => {
  const files = {
    'invalid.json': [{ query: 'merge', should_trigger: `${'word '.repeat(4)}${QUERIES[0]}` }],
    'long.json': [
      { query: `${'word '.repeat(8)}${QUERIES[0]}`, should_trigger: true },
      { query: 'hum', should_trigger: false },
    ],
  };
  const sandbox = await setUpSandbox({ ...FILES, ...files }, ({ query }) =>
    query === 'hum' ? replyWithText('Done.') : { status: 400 },
  );
  const { exitCode, stdout, stderr } = await sandbox.runCli(args);
  expect(exitCode).toBe(2);
  expect(stderr).toContain('[secret');
  expect(stdout + stderr).not.toContain(SECRET_PART);
});

test('a reply that is truncated inside a secret keeps no part of it', async () => {
  const sandbox = await setUpSandbox(FILES, () => replyWithText(`${'word '.repeat(75)}ghp_${SECRET_PART.repeat(4)}`));
  const { stdout } = await sandbox.runCli(['run-eval', 'pdf', '--query=hum']);
  expect(JSON.parse(stdout).run.reply).toMatch(/word \[secret removed\]$/);
});
