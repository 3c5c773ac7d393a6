import type { Diagnosis, DiagnosisCause } from '../../formats/diagnosis.ts';
import type { Run, RunPlan } from '../../formats/evaluation.ts';
import { formatCount } from '../../util/text/format.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { formatDiagnoseCommand, formatRewriteCommands, getSkillPath } from './commands.ts';
import type { CauseContext } from './measured-causes.ts';

/** Lists what to try beyond the remedies of `causes`. */
export function listNextSteps(
  { context, plan, isInstalled }: { context: CauseContext; plan: RunPlan; isInstalled: boolean },
  status: Diagnosis['status'],
  causes: DiagnosisCause[],
  runs: Run[],
): Diagnosis['next_steps'] {
  const { skill, options, configuration, session } = context;
  const hookCount = plan.not_included?.find(({ kind, flag }) => kind === 'hooks' && flag)?.count;
  const hasCompetitor = causes.some(({ kind }) => kind === 'competitor');
  const needsRewrite = status === 'inconclusive' && causes.length === 0;
  const personalDirectory = configuration.getPersonalSkillsDirectory();
  return [
    !isInstalled &&
      !skill.plugin && {
        reason: `${session.adapter.displayName} does not load ${getSkillPath(skill)}, so the runs added it. To install it:`,
        command: `${formatCommand('mkdir', '-p', personalDirectory)}\n${formatCommand('cp', '-R', getSkillPath(skill), personalDirectory)}`,
      },
    ((hasCompetitor && !causes.some(({ kind }) => kind === 'description')) || needsRewrite) && {
      reason: hasCompetitor
        ? `To keep both skills instead, search for a description with which ${skill.listedName} triggers:`
        : 'Search for a description that triggers more reliably:',
      command: formatRewriteCommands(skill, options),
    },
    status !== 'triggers' &&
      runs.some(({ miss }) => miss === 'began-writing') && {
        reason: 'Some runs ended when the model began to edit. To test a skill that triggers after the work:',
        command: formatDiagnoseCommand({ ...options, fullRun: true }),
      },
    !!hookCount && {
      reason: `${formatCount(hookCount, 'hook was', 'hooks were')} not tested. This runs your hooks, with your rights:`,
      command: formatDiagnoseCommand({ ...options, hooks: true }),
    },
  ].filter((step) => step !== false);
}
