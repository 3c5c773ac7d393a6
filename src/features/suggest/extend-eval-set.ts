import { join } from 'node:path';
import { readTargetRows, renderWithAddedRows } from '../../eval-sets/add-rows.ts';
import { expandFilePattern, isFilePattern } from '../../eval-sets/file-patterns.ts';
import type { EvalSetTarget } from '../../eval-sets/target-contents.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import type { SkillSuggestions } from '../../formats/suggest.ts';
import { validateOutputFiles } from '../../results/output-files.ts';
import { findOwnEvalSets } from '../../session/eval-set-sources.ts';
import type { Session } from '../../session/session.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { writeFileAtomically } from '../../util/files.ts';
import { toDisplayPath } from '../../util/paths.ts';
import type { ResolvedSuggestOptions } from './options.ts';
import { MAX_PROMPT_COMPETITORS, NOTE_PREFIX, suggestQueries } from './suggest-queries.ts';

export const SIMULATED_NOTE = new RegExp(`^${NOTE_PREFIX.simulated}\\b`);

function resolveTarget(skill: Skill, competitors: Skill[], specifiedFiles: string[] = []): EvalSetTarget {
  const files = specifiedFiles.length > 0 ? specifiedFiles : findOwnEvalSets(skill);
  if (files.length > 1)
    throw new UserError(`suggest extends one eval set, but found ${files.join(' and ')}. Select one with --eval-set.`);
  const [file = toDisplayPath(join(skill.directory, 'evals', 'triggers.json'))] = files;
  const owner = specifiedFiles.every(isFilePattern) ? skill.listedName : undefined;
  return { file: specifiedFiles[0] ? expandFilePattern(file, skill.directoryName) : file, owner, skill, competitors };
}

/** Simulated rows in a real eval set would add cost to every later run and distort its scores. */
function rejectMixedSources(file: string, rows: { note?: string }[], isSimulated: boolean): void {
  if (rows.every(({ note = '' }) => SIMULATED_NOTE.test(note) === isSimulated)) return;
  throw new UserError(
    isSimulated
      ? `${file} contains real queries, and simulated queries would distort its scores. Pass a new file with --eval-set.`
      : `${file} contains simulated queries from --offline, which do not test the skill. Delete those rows, or the file, first.`,
  );
}

/** Adds a placeholder row with each possible label in memory, so that an unsuitable file is rejected before any cost. */
function validateStructure(target: EvalSetTarget, { positives, negatives }: ResolvedSuggestOptions): void {
  const positiveLabels = [{ should_trigger: true }];
  const negativeLabels = [undefined, ...target.competitors.slice(0, MAX_PROMPT_COMPETITORS)].map((competitor) => ({
    should_trigger: false,
    instead: competitor?.listedName,
  }));
  const labels = [...(positives > 0 ? positiveLabels : []), ...(negatives > 0 ? negativeLabels : [])];
  const rows = labels.map((label, index) => ({ ...label, query: `placeholder query ${index}`, note: 'placeholder' }));
  renderWithAddedRows(target, rows);
}

/** An eval set that has been validated for new rows. */
export interface SuggestionJob {
  skill: Skill;
  competitors: Skill[];
  target: EvalSetTarget;
  existingQueries: string[];
}

/** Throws if the eval set of `skill` cannot be extended. Consumes no tokens. */
export function prepareJob(skill: Skill, competitors: Skill[], options: ResolvedSuggestOptions): SuggestionJob {
  const target = resolveTarget(skill, competitors, options.evalSet);
  const initialRows = readTargetRows(target);
  if (!options.evalSet?.length) rejectMixedSources(target.file, initialRows, options.offline ?? false);
  validateStructure(target, options);
  // `readTargetRows` has verified that an existing file is an eval set.
  validateOutputFiles([{ path: target.file, flag: '--eval-set', isReplaceable: () => true }], [skill.file]);
  return { skill, competitors, target, existingQueries: initialRows.map(({ query }) => query) };
}

export async function extendEvalSet(
  session: Session,
  { skill, competitors, target, existingQueries }: SuggestionJob,
  { positives, negatives }: ResolvedSuggestOptions,
): Promise<SkillSuggestions> {
  const suggestions = await suggestQueries(session, skill, competitors, { positives, negatives, existingQueries });
  session.signal.throwIfAborted();

  // The file is read again, because the user may have edited it during the request.
  const currentRows = readTargetRows(target);
  const currentCaseIds = new Set(currentRows.map(getCaseId));
  const added = suggestions.filter((suggestion) => !currentCaseIds.has(getCaseId(suggestion)));
  if (added.length > 0) {
    const requestedCount = positives + negatives;
    if (added.length < requestedCount)
      session.addNote(
        `Only ${added.length} of the ${requestedCount} requested queries were new and valid for ${skill.listedName}.`,
      );
    writeFileAtomically(target.file, renderWithAddedRows(target, added));
  }
  return {
    skill_name: skill.listedName,
    skill_dir: toDisplayPath(skill.directory),
    file: target.file,
    added,
    kept: currentRows.length,
  };
}
