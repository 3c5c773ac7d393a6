import type { Command } from './command.ts';
import { checkCommand } from './commands/check.ts';
import { compareCommand } from './commands/compare.ts';
import { curateCommand } from './commands/curate.ts';
import { diagnoseCommand } from './commands/diagnose.ts';
import { forgeCommand } from './commands/forge.ts';
import { harvestQueriesCommand, harvestSkillsCommand } from './commands/harvest.ts';
import { inspectCommand } from './commands/inspect.ts';
import { packCommand } from './commands/pack.ts';
import { reportCommand } from './commands/report.ts';
import { reviewCommand } from './commands/review.ts';
import { runEvalCommand } from './commands/run-eval.ts';
import { runLoopCommand } from './commands/run-loop.ts';
import { suggestCommand } from './commands/suggest.ts';

/** The commands by task, in the order of `--help`. */
export const COMMAND_GROUPS: Record<string, Command[]> = {
  'Find a problem': [diagnoseCommand, inspectCommand],
  'Build an eval set': [suggestCommand, harvestQueriesCommand, reviewCommand],
  'Measure and improve': [runEvalCommand, runLoopCommand, compareCommand],
  'Check in CI, and report': [checkCommand, reportCommand],
  'Create, release and retire skills': [forgeCommand, harvestSkillsCommand, packCommand, curateCommand],
};

export const COMMANDS: Command[] = Object.values(COMMAND_GROUPS).flat();
