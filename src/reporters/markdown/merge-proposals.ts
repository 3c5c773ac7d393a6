import type { CuratedSkill, Merge } from '../../formats/curate.ts';
import { formatCount } from '../../util/text/format.ts';
import { escapeMarkdown, formatInlineCode, formatTable, joinBlocks, MARKDOWN_MARK } from './syntax.ts';

/** `curate` recognizes its own output file by this prefix, so it must not change. */
export const MERGES_HEADING = `${MARKDOWN_MARK}\n\n# Merge proposals`;

export function renderMergeProposals(merges: Merge[], skills: CuratedSkill[]): string {
  if (merges.length === 0) return joinBlocks(MERGES_HEADING, 'No skills overlap.');
  const formatSkillCell = (name: string) => {
    const skill = skills.find((candidate) => candidate.name === name);
    return `${formatInlineCode(name)}, ${formatCount(skill?.uses ?? 0, 'use')}, in ${formatInlineCode(skill?.file ?? '')}`;
  };
  return joinBlocks(
    MERGES_HEADING,
    'Nothing has been merged. Move the unique content of the source skill into the target skill, or reword the two ' +
      'descriptions so that they differ. Then measure again with `run-eval`.',
    formatTable(
      ['Source', 'Target', 'Basis', 'Reason'],
      merges.map(({ keep, fold, basis, reason }) => [
        formatSkillCell(fold),
        formatSkillCell(keep),
        basis,
        escapeMarkdown(reason),
      ]),
    ),
  );
}
