import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { execaNode } from 'execa';
import yargs from 'yargs';
import { ROOT } from '../test/support/sandbox.ts';
import { describeMachine } from './machine.ts';

// Each suite exports `CASE_NAMES`, and `runSuite(options)`, which resolves to Markdown.
const SUITE_NAMES = readdirSync(new URL('suites', import.meta.url)).map((file) => basename(file, '.ts'));

function parseOptions() {
  return yargs(process.argv.slice(2))
    .scriptName('npm run bench --')
    .command('$0 [suite]', 'Time skill-trigger and other tools against a simulated model', (command) =>
      command.positional('suite', { choices: SUITE_NAMES, default: 'run-eval' }),
    )
    .options({
      repeats: { type: 'number', default: 3, describe: 'Trials of each case; the median is reported' },
      only: { type: 'string', describe: 'Cases or tools to run, separated by commas' },
      'skill-creator': { type: 'string', describe: 'A checkout of anthropics/skills' },
      skills: { type: 'string', describe: 'A directory of skills, for the commands suite' },
      verbose: { type: 'boolean', describe: "Print the model's cost log after each trial" },
    })
    .parserConfiguration({ 'duplicate-arguments-array': false })
    .version(false)
    .strict()
    .fail(false)
    .parse();
}

async function runBenchmark(signal) {
  const options = parseOptions();
  if (!Number.isInteger(options.repeats) || options.repeats < 1)
    throw new Error('--repeats must be a positive integer.');
  const { CASE_NAMES, runSuite } = await import(`./suites/${options.suite}.ts`);
  const caseNames = options.only?.split(',') ?? CASE_NAMES;
  const unknownName = caseNames.find((name) => !CASE_NAMES.includes(name));
  if (unknownName !== undefined)
    throw new Error(`--only: "${unknownName}" is not in the ${options.suite} suite. Use ${CASE_NAMES.join(', ')}.`);

  // The suites time `dist`, which must match the current source.
  await execaNode('scripts/build.ts', { cwd: ROOT, cancelSignal: signal });
  const report = await runSuite({ ...options, caseNames, signal });
  console.log(`Simulated: no real model was used. This measures the tools, not Claude.
${await describeMachine()}. Repeated trials are reported as their median.

${report}`);
}

const controller = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => controller.abort(new Error('Interrupted.')));

await runBenchmark(controller.signal).catch((error) => {
  console.error(error.message);
  process.exitCode = controller.signal.aborted ? 130 : 2;
});
