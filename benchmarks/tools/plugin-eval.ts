import { QUERIES, RUNS_PER_QUERY, SKILL_MD, SKILL_NAME } from '../workload.ts';

const renderPrompt = (query) => `---
max_turns: 4
runs: ${RUNS_PER_QUERY}
allowed_tools: [Read, Glob, Grep, Skill]
---
${query}
`;

// Negative queries use this grader too, so that the pass rate of every case is its trigger rate.
const GRADER = `---
type: tool_used
tool: Skill
input_match: '"bench:${SKILL_NAME}"'
---
`;

const CASE_FILES = QUERIES.flatMap(({ query }, index) => {
  const directory = `plugin/evals/${String(index + 1).padStart(2, '0')}`;
  return [
    [`${directory}/prompt.md`, renderPrompt(query)],
    [`${directory}/graders/triggered.md`, GRADER],
  ];
});

function readPassRates(_processResult, sandbox) {
  const { cases } = JSON.parse(sandbox.readFile('result.json'));
  const computePassRate = (runs) => runs.filter((run) => run.passed).length / runs.length;
  return new Map(cases.map(({ promptMarkdown, arms }) => [promptMarkdown, computePassRate(arms.with)]));
}

export function createPluginEvalTool(workerCount) {
  const flags = ['-j', String(workerCount), '--ablation', 'none'];
  const args = ['plugin', 'eval', 'plugin', ...flags, '--no-publish', '--trust-plugin', '--json', 'result.json'];
  return {
    label: `\`claude plugin eval ${flags.join(' ')}\`, 4 turns`,
    files: {
      'plugin/.claude-plugin/plugin.json': { name: 'bench' },
      [`plugin/skills/${SKILL_NAME}/SKILL.md`]: SKILL_MD,
      ...Object.fromEntries(CASE_FILES),
    },
    startProcess: (sandbox, options) => sandbox.runClaude(args, options),
    readOutput: readPassRates,
  };
}
