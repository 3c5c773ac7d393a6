import { formatCostLog } from '../cost-log.ts';
import { computeMedian } from '../median.ts';
import { formatTable } from '../table.ts';
import { createPluginEvalTool } from '../tools/plugin-eval.ts';
import { INPUT_FILES, INPUT_FLAGS, readJsonOutput, readTriggerRates } from '../tools/shared-inputs.ts';
import { createSkillCreatorTool } from '../tools/skill-creator.ts';
import { createSkillTriggerTool } from '../tools/skill-trigger.ts';
import { runTrial } from '../trial.ts';
import { countCorrectVerdicts, createWorkloadScript, QUERIES } from '../workload.ts';

const TOOL_FACTORIES = {
  'skill-trigger': () => createRunEvalTool(),
  'skill-trigger-10': () => createRunEvalTool(10),
  'skill-trigger-8': () => createRunEvalTool(8),
  'skill-creator': (options) => createSkillCreatorTool(options.skillCreator),
  'plugin-eval': () => createPluginEvalTool(8),
};

const COMPARISONS = [
  ['`run_eval.py`, our defaults', 'skill-trigger', 'skill-creator'],
  ['`plugin eval`, our defaults', 'skill-trigger', 'plugin-eval'],
  ['`run_eval.py`, 10 workers each', 'skill-trigger-10', 'skill-creator'],
  ['`plugin eval`, 8 workers each', 'skill-trigger-8', 'plugin-eval'],
];

const SKIP_NOTE = '`run_eval.py` was skipped: pass a checkout of anthropics/skills with `--skill-creator DIR`.';

export const CASE_NAMES = Object.keys(TOOL_FACTORIES);

function createRunEvalTool(workerCount) {
  const label = `\`skill-trigger run-eval\`, ${workerCount ? `${workerCount} workers` : 'defaults'}`;
  const args = ['run-eval', ...INPUT_FLAGS, '--json', ...(workerCount ? ['--num-workers', String(workerCount)] : [])];
  function readOutput(processResult) {
    const runs = readJsonOutput(processResult).results.flatMap(({ run_details }) => run_details);
    const slowestRunSeconds = Math.max(...runs.map(({ seconds }) => seconds));
    return Object.assign(readTriggerRates(processResult), { slowestRunSeconds });
  }
  return { ...createSkillTriggerTool(label, INPUT_FILES, args), readOutput };
}

function summarizeTrials({ tool, trials }) {
  const medians = ['correctCount', 'seconds', 'cost', 'runCount', 'slowestRunRatio'].map((key) => [
    key,
    computeMedian(trials, key),
  ]);
  return { label: tool.label, ...Object.fromEntries(medians) };
}

function formatSummaries(summaries) {
  const rows = [...summaries.values()].map(({ label, correctCount, seconds, cost, runCount, slowestRunRatio }) => [
    label,
    `${correctCount} of ${QUERIES.length}`,
    seconds.toFixed(1),
    Math.round(cost / 1000),
    runCount,
    slowestRunRatio ? slowestRunRatio.toFixed(2) : '',
  ]);
  return (
    rows.length > 0 &&
    formatTable(['Tool', 'Correct verdicts', 'Seconds', 'Cost (thousands)', 'Runs', 'Time / slowest run'], rows)
  );
}

function formatRatios(summaries) {
  const rows = COMPARISONS.flatMap(([label, ...names]) => {
    const [skillTrigger, otherTool] = names.map((name) => summaries.get(name));
    if (!skillTrigger || !otherTool) return [];
    return [
      [label, (otherTool.seconds / skillTrigger.seconds).toFixed(2), (skillTrigger.cost / otherTool.cost).toFixed(3)],
    ];
  });
  return rows.length > 0 && formatTable(['skill-trigger against', 'Speedup', 'Cost ratio'], rows);
}

export async function runSuite(options) {
  const skipsSkillCreator = options.caseNames.includes('skill-creator') && !options.skillCreator;
  const measurements = options.caseNames
    .filter((name) => !(skipsSkillCreator && name === 'skill-creator'))
    .map((name) => ({ name, tool: TOOL_FACTORIES[name](options), trials: [] }));

  // The tools are interleaved, so that a period of high machine load does not affect only one of them.
  for (let trialNumber = 1; trialNumber <= options.repeats; trialNumber++) {
    for (const { name, tool, trials } of measurements) {
      const trial = await runTrial(tool, createWorkloadScript(trialNumber), options.signal);
      const slowestRunRatio = trial.seconds / trial.output.slowestRunSeconds;
      trials.push({ ...trial, slowestRunRatio, correctCount: countCorrectVerdicts(trial.output) });
      console.error(`${name}, ${trialNumber} of ${options.repeats}: ${trial.seconds.toFixed(1)} s`);
      if (options.verbose) console.error(`\n${formatCostLog(trial.costLog)}\n`);
    }
  }

  const summaries = new Map(measurements.map((measurement) => [measurement.name, summarizeTrials(measurement)]));
  return [formatSummaries(summaries), formatRatios(summaries), skipsSkillCreator && SKIP_NOTE]
    .filter(Boolean)
    .join('\n\n');
}
