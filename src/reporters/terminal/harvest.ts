import type { DraftReport, Proposal, QueryHarvest, SkillHarvest } from '../../formats/harvest.ts';
import type { ScanSummary } from '../../formats/transcript-scan.ts';
import { formatCount, SIMULATED_NOTICE } from '../../util/text/format.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { formatCaseTitle } from '../messages/conversation.ts';
import { formatUsage } from '../messages/evaluation.ts';
import { colors, formatField, formatUnwrappedField, joinLines, truncateToWidth } from './layout.ts';

const MAX_LISTED_PROPOSALS = 20;
const PROPOSAL_LABEL_WIDTH = 11;

export function formatScanSummary({ transcripts, changed }: ScanSummary): string {
  return formatField(
    'Read',
    `${formatCount(transcripts, 'transcript')}, ${changed.toLocaleString('en')} new or changed`,
  );
}

function formatProposal({ kind, skill, ...evalCase }: Proposal): string {
  const label =
    kind === 'missed'
      ? colors.yellow('missed'.padEnd(PROPOSAL_LABEL_WIDTH))
      : colors.dim('triggered'.padEnd(PROPOSAL_LABEL_WIDTH));
  return label + truncateToWidth(`${skill}: ${formatCaseTitle(evalCase)}`, PROPOSAL_LABEL_WIDTH);
}

export function formatQueryHarvest(harvest: QueryHarvest): string {
  const { proposals, file } = harvest;
  if (proposals.length === 0) return joinLines(formatScanSummary(harvest), formatField('Proposed', 'nothing new'));
  const missedCount = proposals.filter(({ kind }) => kind === 'missed').length;
  return joinLines(
    ...proposals.slice(0, MAX_LISTED_PROPOSALS).map(formatProposal),
    '',
    formatScanSummary(harvest),
    formatField(
      'Proposed',
      `${formatCount(proposals.length, 'query')} (${missedCount.toLocaleString('en')} missed) in ${file}`,
    ),
    colors.dim(formatUnwrappedField('Next', 'accept or dismiss them, in the directory of your skills:')),
    colors.dim(formatUnwrappedField('', formatCommand('skill-trigger', 'review', '--proposals', file))),
  );
}

function formatDraft(draft: DraftReport, isSimulated: boolean): string {
  const { name, status, score, problem } = draft;
  const label = { passed: 'Passed', failed: problem ? 'Blocked' : 'Failed', installed: 'Installed' }[status];
  const scoreText = score ? `, ${score.passed} of ${formatCount(score.total, 'query')}` : '';
  const loopCommand = formatCommand('skill-trigger', 'run-loop', draft.dir, ...(isSimulated ? ['--offline'] : []));
  return joinLines(
    formatField(label, `${name}${scoreText}: ${draft.dir}`),
    problem ? formatField('', problem) : status === 'failed' && colors.dim(formatUnwrappedField('', loopCommand)),
  );
}

export function formatSkillHarvest(harvest: SkillHarvest): string {
  const { drafts, skipped, waiting, simulated, spend, stopped } = harvest;
  const canInstall = !simulated && drafts.some(({ status }) => status === 'passed');
  return joinLines(
    formatScanSummary(harvest),
    ...skipped.map(({ prompt, reason }) => formatField('Skipped', `"${toSingleLine(prompt).slice(0, 60)}": ${reason}`)),
    ...drafts.map((draft) => formatDraft(draft, simulated)),
    drafts.length === 0 && formatField('Drafted', 'nothing new'),
    formatField('Pending', `${formatCount(waiting, 'task')} that may recur`),
    spend && formatField('Usage', formatUsage(spend)),
    !!stopped && colors.red(formatField('Stopped', stopped)),
    simulated && colors.yellow(SIMULATED_NOTICE),
    canInstall &&
      colors.dim(
        formatUnwrappedField('Next', 'review the drafts, delete any that you do not need, then add --install'),
      ),
  );
}
