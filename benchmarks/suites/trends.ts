import { cpSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../test/support/sandbox.ts';
import { computeMedian } from '../median.ts';
import { BUILT_API, BUILT_CLI, createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { timeNodeProcess } from '../time-process.ts';
import { repeatTrial } from '../trial.ts';

const CASES = { small: 10, large: 1000 };
const HOUR_MS = 3_600_000;
const RESULTS_PER_DESCRIPTION = 10;

export const CASE_NAMES = Object.keys(CASES);

/** Copies the results directory of a real `run-eval`, with a new date in each copy, and a new description in some. */
function writeHistory(sandbox, sourceDirectory, name) {
  const result = JSON.parse(sandbox.readFile(join(sourceDirectory, 'results.json')));
  const [{ description }] = result.skills;
  for (let index = 0; index < CASES[name]; index++) {
    result.stamp.date = new Date(Date.UTC(2027, 0) + index * HOUR_MS).toISOString();
    result.skills[0].description = `${description} Revision ${Math.floor(index / RESULTS_PER_DESCRIPTION)}.`;
    cpSync(sourceDirectory, join(sandbox.cwd, name, `${index}`), { recursive: true });
    sandbox.writeFiles({ [`${name}/${index}/results.json`]: result });
  }
}

export async function runSuite({ caseNames, repeats, signal }) {
  using sandbox = createBenchmarkSandbox();
  cpSync(join(ROOT, 'eval-sets/sql-migrations'), join(sandbox.cwd, 'skill'), { recursive: true });
  await sandbox.runCli(['run-eval', 'skill', '--offline'], { cancelSignal: signal });
  const reportsDirectory = join(sandbox.cwd, 'reports');
  const sourceDirectory = join(
    reportsDirectory,
    readdirSync(reportsDirectory).find((name) => name.endsWith('run-eval')),
  );
  const timeProcess = async (args) =>
    computeMedian(await repeatTrial(repeats, () => timeNodeProcess(sandbox, args, signal)), 'seconds').toFixed(2);
  const rows = [];
  for (const name of caseNames) {
    writeHistory(sandbox, sourceDirectory, name);
    const apiScript = `import(${JSON.stringify(BUILT_API)}).then(({ readTrends }) => readTrends({ results: '${name}' }))`;
    rows.push([
      CASES[name],
      ((CASES[name] * statSync(join(sourceDirectory, 'results.json')).size) / 1e6).toFixed(1),
      await timeProcess([BUILT_CLI, 'report', name, '-o', 'trends.html', '--markdown', 'trends.md']),
      await timeProcess(['-e', apiScript]),
      (statSync(join(sandbox.cwd, 'trends.html')).size / 1e6).toFixed(2),
    ]);
  }
  return formatTable(['Results', 'JSON (MB)', '`report` (s)', '`readTrends` (s)', 'HTML (MB)'], rows);
}
