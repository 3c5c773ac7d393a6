import type { CuratedSkill, Curation, Restoration } from '../../formats/curate.ts';
import { formatList } from '../../util/text/format.ts';
import { formatScanSummary } from './harvest.ts';
import { formatBudgetShare } from './inspect.ts';
import { colors, formatColumns, formatField, joinLines } from './layout.ts';

const ACTION_LABELS = {
  stale: { planned: 'Mark stale', applied: 'Now stale' },
  active: { planned: 'Mark active', applied: 'Now active' },
  archive: { planned: 'Archive', applied: 'Archived' },
};
const MAX_LISTED_MERGES = 10;

function buildSkillRow(skill: CuratedSkill): string[] {
  return [
    skill.name,
    skill.scope,
    skill.auto ? `auto, ${skill.status ?? 'active'}` : '',
    skill.uses.toLocaleString('en'),
    skill.last_used?.slice(0, 10) ?? 'no record',
    String(skill.idle_days),
    formatBudgetShare(skill),
  ];
}

function formatActions({ skills, snapshot }: Curation): string {
  const actionLines = Object.entries(ACTION_LABELS).flatMap(([action, { planned, applied }]) => {
    const skillNames = skills.filter((skill) => skill.action === action).map(({ name }) => name);
    return skillNames.length > 0 ? formatField(snapshot ? applied : planned, skillNames.join(', ')) : [];
  });
  if (actionLines.length === 0) return formatField('Plan', 'nothing to change');
  return joinLines(
    ...actionLines,
    snapshot
      ? formatField('Snapshot', `${snapshot}; skill-trigger curate --restore undoes this`)
      : colors.yellow('No skill was changed. Add --apply to make these changes.'),
  );
}

export function formatCuration(curation: Curation): string {
  const { skills, merges, merges_file } = curation;
  const proposals = merges.map(({ keep, fold, basis }) => `${fold} into ${keep} (${basis})`);
  return joinLines(
    formatColumns(['Skill', 'Scope', 'Status', 'Uses', 'Last use', 'Idle days', 'Listing'], skills.map(buildSkillRow)),
    '',
    formatScanSummary(curation),
    !!merges_file && formatField('Could merge', `${formatList(proposals, MAX_LISTED_MERGES)}; see ${merges_file}`),
    formatActions(curation),
  );
}

export function formatRestoration({ snapshot, restored, left }: Restoration): string {
  return joinLines(
    formatField('Restored', restored.join(', ') || 'nothing'),
    ...left.map((skipped) => colors.yellow(formatField('Skipped', `${skipped.dir}: ${skipped.reason}`))),
    formatField('Snapshot', snapshot),
  );
}
