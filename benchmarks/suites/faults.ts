import {
  createPositiveQueries,
  createSkillFile,
  getVerdicts,
  labelQueries,
  respondCorrectly,
} from '../../test/support/eval-data.ts';
import { injectFaults } from '../../test/support/faults.ts';
import { listFiles, replyWithText, startModel } from '../../test/support/model.ts';
import { computeMedian } from '../median.ts';
import { createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { repeatTrial } from '../trial.ts';

const POSITIVE_QUERIES = createPositiveQueries(15);
const QUERIES = [...POSITIVE_QUERIES, ...POSITIVE_QUERIES.map((query) => query.replace('merge', 'describe'))];
/** Each stalled response delays its run by this long. */
const TIMEOUT_SECONDS = 5;

export const CASE_NAMES = ['clean', 'faulty'];

/** Lists files first for one third of the queries, and routes every tenth query incorrectly. */
function respondToQuery(context) {
  const queryNumber = Number(context.query.split(' ').at(-1));
  if (context.turn === 1 && queryNumber % 3 === 0) return [replyWithText('Let me look.'), listFiles()];
  const oppositeQuery = context.query.startsWith('merge') ? 'describe' : 'merge';
  return [replyWithText('I see.'), respondCorrectly(queryNumber % 10 === 0 ? { query: oppositeQuery } : context)];
}

async function runFaultTrial({ script, faults }, signal) {
  using resources = new DisposableStack();
  const model = resources.adopt(await startModel(script), (server) => server.close());
  using sandbox = createBenchmarkSandbox(model.url);
  sandbox.writeFiles({ 'pdf/SKILL.md': createSkillFile('Merge scans'), 'queries.json': labelQueries(QUERIES) });
  const args = ['run-eval', 'pdf', '--eval-set', 'queries.json', `--timeout=${TIMEOUT_SECONDS}`];
  const { stdout, stderr } = await sandbox.runCli(args, { cancelSignal: signal });
  signal.throwIfAborted();
  if (!stdout) throw new Error(stderr);
  const result = JSON.parse(stdout);
  const verdicts = getVerdicts(result);
  const correctCount = QUERIES.filter((query) => verdicts[query] === !query.endsWith('0')).length;
  return { ...result.spend, correctCount, requestCount: model.requests.length, faultCount: faults.length };
}

export async function runSuite({ caseNames, repeats, signal }) {
  const rows = [];
  for (const name of caseNames) {
    const trials = await repeatTrial(repeats, (seed) =>
      runFaultTrial(
        name === 'faulty' ? injectFaults(respondToQuery, seed) : { script: respondToQuery, faults: [] },
        signal,
      ),
    );
    const medians = ['requestCount', 'faultCount', 'runs', 'errors', 'seconds'].map((key) =>
      Math.round(computeMedian(trials, key)),
    );
    rows.push([
      name,
      `${Math.min(...trials.map(({ correctCount }) => correctCount))} of ${QUERIES.length}`,
      ...medians,
    ]);
  }
  const header = ['Model', 'Correct verdicts (worst trial)', 'Requests', 'Failed', 'Runs', 'Retried', 'Seconds'];
  return formatTable(header, rows);
}
