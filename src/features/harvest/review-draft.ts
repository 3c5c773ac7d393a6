import { basename, join } from 'node:path';
import { readEvalSets } from '../../eval-sets/read-eval-sets.ts';
import type { Draft, DraftReport } from '../../formats/harvest.ts';
import { requireVerdicts } from '../../runner/evaluate-queries.ts';
import { prepareEvaluations } from '../../session/evaluation.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { readSkill } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { EvaluationStoppedError, UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';
import type { HarvestContext } from './context.ts';
import { listCompetitors } from './context.ts';
import { hashDraft, installDraft } from './draft-files.ts';
import { DRAFT_EVAL_SET_PATH } from './draft-skill.ts';
import type { ResolvedHarvestSkillsOptions } from './options.ts';

/** A draft with a score is reviewed again only for `--install`, and a failed one only after an edit or with `--fresh`. */
export function needsReview(draft: Draft, { install = false, fresh }: ResolvedHarvestSkillsOptions): boolean {
  const { score } = draft;
  return !score || (install && (fresh || score.passed === score.total || score.of !== hashDraft(draft.dir)));
}

/** Evaluates the current files of a draft, with the installed skills as competitors. */
async function scoreDraft(
  { session, options }: HarvestContext,
  directory: string,
  installedSkills: Skill[],
): Promise<NonNullable<Draft['score']>> {
  const draftHash = hashDraft(directory);
  const skill = readSkill(join(directory, SKILL_FILE));
  const file = join(directory, DRAFT_EVAL_SET_PATH);
  const evalSet = readEvalSets([{ file }], [skill]);
  if (new Set(evalSet.queries.map(({ should_trigger }) => should_trigger)).size < 2)
    throw new UserError(`${file}: all queries have the same should_trigger value. Add queries with the other value.`);
  const competitors = installedSkills.filter(({ listedName }) => listedName !== skill.listedName);
  const input = { selection: { skills: [skill], competitors, notes: [] }, ...evalSet, files: [file] };
  const { evaluations } = await prepareEvaluations(session, input, options);
  const execution = await evaluations[0]?.execute();
  const results = requireVerdicts(execution?.result.results ?? [], session.budget.stopReason);
  return { of: draftHash, passed: results.filter(({ pass }) => pass).length, total: evalSet.queries.length };
}

/**
 * Updates `draft.score` unless it is still valid, and with `--install` installs a draft that passes every query. A problem
 * that is specific to the draft is reported instead of thrown, so that the other drafts are still reviewed.
 */
export async function reviewDraft(context: HarvestContext, draft: Draft): Promise<DraftReport> {
  const { session, configuration, options } = context;
  const report: DraftReport = { name: basename(draft.dir), dir: toDisplayPath(draft.dir), status: 'failed' };
  try {
    const installedSkills = listCompetitors(context, draft.cwd);
    if (options.fresh || draft.score?.of !== hashDraft(draft.dir))
      draft.score = await scoreDraft(context, draft.dir, installedSkills);
    const { passed, total } = draft.score;
    report.score = { passed, total };
    if (passed < total) return report;
    if (!options.install) return { ...report, status: 'passed' };
    const installedDirectory = installDraft(draft.dir, configuration.getPersonalSkillsDirectory(), installedSkills);
    return { ...report, status: 'installed', dir: toDisplayPath(installedDirectory) };
  } catch (error) {
    // A rejected login or an exhausted quota aborts the session, and must not be recorded as a failure of this draft.
    session.signal.throwIfAborted();
    if (error instanceof EvaluationStoppedError || !(error instanceof UserError)) throw error;
    draft.score ??= { of: '', passed: 0, total: 0 };
    return { ...report, problem: error.message };
  }
}
