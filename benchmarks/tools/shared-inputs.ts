// skill-trigger and skill-creator accept the same files and flags, and print compatible results.
import { EVAL_SET, SKILL_MD, SKILL_NAME } from '../workload.ts';

export const INPUT_FILES = { [`skills/${SKILL_NAME}/SKILL.md`]: SKILL_MD, 'eval-set.json': EVAL_SET };
export const INPUT_FLAGS = ['--skill-path', `skills/${SKILL_NAME}`, '--eval-set', 'eval-set.json'];

export const readJsonOutput = ({ stdout }) => JSON.parse(stdout);

export function readTriggerRates(processResult) {
  return new Map(readJsonOutput(processResult).results.map((row) => [row.query, row.trigger_rate]));
}
