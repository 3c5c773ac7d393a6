import { readJsonOutput } from './shared-inputs.ts';

/** Creates a tool that runs the built command with `args`. Its output is the JSON result. */
export function createSkillTriggerTool(label, files, args) {
  return {
    label,
    files,
    startProcess: (sandbox, options) => sandbox.runCli(args, options),
    readOutput: readJsonOutput,
  };
}
