import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { getFixturePolicy } from '../../src/hosts/claude-code/fixture-policy.ts';
import { createWorkspace } from '../../src/hosts/claude-code/workspace.ts';
import { copyFixture } from '../../src/session/fixture.ts';
import { runInProcess } from '../../test/support/in-process.ts';
import { computeMedian } from '../median.ts';
import { createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { repeatTrial } from '../trial.ts';

const FILE_COUNT = 20_000;
const CASES = {
  changes: { label: 'Project state, 300 changes', usesCleanTree: false },
  clean: { label: 'Clean tree (`check`, `pack`)', usesCleanTree: true },
};
const CREATE_REPOSITORY = `git init; git config user.name Tester; git config user.email t@example.com
  git config gc.auto 0; git add -A; git commit -m First; git repack -d
  for file in d0/* d1/*; do echo changed >> $file; done; git add d0; cp -r d2 untracked`;

export const CASE_NAMES = Object.keys(CASES);

/** Each directory has 100 distinct files of 4 KB. */
function createFiles(directory) {
  const entries = Array.from({ length: FILE_COUNT }, (_, index) => [
    `${directory}/d${Math.floor(index / 100)}/file-${index}.ts`,
    `export const value = ${index};\n`.padEnd(4096, `// A line of file ${index}.\n`),
  ]);
  return Object.fromEntries(entries);
}

async function timeWorkspace(sandbox, directory, usesCleanTree) {
  const temporaryDirectory = mkdtempSync(join(sandbox.tmp, 'session'));
  const options = { adapter: { getFixturePolicy }, temporaryDirectory, targetSkills: [], excludedPaths: [] };
  const startTime = performance.now();
  const fixture = await runInProcess(() => copyFixture(directory, { ...options, usesCleanTree }), sandbox);
  const workspace = createWorkspace(temporaryDirectory, [], fixture);
  return { workspace, seconds: (performance.now() - startTime) / 1000 };
}

/** Times the fixture copy and one workspace, for the same files inside and outside a repository. */
export async function runSuite({ caseNames, repeats, signal }) {
  using sandbox = createBenchmarkSandbox();
  sandbox.writeFiles({ ...createFiles('repository'), ...createFiles('plain') });
  await sandbox.runProgram('sh', ['-ec', CREATE_REPOSITORY], { cwd: join(sandbox.cwd, 'repository'), reject: true });
  const rows = [];
  for (const { label, usesCleanTree } of caseNames.map((name) => CASES[name])) {
    const trials = await repeatTrial(repeats, async () => {
      signal.throwIfAborted();
      const plain = await timeWorkspace(sandbox, 'plain', usesCleanTree);
      const { workspace, seconds } = await timeWorkspace(sandbox, 'repository', usesCleanTree);
      const status = await sandbox.runProgram('git', ['status', '--short'], { cwd: workspace.directory, reject: true });
      return { plain: plain.seconds, seconds, added: seconds - plain.seconds, status: status.durationMs / 1000 };
    });
    rows.push([label, ...['plain', 'seconds', 'added', 'status'].map((key) => computeMedian(trials, key).toFixed(2))]);
  }
  return formatTable(['20,000 files, seconds', 'Without git', 'With git', 'Added', '`git status` in a run'], rows);
}
