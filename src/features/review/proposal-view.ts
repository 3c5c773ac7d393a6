import type { EditableSet } from '../../eval-sets/editable-set.ts';
import { indexSkills } from '../../eval-sets/skill-names.ts';
import { createEvalCase, getCaseId } from '../../formats/eval-case.ts';
import { listProposals } from '../harvest/index.ts';
import type { createSetView } from './set-view.ts';

/** Returns the proposals for the skills under review, each with its destination. Omits those that it already has. */
export function createProposalViews(file: string, sets: EditableSet[], setViews: ReturnType<typeof createSetView>[]) {
  const { resolveName } = indexSkills(sets[0]?.skills ?? [], sets[0]?.competitors);
  const existingLabels = new Set(
    setViews.flatMap(({ rows }) => rows.map((row) => `${row.skill} ${getCaseId(createEvalCase(row))}`)),
  );
  return listProposals(file).flatMap((proposal) => {
    const skill = resolveName(proposal.skill, { file }) ?? '';
    const destination = setViews.find(({ skillNames, revision }) => revision && skillNames.includes(skill));
    if (!destination || existingLabels.has(`${skill} ${getCaseId(createEvalCase(proposal))}`)) return [];
    return { ...proposal, skill, file: destination.file };
  });
}
