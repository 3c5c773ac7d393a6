import { computeMedian } from '../median.ts';
import { BUILT_CLI, createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { timeNodeProcess } from '../time-process.ts';
import { repeatTrial } from '../trial.ts';

const CASES = {
  one: { label: '1 skill', skillCount: 1, flags: [] },
  collection: { label: '200 skills', skillCount: 200, flags: [] },
  installed: { label: '200 skills, `--installed`', skillCount: 200, flags: ['--installed'] },
  large: { label: '2,000 skills', skillCount: 2000, flags: [] },
};

export const CASE_NAMES = Object.keys(CASES);

/** Each skill has a description of 400 characters, a body of 200 lines and 20 queries. */
function createSkillFiles(skillIndex) {
  const name = `skill-${skillIndex}`;
  const description = `Handles subject ${skillIndex}. `.padEnd(400, 'Use it when asked about that subject. ');
  const body = 'One step of the instructions.\n'.repeat(200);
  const queries = Array.from({ length: 20 }, (_, index) => ({
    query: `Request ${index} on subject ${skillIndex}, about topic-${index}a and topic-${index}b`,
    should_trigger: index < 10,
  }));
  return [
    [`.claude/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: ${description}\n---\n${body}`],
    [`.claude/skills/${name}/triggers.json`, queries],
  ];
}

export async function runSuite({ caseNames, repeats, signal }) {
  const rows = [];
  for (const { label, skillCount, flags } of caseNames.map((name) => CASES[name])) {
    const files = Object.fromEntries(Array.from({ length: skillCount }, (_, index) => createSkillFiles(index)).flat());
    using sandbox = createBenchmarkSandbox();
    sandbox.writeFiles(files);
    const trials = await repeatTrial(repeats, () => timeNodeProcess(sandbox, [BUILT_CLI, 'inspect', ...flags], signal));
    rows.push([label, computeMedian(trials, 'cpuSeconds').toFixed(1), computeMedian(trials, 'megabytes').toFixed(0)]);
  }
  return formatTable(['`inspect`', 'CPU seconds', 'Peak MB'], rows);
}
