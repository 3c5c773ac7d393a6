import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { INPUT_FILES, INPUT_FLAGS, readTriggerRates } from './shared-inputs.ts';

/** `checkout` is the path of a checkout of anthropics/skills. */
export function createSkillCreatorTool(checkout, scriptName = 'run_eval', extraFlags = []) {
  const directory = resolve(checkout, 'skills/skill-creator');
  if (!existsSync(join(directory, 'scripts/run_eval.py')))
    throw new Error(
      `${directory} has no scripts/run_eval.py. Pass a checkout of anthropics/skills to --skill-creator.`,
    );
  const env = { PYTHONPATH: directory, PYTHONDONTWRITEBYTECODE: '1' };
  const args = ['-m', `scripts.${scriptName}`, ...INPUT_FLAGS, ...extraFlags];
  return {
    label: `skill-creator \`${scriptName}.py\`, defaults`,
    // The script writes to the nearest `.claude` at or above its working directory, which must be inside the sandbox.
    files: { ...INPUT_FILES, '.claude/.keep': '' },
    startProcess: (sandbox, options) => sandbox.runProgram('python3', args, { ...options, env }),
    readOutput: readTriggerRates,
  };
}
