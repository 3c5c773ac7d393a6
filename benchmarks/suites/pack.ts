import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { callSkill, replyWithText, startModel } from '../../test/support/model.ts';
import { computeMedian } from '../median.ts';
import { BUILT_CLI, createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { timeNodeProcess } from '../time-process.ts';
import { repeatTrial } from '../trial.ts';

const CASES = {
  small: { label: 'SKILL.md alone', pageCount: 0, qualityCaseCount: 0 },
  large: { label: '3,000 pages of reference', pageCount: 3000, qualityCaseCount: 0 },
  binary: { label: 'One incompressible file of 150 MB', pageCount: 0, qualityCaseCount: 0, binaryMegabytes: 150 },
  cases: { label: '8 quality cases of 3 runs', pageCount: 0, qualityCaseCount: 8 },
};
const PAGE = 'One line of a reference page, with a value: 12.\n'.repeat(100);

export const CASE_NAMES = Object.keys(CASES);

function createSkillFiles({ pageCount, qualityCaseCount, binaryMegabytes }) {
  const files = {
    'pdf/SKILL.md': '---\nname: pdf\ndescription: Merge PDF files\nversion: 1.0.0\n---\nMerge them.\n',
    'pdf/evals/triggers.json': [
      { query: 'merge them', should_trigger: true },
      { query: 'a poem', should_trigger: false },
    ],
  };
  if (binaryMegabytes) files['pdf/assets/data.bin'] = randomBytes(binaryMegabytes * 2 ** 20);
  for (let index = 0; index < pageCount; index++) files[`pdf/references/${index}.md`] = PAGE + index;
  for (let index = 0; index < qualityCaseCount; index++) {
    files[`pdf/evals/${index}/prompt.md`] = '/pdf:pdf Join them';
    files[`pdf/evals/${index}/graders/done.md`] = '---\ntype: regex\npattern: Done\n---\n';
  }
  return files;
}

const respondToQuery = ({ query }) => (query === 'merge them' ? callSkill('pdf') : replyWithText('Done.'));

async function timePack(counts, signal) {
  using resources = new DisposableStack();
  const model = resources.adopt(await startModel(respondToQuery), (server) => server.close());
  using sandbox = createBenchmarkSandbox(model.url);
  sandbox.writeFiles(createSkillFiles(counts));
  const usage = await timeNodeProcess(sandbox, [BUILT_CLI, 'pack', 'pdf', '--out-dir', 'out'], signal);
  if (!existsSync(join(sandbox.cwd, 'out/pdf-1.0.0.zip'))) throw new Error('pack wrote no package.');
  return usage;
}

export async function runSuite({ caseNames, repeats, signal }) {
  const rows = [];
  for (const { label, ...counts } of caseNames.map((name) => CASES[name])) {
    const trials = await repeatTrial(repeats, () => timePack(counts, signal));
    rows.push([label, computeMedian(trials, 'cpuSeconds').toFixed(1), computeMedian(trials, 'megabytes').toFixed(0)]);
  }
  return formatTable(['`pack`, with 2 queries', 'CPU seconds', 'Peak MB'], rows);
}
