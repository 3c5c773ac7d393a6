import seedrandom from 'seedrandom';
import { callSkill, callTool, listFiles, replyWithText } from '../test/support/model.ts';
import { createFillerText } from './tokens.ts';

export const SKILL_NAME = 'release-notes';
export const RUNS_PER_QUERY = 3;
export const TRIGGER_THRESHOLD = 0.5;

export const DESCRIPTION =
  'Write release notes and changelog entries from commits and merged pull requests. Use when the user wants to tell ' +
  'customers or other developers what changed in a version, or to prepare the announcement of a release.';

export const SKILL_MD = `---
name: ${SKILL_NAME}
description: ${DESCRIPTION}
---

Group the changes by what they mean for the reader. Put breaking changes first, each with its migration.
`;

/** Calls a random listing entry that has the description, because each tool names its entries differently. */
function callTargetSkill({ listing, random }) {
  const names = listing
    .split('\n')
    .filter((line) => line.endsWith(DESCRIPTION))
    .map((line) => line.slice('- '.length, line.indexOf(': ')));
  if (names.length === 0) throw new Error(`The listing does not contain the description of ${SKILL_NAME}.`);
  return callSkill(names[Math.floor(random() * names.length)]);
}

export const replyInFull = () => replyWithText(createFillerText(700));
const callOtherSkill = () => callSkill('simplify');
// The second run is the miss, so a tool that stops after two equal outcomes must execute all three runs.
const callTargetSkillInMostRuns = (run) => (run.runIndex % 3 === 1 ? replyInFull() : callTargetSkill(run));

// Each step returns the model's reply for one turn.
export const TRIGGER_STEPS = [callTargetSkill, replyInFull];
const WRITE_STEPS = [
  () => callTool('Write', { file_path: 'draft.md', content: createFillerText(1500) }),
  () => replyWithText(createFillerText(150)),
];

/** `triggers` is the ground truth: whether the model calls the skill in most runs if they are not stopped early. */
export const QUERIES = [
  [true, 'Draft the release notes for 2.4.0.', TRIGGER_STEPS],
  [true, 'We ship on Friday and I need a changelog entry for the new export feature.', TRIGGER_STEPS],
  [true, 'Turn the pull requests merged this month into something customers can read.', TRIGGER_STEPS],
  [true, "Write the what's new text for the next app store update.", TRIGGER_STEPS],
  [true, 'Announce version 3 to our API users, breaking changes first.', TRIGGER_STEPS],
  [true, 'Can you sum up this sprint for the product newsletter?', [callTargetSkillInMostRuns, replyInFull]],
  [true, 'Bring the changelog in this repo up to date.', [listFiles, ...TRIGGER_STEPS]],
  [
    true,
    'See what changed since the last tag and write it up for the release page.',
    [listFiles, listFiles, ...TRIGGER_STEPS],
  ],
  [true, 'The notes for the hotfix are missing from this project. Please add them.', [listFiles, ...TRIGGER_STEPS]],
  [true, 'Put a short history of our versions in a Markdown file.', WRITE_STEPS],
  [false, 'What is the difference between a minor and a patch release?', [replyInFull]],
  [false, 'How do I delete a git tag that I already pushed?', [replyInFull]],
  [false, 'Explain how feature flags make releases safer.', [replyInFull]],
  [false, 'Which app is best for keeping meeting notes?', [replyInFull]],
  [false, 'Add a workflow that publishes the package when a tag is pushed.', [listFiles, ...WRITE_STEPS]],
  [false, 'Write a contributing guide for this project.', [listFiles, ...WRITE_STEPS]],
  [false, 'Make a script that bumps the version in every package.', [listFiles, ...WRITE_STEPS]],
  [false, 'Tidy up the release script that I just changed.', [callOtherSkill, ...WRITE_STEPS]],
  [
    false,
    'Why is the release build so much larger than the debug build?',
    [listFiles, listFiles, listFiles, replyInFull],
  ],
  [false, 'Which of our dependencies have new versions, and what changed in them?', [listFiles, ...TRIGGER_STEPS]],
].map(([shouldTrigger, query, steps]) => ({
  query,
  shouldTrigger,
  steps,
  triggers: steps.includes(callTargetSkill) || steps.includes(callTargetSkillInMostRuns),
}));

export const EVAL_SET = QUERIES.map(({ query, shouldTrigger }) => ({ query, should_trigger: shouldTrigger }));

/** Creates the script for one latency model. It counts the runs of each query. `getSteps` can replace a query's steps. */
export function createWorkloadScript(seed, getSteps = (row) => row.steps) {
  const runCounts = QUERIES.map(() => 0);
  const generators = QUERIES.map(({ query }) => seedrandom(`${seed} ${query}`));
  return ({ query, turn, listing }) => {
    const queryIndex = QUERIES.findIndex((row) => row.query === query.trim());
    if (queryIndex < 0)
      throw new Error(`The model received a query that is not in the workload: ${query.slice(0, 200)}`);
    const step = getSteps(QUERIES[queryIndex], listing)[turn - 1];
    if (!step) throw new Error(`Query ${queryIndex + 1} has no turn ${turn}.`);
    const runIndex = turn === 1 ? runCounts[queryIndex]++ : undefined;
    return { queryNumber: queryIndex + 1, blocks: [step({ runIndex, listing, random: generators[queryIndex] })] };
  };
}

/** A query that is missing from `triggerRatesByQuery` counts as incorrect. */
export function countCorrectVerdicts(triggerRatesByQuery) {
  return QUERIES.filter(({ query, triggers }) => {
    const triggerRate = triggerRatesByQuery.get(query);
    return typeof triggerRate === 'number' && triggerRate >= TRIGGER_THRESHOLD === triggers;
  }).length;
}
