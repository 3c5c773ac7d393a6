import { getSchemaKey, replyWithStructuredOutput, replyWithText } from '../../test/support/model.ts';
import { formatCostLog } from '../cost-log.ts';
import { computeMedian } from '../median.ts';
import { formatTable } from '../table.ts';
import { INPUT_FILES, INPUT_FLAGS, readJsonOutput } from '../tools/shared-inputs.ts';
import { createSkillCreatorTool } from '../tools/skill-creator.ts';
import { createSkillTriggerTool } from '../tools/skill-trigger.ts';
import { repeatTrial, runTrial } from '../trial.ts';
import { createWorkloadScript, DESCRIPTION, QUERIES, replyInFull, TRIGGER_STEPS } from '../workload.ts';

const POSITIVE_QUERIES = QUERIES.filter(({ shouldTrigger }) => shouldTrigger);

/** The positive queries that fail with the original description, in each scenario. */
const FAILING_QUERIES = {
  unmodified: POSITIVE_QUERIES.filter(({ triggers }) => !triggers),
  weak: POSITIVE_QUERIES.slice(1),
};

/** The first candidate of each of these rounds raises the level by 1. */
const IMPROVING_ROUNDS = [1, 3];
const MODEL_FLAGS = ['--model', 'opus'];

const TOOL_FACTORIES = {
  'skill-trigger': () =>
    createSkillTriggerTool('`skill-trigger run-loop`, defaults', INPUT_FILES, [
      'run-loop',
      ...INPUT_FLAGS,
      ...MODEL_FLAGS,
    ]),
  'skill-creator': ({ skillCreator: checkout }) =>
    checkout && {
      ...createSkillCreatorTool(checkout, 'run_loop', [...MODEL_FLAGS, '--report', 'none']),
      readOutput: readJsonOutput,
    },
};

export const CASE_NAMES = Object.keys(TOOL_FACTORIES);

const readLevel = (text) => Number(/Level (\d)/.exec(text)?.[1] ?? 0);

/** A description that starts with `Level N` fixes N thirds of `failingQueries`. */
function createLoopScript(seed, failingQueries) {
  const respondToQuery = createWorkloadScript(seed, (row, listing) => {
    const level = readLevel(listing);
    if (!failingQueries.includes(row)) return row.steps;
    if (failingQueries.indexOf(row) % 3 < level) return row.triggers ? row.steps : TRIGGER_STEPS;
    return row.triggers ? [replyInFull] : row.steps;
  });
  let currentRound = 0;
  function createCandidate(candidateNumber) {
    const isApplied = (round) => round < currentRound || (round === currentRound && candidateNumber === 1);
    const level = IMPROVING_ROUNDS.filter(isApplied).length;
    return `Level ${level}, wording ${currentRound}.${candidateNumber}. ${DESCRIPTION}`;
  }
  return (context) => {
    const isSkillCreatorRewrite = context.query.includes('<new_description>');
    const schemaKey = getSchemaKey(context);
    if (schemaKey === 'concerns') return { blocks: [replyWithStructuredOutput({ concerns: [] })] };
    if (!isSkillCreatorRewrite && !schemaKey) return respondToQuery(context);
    currentRound++;
    const block = isSkillCreatorRewrite
      ? replyWithText(`<new_description>${createCandidate(1)}</new_description>`)
      : replyWithStructuredOutput({ descriptions: [1, 2, 3].map(createCandidate) });
    return { blocks: [block] };
  };
}

const COLUMNS = {
  Iterations: ({ output }) => output.iterations_run,
  "Winner's level": ({ output }) => readLevel(output.best_description),
  Seconds: ({ seconds }) => seconds,
  'Cost (thousands)': ({ cost }) => cost / 1000,
  Runs: ({ runCount }) => runCount,
};

// Trials run one at a time, because starting processes is limited by the CPU.
export async function runSuite(options) {
  const tools = options.caseNames.flatMap((name) => TOOL_FACTORIES[name](options) ?? []);
  const rows = [];
  const ratioRows = [];
  for (const [scenario, failingQueries] of Object.entries(FAILING_QUERIES)) {
    const summaries = [];
    for (const tool of tools) {
      const trials = await repeatTrial(options.repeats, async (seed) => {
        const trial = await runTrial(tool, createLoopScript(seed, failingQueries), options.signal);
        if (options.verbose) console.error(`\n${formatCostLog(trial.costLog)}\n`);
        return { ...trial, ...Object.fromEntries(Object.entries(COLUMNS).map(([key, read]) => [key, read(trial)])) };
      });
      rows.push([scenario, tool.label, ...Object.keys(COLUMNS).map((key) => Math.round(computeMedian(trials, key)))]);
      console.error(rows.at(-1).join(', '));
      summaries.push({ seconds: computeMedian(trials, 'seconds'), cost: computeMedian(trials, 'cost') });
    }
    const [ours, peer] = options.caseNames[0] === 'skill-trigger' ? summaries : summaries.toReversed();
    if (peer) ratioRows.push([scenario, (peer.seconds / ours.seconds).toFixed(2), (ours.cost / peer.cost).toFixed(3)]);
  }
  return [
    formatTable(['Original description', 'Tool', ...Object.keys(COLUMNS)], rows),
    ratioRows.length > 0 && formatTable(['Original description', 'Speedup', 'Cost ratio'], ratioRows),
  ]
    .filter(Boolean)
    .join('\n\n');
}
