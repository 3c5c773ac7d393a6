import type { Candidate, ExitReason, Iteration, LoopResult, LoopSkill } from '../../formats/loop.ts';
import { formatCount } from '../../util/text/format.ts';

const EXIT_REASON_MESSAGES: Record<ExitReason, string> = {
  all_passed: 'Every query passed, in the selection runs and in the confirmation runs.',
  not_confirmed:
    'Every query passed in the selection runs, but not in the confirmation runs. The description is borderline.',
  final_set_failed: 'The training and held-out queries pass, but some queries of the final set fail.',
  max_iterations: 'Some queries still fail after the last iteration.',
  needs_files: 'The queries that still fail refer to files that do not exist. Provide the files with --fixture.',
  stopped: 'The loop stopped early.',
  running: 'The loop is running.',
};

export function formatExitReason({ exit_reason, skills }: Pick<LoopResult, 'exit_reason' | 'skills'>): string {
  if (skills?.length === 0 && exit_reason === 'all_passed') return 'Every query passed, so no skill was rewritten.';
  if (skills?.length === 0 && exit_reason === 'max_iterations')
    return 'The skills with failures have too few queries to be rewritten.';
  return EXIT_REASON_MESSAGES[exit_reason];
}

export function formatIteration(entry: Iteration): string {
  const { iteration, measured, candidates } = entry;
  if (!measured) return `no improvement from ${formatCount(candidates.length, 'candidate')}`;
  const holdoutScore = entry.test_total === null ? '' : `, held-out ${entry.test_passed}/${entry.test_total}`;
  const isKept = candidates.some(({ fate }) => fate === 'kept');
  const status = iteration === 1 ? 'the original' : isKept ? 'the best so far' : 'not kept';
  return `training ${entry.train_passed}/${entry.train_total}${holdoutScore}: ${status}`;
}

/** Names the queries that `confirmation` was measured on. */
export function getConfirmationSetName({ test_size }: Pick<LoopResult, 'test_size'>): string {
  return test_size > 0 ? 'Held-out' : 'Training';
}

/** Names each set on which the best description passed fewer queries in new runs than the original or the one in SKILL.md, with both scores. */
export function describeWorseScores(result: LoopResult): string[] {
  const scoresByName = {
    [`${getConfirmationSetName(result).toLowerCase()} queries`]: result.confirmation,
    'final set': result.final_set,
  };
  const worseScores = Object.entries(scoresByName).flatMap(([name, scores]) => {
    if (!scores) return [];
    const { stored = scores.original } = scores;
    const original = stored.summary.passed > scores.original.summary.passed ? stored.summary : scores.original.summary;
    const best = scores.best.summary;
    if (best.passed >= original.passed) return [];
    return `${name} (${best.passed}/${best.total} against ${original.passed}/${original.total})`;
  });
  return result.regression ? [...worseScores, `queries of other skills (${result.regression})`] : worseScores;
}

/** Explains the selection bias that remains in the scores of `confirmation`. */
export function formatBiasNotice({ test_size }: Pick<LoopResult, 'test_size'>): string {
  return test_size > 0
    ? 'These scores are from new runs. The held-out queries were used to select the description; only --final-set is free of selection bias.'
    : 'These scores are from new runs of the training queries, which were in the rewrite prompt. Expect lower scores on other queries.';
}

export type SkillDescriptions = Omit<LoopSkill, 'file'>;

/** Returns the descriptions of each skill that the loop selected for rewriting. */
export function listLoopSkills(result: LoopResult): SkillDescriptions[] {
  const { skills, skill_name: name, original_description, best_description } = result;
  return skills ?? [{ name, original_description, best_description }];
}

/** Returns the skills whose best description differs from the one in `storedDescriptions`, or else from the original. */
export function listChangedSkills(
  result: LoopResult,
  storedDescriptions?: ReadonlyMap<string, string>,
): SkillDescriptions[] {
  return listLoopSkills(result)
    .map((skill) => ({
      ...skill,
      original_description: storedDescriptions?.get(skill.name) ?? skill.original_description,
    }))
    .filter((skill) => skill.best_description !== skill.original_description);
}

export function formatCandidateText({ description, descriptions }: Candidate): string {
  return descriptions
    ? Object.entries(descriptions)
        .map(([skill, text]) => `${skill}: ${text}`)
        .join('\n\n')
    : description;
}
