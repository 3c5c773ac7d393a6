import { formatLocation } from '../../eval-sets/messages.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import { readQueries, requireSingleSkill, resolveSkillSelection } from '../../session/skill-selection.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { hasEvalSet } from './commands.ts';
import type { DiagnoseOptions, ResolvedDiagnoseOptions } from './options.ts';
import { DIAGNOSE_OPTIONS, MAX_QUERY_COUNT } from './options.ts';

/** Returns no query if the skill has no eval set, because the checks of the listing need none. */
function readPositives(selection: SkillSelection, skill: Skill, options: ResolvedDiagnoseOptions) {
  const { query } = options;
  if (query?.trim() === '') throw new UserError('--query is empty. Pass a prompt that should trigger the skill.');
  const label = { skill: skill.listedName, should_trigger: true };
  if (query !== undefined)
    return { queries: [{ query, ...label, location: '--query' }], rows: [], files: [], notes: [] };
  if (!hasEvalSet(skill, options)) return { queries: [], rows: [], files: [], notes: [] };
  const { queries: allQueries, files, notes } = readQueries(selection, options);
  const positives = allQueries.filter((row) => row.should_trigger && row.skill === skill.listedName);
  if (positives.length > MAX_QUERY_COUNT)
    notes.push(`Diagnosing the first ${MAX_QUERY_COUNT} of ${positives.length} positives. Pass another with --query.`);
  const rows = positives.slice(0, MAX_QUERY_COUNT);
  return { queries: rows.map((row) => ({ ...row, location: formatLocation(row) })), rows, files, notes };
}

/** Validates the options, and reads the skill and its positives. Starts no process. */
export function readDiagnoseInput(userOptions: DiagnoseOptions) {
  const options = { ...resolveOptions(DIAGNOSE_OPTIONS, userOptions), installed: true };
  const selection = resolveSkillSelection(options);
  const skill = requireSingleSkill(selection.skills, options.skillPath, 'diagnose');
  return { options, selection, skill, ...readPositives(selection, skill, options) };
}
