import seedrandom from 'seedrandom';
import { callSkill, replyWithText } from '../../test/support/model.ts';
import { formatTable } from '../table.ts';
import { createSkillTriggerTool } from '../tools/skill-trigger.ts';
import { runTrial } from '../trial.ts';

const SKILL_NAMES = Array.from({ length: 10 }, (_, index) => `skill-${index}`);
const QUERIES = Array.from({ length: 100 }, (_, index) => ({
  query: `Request number ${index}`,
  expected_skill: index < 80 ? SKILL_NAMES[index % 10] : null,
}));
const FILES = {
  ...Object.fromEntries(
    SKILL_NAMES.map((name) => [`skills/${name}/SKILL.md`, `---\ndescription: Use for ${name}.\n---\nWork.`]),
  ),
  'routing.json': QUERIES,
};
const RANDOM_SKILL_PROBABILITY = 0.2;

export const CASE_NAMES = ['skill-trigger'];

export async function runSuite({ signal }) {
  const random = seedrandom('library');
  function respondToQuery({ query }) {
    const queryNumber = QUERIES.findIndex((row) => row.query === query);
    const isRandom = random() < RANDOM_SKILL_PROBABILITY;
    const name = isRandom
      ? SKILL_NAMES[Math.floor(random() * SKILL_NAMES.length)]
      : QUERIES[queryNumber].expected_skill;
    return { queryNumber, blocks: [name ? callSkill(name) : replyWithText('Done.')] };
  }
  const tool = createSkillTriggerTool('run-eval', FILES, ['run-eval', 'skills', '--eval-set', 'routing.json']);
  const { runCount, seconds, output } = await runTrial(tool, respondToQuery, signal);
  const runsPerQuery = (runCount / QUERIES.length).toFixed(2);
  return formatTable(
    ['Skills', 'Queries', 'Without a verdict', 'Runs', 'Runs per query', 'Seconds'],
    [[SKILL_NAMES.length, QUERIES.length, output.summary.errored, runCount, runsPerQuery, seconds.toFixed(0)]],
  );
}
