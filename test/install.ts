// Installs the package outside the checkout, as a user would, and tests the command and the typed API.
// It installs the output of `npm pack`, or the git URL in the first argument. It needs the npm registry.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { createSandbox, ROOT } from './support/sandbox.ts';

const EXAMPLE_DIRECTORY = join(ROOT, 'eval-sets/frontend-design');
const PUBLISHED_FILES = ['CHANGELOG.md', 'LICENSE', 'README.md', 'dist', 'examples', 'package.json', 'templates'];
const API_CONSUMER = `
import { type EvalResult, renderHtml, runEval } from 'skill-trigger';

const result: EvalResult = await runEval({ skillPath: 'skill', evalSet: ['queries.json'], offline: true });
// @ts-expect-error: runsPerQuery is a number.
export const passWrongType = () => runEval({ runsPerQuery: 'three' });
// @ts-expect-error: holdout is an option of runLoop.
export const passUnknownOption = () => runEval({ holdout: 0.5 });
console.log(result.summary.total, renderHtml(result).includes('<html'));
`;

async function createTarball(outputDirectory) {
  await execa('npm', ['pack', '--pack-destination', outputDirectory], { cwd: ROOT });
  return join(outputDirectory, readdirSync(outputDirectory)[0]);
}

const sandbox = createSandbox();

async function runProgram(file, args, expectedExitCodes = [0]) {
  const { exitCode, stdout, stderr } = await sandbox.runProgram(file, args);
  assert.ok(
    expectedExitCodes.includes(exitCode),
    `${file} ${args.join(' ')} exited with ${exitCode}:\n${stdout}\n${stderr}`,
  );
  return stdout;
}

try {
  const allRows = JSON.parse(readFileSync(join(EXAMPLE_DIRECTORY, 'triggers.json'), 'utf8'));
  const rows = [true, false].flatMap((label) => allRows.filter((row) => row.should_trigger === label).slice(0, 3));
  sandbox.writeFiles({ 'package.json': { type: 'module' }, 'queries.json': rows, 'consumer.ts': API_CONSUMER });
  cpSync(join(EXAMPLE_DIRECTORY, 'SKILL.md'), join(sandbox.cwd, 'skill/SKILL.md'));
  const packageSource = process.argv[2] ?? (await createTarball(sandbox.tmp));
  // npm 12 refuses a git URL without `--allow-git`.
  await execa('npm', ['install', '--no-audit', '--no-fund', '--allow-git=root', packageSource, '@types/node@26'], {
    cwd: sandbox.cwd,
  });

  const installedFiles = readdirSync(join(sandbox.cwd, 'node_modules/skill-trigger'));
  assert.deepEqual(installedFiles.filter((name) => name !== 'node_modules').sort(), PUBLISHED_FILES);

  const executable = join(sandbox.cwd, 'node_modules/.bin/skill-trigger');
  const runCommand = async (name, ...flags) =>
    JSON.parse(
      await runProgram(executable, [name, 'skill', '--eval-set', 'queries.json', '--offline', ...flags], [0, 1]),
    );
  assert.equal((await runCommand('run-eval')).summary.total, rows.length);
  assert.equal((await runCommand('run-loop', '--max-iterations=2', '--report=loop.html')).iterations_run, 2);
  assert.match(sandbox.readFile('loop.html'), /Simulated/);

  const compilerFlags = ['--strict', '--module', 'nodenext', '--target', 'esnext', '--types', 'node'];
  await runProgram(join(ROOT, 'node_modules/.bin/tsc'), [...compilerFlags, 'consumer.ts']);
  assert.equal(await runProgram('node', ['consumer.js']), `${rows.length} true`);
  console.log('Installed outside the checkout: run-eval, run-loop, its report and a typed import work.');
} finally {
  sandbox.remove();
}
