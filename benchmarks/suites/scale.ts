import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { getRunKey, RUN_PURPOSE } from '../../src/runner/run-spec.ts';
import { callSkill, replyWithText, startModel } from '../../test/support/model.ts';
import { computeMedian } from '../median.ts';
import { BUILT_API, BUILT_CLI, createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { timeNodeProcess } from '../time-process.ts';
import { repeatTrial } from '../trial.ts';

const FLAGS = ['skills', '--eval-set', 'queries.json', '--cache-dir', 'cache'];
const API_OPTIONS = JSON.stringify({ skillPath: 'skills', evalSet: ['queries.json'], cacheDir: 'cache' });
const API_CALL = `await (await import(${JSON.stringify(pathToFileURL(BUILT_API))})).runEval(${API_OPTIONS})`;
const CACHED_RUNS_PER_QUERY = 2;

const createCliArguments = (...args) => [BUILT_CLI, ...args, ...FLAGS];

const STARTUP_COMMANDS = { '`node -e 0`': ['-e', '0'], '`--help`': [BUILT_CLI, '--help'] };
const EVAL_COMMANDS = {
  '`run-eval`': createCliArguments('run-eval'),
  '`runEval()`': ['--input-type=module', '-e', API_CALL],
};
const CACHED_COMMANDS = {
  ...EVAL_COMMANDS,
  '`check --update`': createCliArguments('check', '--update'),
  '`check`': createCliArguments('check'),
  '`check --frozen`': createCliArguments('check', '--frozen'),
};
const UNCACHED_COMMANDS = {
  '`run-eval`, one new run per query': createCliArguments('run-eval', '--runs-per-query=1', '--max-cost-usd=1000'),
};

/** `isCached` populates the run cache first. `unrelatedRunCount` adds runs of other queries to the same cache file. */
const CASES = {
  startup: { skillCount: 1, queryCount: 0, commands: STARTUP_COMMANDS },
  small: { skillCount: 1, queryCount: 20, isCached: true, commands: CACHED_COMMANDS },
  large: { skillCount: 1, queryCount: 2000, isCached: true, commands: CACHED_COMMANDS },
  collection: { skillCount: 200, queryCount: 2000, isCached: true, commands: CACHED_COMMANDS },
  cache: { skillCount: 1, queryCount: 20, isCached: true, unrelatedRunCount: 100_000, commands: EVAL_COMMANDS },
  'new-200': { skillCount: 1, queryCount: 200, commands: UNCACHED_COMMANDS },
};

export const CASE_NAMES = Object.keys(CASES);

const createArray = (length, createItem) => Array.from({ length }, (_, index) => createItem(index));

/** Executes one hit and one miss, and appends copies of their cache records for every query. */
async function populateCache(sandbox, skillNames, queries, unrelatedRunCount) {
  sandbox.writeFiles({ 'queries.json': queries.slice(0, 2) });
  await sandbox.runCli(['run-eval', ...FLAGS, '--runs-per-query', '1']);
  const runsDirectory = join(sandbox.cwd, 'cache/runs');
  const cacheFile = join(runsDirectory, readdirSync(runsDirectory)[0]);
  const records = readFileSync(cacheFile, 'utf8').trim().split('\n').map(JSON.parse);
  const [hit, miss] = ['hit', 'miss'].map((outcome) => records.find(({ value }) => value.outcome === outcome));
  const createLabels = (expectedSkill) => {
    const expected_other_skills = expectedSkill ? [expectedSkill] : [];
    return skillNames.map((skill) =>
      skill === expectedSkill
        ? { skill, should_trigger: true }
        : { skill, should_trigger: false, expected_other_skills },
    );
  };
  const createRecord = ({ query, expected_skill }, repeatIndex) => ({
    ...(expected_skill ? { ...hit, value: { ...hit.value, skill: expected_skill } } : miss),
    key: getRunKey({
      evalCase: { query },
      labels: createLabels(expected_skill),
      purpose: RUN_PURPOSE.evaluation,
      repeatIndex,
    }),
  });
  const newRecords = [
    ...queries.flatMap((query) => createArray(CACHED_RUNS_PER_QUERY, (index) => createRecord(query, index))),
    ...createArray(unrelatedRunCount, (index) => createRecord({ query: `Other ${index}` }, 0)),
  ];
  appendFileSync(cacheFile, newRecords.map((record) => `\n${JSON.stringify(record)}`).join(''));
}

async function runCase({ skillCount, queryCount, isCached, unrelatedRunCount = 0, commands }, { repeats, signal }) {
  const queries = createArray(queryCount, (index) => ({
    query: `Request ${index}: tidy the quarterly figures in the attached sheet, and say what changed since last time`,
    expected_skill: index % 2 ? null : `skill-${(index / 2) % skillCount}`,
  }));
  const expectedSkills = new Map(queries.map(({ query, expected_skill }) => [query, expected_skill]));
  const model = await startModel(({ query }) => {
    // Retaining thousands of requests would exhaust the memory.
    model.requests.length = 0;
    return expectedSkills.get(query) ? callSkill(expectedSkills.get(query)) : replyWithText('Done. '.repeat(60));
  });
  using resources = new DisposableStack();
  resources.defer(() => model.close());
  using sandbox = createBenchmarkSandbox(model.url);
  const skillNames = createArray(skillCount, (index) => `skill-${index}`);
  for (const name of skillNames)
    sandbox.writeFiles({ [`skills/${name}/SKILL.md`]: `---\ndescription: Use for the work of ${name}.\n---\nWork.\n` });
  if (isCached) await populateCache(sandbox, skillNames, queries, unrelatedRunCount);
  sandbox.writeFiles({ 'queries.json': queries });

  const isStartup = queryCount === 0;
  // An uncached command has one trial, because a second would read the runs of the first from the cache.
  const trialCount = isStartup ? 10 * repeats : isCached ? repeats : 1;
  const cachedRunCount = isCached ? CACHED_RUNS_PER_QUERY * queryCount + unrelatedRunCount : 0;
  const sizes = isStartup ? ['', '', ''] : [skillCount, queryCount, cachedRunCount];
  const rows = [];
  for (const [label, args] of Object.entries(commands)) {
    const trials = await repeatTrial(trialCount, () => timeNodeProcess(sandbox, args, signal));
    const times = ['seconds', 'cpuSeconds'].map((key) => computeMedian(trials, key).toFixed(2));
    rows.push([label, ...sizes, ...times, computeMedian(trials, 'megabytes').toFixed(0)]);
  }
  return rows;
}

export async function runSuite(options) {
  const rows = [];
  for (const name of options.caseNames) rows.push(...(await runCase(CASES[name], options)));
  return formatTable(['Command', 'Skills', 'Queries', 'Cached runs', 'Seconds', 'CPU seconds', 'Peak MB'], rows);
}
